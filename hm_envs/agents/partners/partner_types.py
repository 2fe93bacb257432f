"""The types of partner that `adaptive` knows, and the best response to a table of each."""

import threading

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.built_in import Mixture, Perfect, Random, Style, UniformPolicy
from hm_envs.agents.interface import HEED
from hm_envs.agents.partners.per_game import PerGame
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.reporting.progress import show_progress
from hm_envs.solver import budget
from hm_envs.solver.pauses import pause
from hm_envs.solver.seating import Seating, seated_values

_SLIPS = (0.02, 0.1, 0.25, 0.5, 0.75)  # how often a partner without habits plays at random
_HABITS = ((0.9, 0.02), (0.55, 0.3))  # how often a partner keeps to a style, and plays perfectly; the rest are slips
_ADVISED_SLIPS, _HABIT_SLIPS = (0.05, 0.25, 0.5), 0.5  # a habit costs about as much as that many slips
PLANNED_ADVICE = 3  # with more left, a seat plays as with this much


class PartnerTypes(PerGame):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        styles = pools.styles(game, "train")
        self._parts: list[UniformPolicy] = [Random(game), Perfect(game), *(Style(game, style) for style in styles)]
        random, perfect, *styled = np.eye(len(self._parts))
        noisy = [slips * random + (1 - slips) * perfect for slips in _SLIPS]
        habits = [own * style + good * perfect + (1 - own - good) * random for style in styled for own, good in _HABITS]
        self._shares = np.array(noisy + habits)  # how often each type plays as each part
        self.names = [f"noisy:{slips}" for slips in _SLIPS]
        self.names += [f"{style}{skill}" for style in styles for skill in ("", "-coached")]
        groups = [group for group in (noisy, habits) if group]  # a game may have no styles
        self.prior = np.array([1 / len(groups) / len(group) for group in groups for _ in group])
        self._responses: list[tuple[Array, Array]] | None = None
        self._advised: dict[int, Array] = {}
        slips = np.array([*_SLIPS, *[_HABIT_SLIPS] * len(habits)])
        self._nearest = np.eye(len(_ADVISED_SLIPS))[abs(slips[:, None] - _ADVISED_SLIPS).argmin(axis=1)]
        self._preparing = threading.Lock()

    def chances(self, rows: Array, actions: Array) -> Array:
        """By move and type: the probability that such a partner would have made it."""
        picks = np.array([part.pick(rows) for part in self._parts])
        return ((picks >> actions & 1) / np.bitwise_count(picks)).T @ self._shares.T  # type: ignore[no-any-return]

    def action_shares(self, seat: int, positions: Array, weights: Array) -> Array:
        """By position and action: what the seat then wins at best, relative to its ceiling, weighted over the types."""
        with self._preparing:
            if self._responses is None:
                self._responses = self._respond()
        places, shares = self._responses[seat]
        return np.einsum("it,tia->ia", weights, shares[:, self.solved.graph.action_values(positions, places)])  # type: ignore[no-any-return]

    def advised_shares(self, seat: int, positions: Array, weights: Array, advice_left: Array) -> Array:
        """The same with advice left. To spare memory, each type counts as the steady rate of slips nearest to it."""
        with self._preparing:
            if seat not in self._advised:
                self._advised[seat] = self._respond_advised(seat)
        graph, nearest = self.solved.graph, weights @ self._nearest
        shares = np.zeros((len(positions), len(self.game.action_names)))
        for left in set(advice_left.tolist()):
            its = advice_left == left
            for i, values in enumerate(self._advised[seat][:, left]):
                shares[its] += nearest[its, i, None] * graph.action_values(positions[its], values)
        return shares

    def _respond_advised(self, seat: int) -> Array:
        game, graph = self.game, self.solved.graph
        shape = (len(_ADVISED_SLIPS), PLANNED_ADVICE + 1, len(graph))
        size = (4 * shape[0] + 8) * shape[1] * shape[2]
        with budget.claiming() as claim:
            if not claim.grow(size):
                raise claim.refusal(f"adaptive's responses take {size >> 20:,} MiB")
            shares = np.empty(shape, np.float32)
            for i, slips in enumerate(_ADVISED_SLIPS):
                pause()
                show_progress("preparing adaptive's advice", i / len(shares))
                noisy = Mixture(game, [(1 - slips, Perfect(game)), (slips, Random(game))])
                seating = Seating(seat, [TabularPolicy(noisy, game, graph).weights], PLANNED_ADVICE)
                (values,) = seated_values(game, graph, [seating], HEED)
                shares[i] = values
                shares[i] /= graph.over_deals(values[1]) or 1
                del values  # before the next are made
        budget.hold(game, self, shares.nbytes)
        return shares

    def _respond(self) -> list[tuple[Array, Array]]:
        """For each seat: each position's column, and the shares by type and column. Column 0 is all zeros."""
        game, graph = self.game, self.solved.graph
        decisions = [layer for layer in graph.layers if layer.chances is None]
        # A seat looks only at the positions that its own moves lead to.
        needed = np.zeros((game.players, len(graph)), bool)
        for layer in decisions:
            needed[layer.seat(game), layer.children] = True
        # Besides the answer: each part's moves, and one type's values.
        size = 4 * (needed.size + len(self._shares) * int(needed.sum()))
        size += (9 * len(self._parts) + 8 * game.players + 16) * len(graph)
        with budget.claiming() as claim:
            responses: list[tuple[Array, Array]] = []
            mixtures = [Mixture(game, list(zip(shares, self._parts, strict=True))) for shares in self._shares]
            partners = [TabularPolicy(mixture, game, graph) for mixture in mixtures]  # which share their parts' moves
            for i, partner in enumerate(partners):
                if not claim.grow(size):
                    raise claim.refusal(f"adaptive's responses take {size >> 20:,} MiB")
                pause()
                show_progress("preparing adaptive's responses", i / len(self._shares))
                responses = responses or [_columns(own, len(self._shares)) for own in needed]
                seatings = [Seating(seat, [partner.weights]) for seat in range(game.players)]
                for (values,), own, (_, table) in zip(
                    seated_values(game, graph, seatings), needed, responses, strict=True
                ):
                    # In shares, or else weak partners would count for nothing, however likely.
                    table[i, 1:] = values[own] / (graph.over_deals(values) or 1)
                del values  # before the next are made
        budget.hold(game, self, sum(places.nbytes + table.nbytes for places, table in responses))
        return responses


def _columns(needed: Array, types: int) -> tuple[Array, Array]:
    return np.cumsum(needed, dtype=np.int32) * needed, np.zeros((types, 1 + needed.sum()), np.float32)
