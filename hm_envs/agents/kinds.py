"""The kinds of partner that `adaptive` knows, and the best response to a table of each."""

import threading
import weakref

import numpy as np

from hm_envs.agents import pools
from hm_envs.agents.on_graph import Habit, seated
from hm_envs.agents.pickers import Perfect, Picker, Random, Style
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.reporting.progress import report
from hm_envs.solver import budget
from hm_envs.solver.graph import Layer, Play
from hm_envs.solver.solved import solved

_SLIPS = (0.02, 0.1, 0.25, 0.5, 0.75)  # how often a partner without habits plays at random
_HABITS = ((0.9, 0.02), (0.55, 0.3))  # how often a partner keeps to a style, and plays perfectly; the rest are slips


class Kinds:
    def __init__(self, game: Game) -> None:
        self.game, self.solved = game, solved(game)
        styles = pools.styles(game, "train")
        self._pickers: list[Picker] = [Random(game), Perfect(game), *(Style(game, style) for style in styles)]
        random, perfect, *styled = np.eye(len(self._pickers))
        noisy = [slips * random + (1 - slips) * perfect for slips in _SLIPS]
        habits = [own * style + good * perfect + (1 - own - good) * random for style in styled for own, good in _HABITS]
        self._shares = np.array(noisy + habits)  # how often each kind plays as each picker
        self.names = [f"noisy:{slips}" for slips in _SLIPS]
        self.names += [f"{style}{skill}" for style in styles for skill in ("", "-coached")]
        groups = [group for group in (noisy, habits) if group]  # a game may have no styles
        self.prior = np.array([1 / len(groups) / len(group) for group in groups for _ in group])
        self._responses: list[tuple[Array, Array]] | None = None
        self._preparing = threading.Lock()

    def chances(self, rows: Array, actions: Array) -> Array:
        """By move and kind: the probability that such a partner would have made it."""
        picks = np.array([picker.pick(rows) for picker in self._pickers])
        return ((picks >> actions & 1) / np.bitwise_count(picks)).T @ self._shares.T  # type: ignore[no-any-return]

    def action_shares(self, seat: int, position: int) -> Array:
        """By kind and action: what the seat then wins at best, relative to its ceiling beside that kind."""
        with self._preparing:
            if self._responses is None:
                self._responses = self._respond()
        places, shares = self._responses[seat]
        return shares[:, self.solved.graph.action_values(np.array([position]), places)[0]]

    def _respond(self) -> list[tuple[Array, Array]]:
        """For each seat: each position's column, and the shares by kind and column. Column 0 is all zeros."""
        game, graph = self.game, self.solved.graph
        decisions = [layer for layer in graph.layers if layer.chances is None]
        # A seat looks only at the positions that its own moves lead to.
        needed = np.zeros((game.players, len(graph)), bool)
        for layer in decisions:
            needed[layer.seat(game), layer.children] = True
        # Besides the answer: each picker's moves, a few sweeps' values, and one kind's weights.
        size = 4 * (needed.size + len(self._shares) * int(needed.sum()))
        size += (9 * len(self._pickers) + 32) * len(graph) + 12 * sum(len(layer.children) for layer in decisions)
        with budget.claiming() as claim:
            responses: list[tuple[Array, Array]] = []
            habits = [Habit(picker, game, graph) for picker in self._pickers]
            for kind, shares in enumerate(self._shares):
                if not claim.grow(size):
                    raise claim.refusal(f"adaptive's responses take {size >> 20:,} MiB")
                report("preparing adaptive's responses", kind / len(self._shares))
                responses = responses or [_columns(own, len(self._shares)) for own in needed]
                partner = _blended(
                    [(share, habit) for share, habit in zip(shares, habits, strict=True) if share], decisions
                )
                for seat, (_, table) in enumerate(responses):
                    values = graph.values(seated(game, seat, None, [partner]))
                    # In shares, or else weak partners would count for nothing, however likely.
                    table[kind, 1:] = values[needed[seat]] / (graph.over_deals(values) or 1)
                del partner  # before the next is made
        return responses

    def __reduce__(self) -> tuple[object, ...]:
        return kinds_for, (self.game,)

    def __deepcopy__(self, _: object) -> "Kinds":
        return self


def _columns(needed: Array, kinds: int) -> tuple[Array, Array]:
    return np.cumsum(needed, dtype=np.int32) * needed, np.zeros((kinds, 1 + needed.sum()), np.float32)


def _blended(parts: list[tuple[float, Habit]], layers: list[Layer]) -> Play:
    weights = {layer: np.add.reduce([share * habit(layer) for share, habit in parts]) for layer in layers}
    return lambda layer, _: weights[layer]


_in_use: weakref.WeakValueDictionary[Game, Kinds] = weakref.WeakValueDictionary()
_guard = threading.Lock()


def kinds_for(game: Game) -> Kinds:
    """Shared by all the seats that play this game."""
    fresh = _in_use.get(game) or Kinds(game)
    with _guard:
        return _in_use.setdefault(game, fresh)
