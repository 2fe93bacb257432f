"""Ceilings and exact scores, from passes over the solver's graph."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from hm_envs.agents.interface import NO_PROPOSAL
from hm_envs.agents.tabular import TabularPolicy, thread_safe
from hm_envs.engine.core import NOBODY, Array
from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.evaluation import yardsticks
from hm_envs.evaluation.advising import TabularAdviser
from hm_envs.evaluation.kinds import Slips, by_kind
from hm_envs.evaluation.losses import LargestLosses, Loss, LossSample
from hm_envs.evaluation.scores import MISTAKES, AdviceValue, Mistake, MistakeKind, Score, best_actions, mistake
from hm_envs.play.talk import SILENCE, Advice
from hm_envs.solver.budget import machine_room
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import TIE
from hm_envs.solver.passes import backward, dealt, forward
from hm_envs.solver.plays import KnownPlay, Picks, Talk, heeded
from hm_envs.solver.seating import Seating, seated_values


class Evaluator:
    """Partners without memory round a table, and the most that each seat could win beside them.

    With no partners, the agent takes every seat, which counts as the seat NOBODY, and has no one to advise.
    """

    def __init__(
        self,
        game: Game,
        graph: Graph,
        partners: Sequence[TabularPolicy],
        seats: Sequence[int] | None = None,
        advice: Advice = SILENCE,
    ) -> None:
        self.game, self.graph, self.partners = game, graph, partners
        self.advice = advice = advice if partners else SILENCE
        self.seats = [NOBODY] if not partners else list(range(game.players) if seats is None else seats)
        if advice.pieces and (size := 8 * len(graph) * len(self.seats) * (2 * advice.pieces + 3)) > machine_room():
            raise TooLargeError(f"exact values for {advice.pieces} pieces of advice take {size >> 20:,} MiB")
        if partners:
            self._yardsticks = yardsticks.kept(game, partners, self.seats, advice, self._work_out_yardsticks)
        else:
            best = graph.over_deals(graph.win)
            self._yardsticks = yardsticks.Yardsticks(np.array([[best]]), np.array([best]))
        self.ceilings = dict(zip(self.seats, self._yardsticks.ceilings[:, -1].clip(max=1).tolist(), strict=True))
        self.silent_ceilings = dict(zip(self.seats, self._yardsticks.ceilings[:, 0].clip(max=1).tolist(), strict=True))
        self.ceiling = float(np.mean(list(self.ceilings.values())))

    @property
    def perfect_share(self) -> float | None:
        """`perfect` never advises, so it is measured against the ceiling with no advice."""
        ceiling = float(self._yardsticks.ceilings[:, 0].clip(max=1).mean())
        return min(1.0, float(self._yardsticks.perfect.mean()) / ceiling) if ceiling else None

    @cached_property
    def values(self) -> dict[int, Array]:
        """For each seat, the most that it can win, by advice left and position."""
        if not self.partners:
            return {NOBODY: self.graph.win[None]}
        return dict(zip(self.seats, self._values_of(self._seatings), strict=True))

    @property
    def _seatings(self) -> list[Seating]:
        partners = [partner.weights for partner in self.partners]
        return [Seating(seat, partners, self.advice.pieces) for seat in self.seats]

    def _values_of(self, seatings: list[Seating]) -> list[Array]:
        return seated_values(self.game, self.graph, seatings, self.advice.heed, threaded=thread_safe(*self.partners))

    def _work_out_yardsticks(self) -> yardsticks.Yardsticks:
        """One pass serves `perfect` too, and leaves the values, which a score is likely to need next."""
        graph, count = self.graph, len(self.seats)

        def perfect(block: Layer, columns: Array) -> Picks:
            return Picks(columns, graph.best[block.span])

        found = self._values_of([*self._seatings, *(each._replace(advice=0, own=perfect) for each in self._seatings)])
        self.values = dict(zip(self.seats, found[:count], strict=True))
        wins = [list(map(graph.over_deals, values)) for values in found]
        return yardsticks.Yardsticks(np.array(wins[:count]), np.ravel(wins[count:]))

    def adviser(self, own: TabularPolicy) -> TabularAdviser:
        return TabularAdviser(own, self.game, self.advice.pieces)

    def score(self, own: TabularAdviser, mistakes: int = MISTAKES) -> Score:
        pieces, seats = self.advice.pieces, len(self.seats)
        losses = LargestLosses(mistakes, self.values, self.advice.heed) if mistakes else None
        spent: dict[tuple[int, int, int], float] = {}

        def plays(block: Layer, reach: Array) -> Iterator[KnownPlay]:
            for seat, left, play in self._plays(own, pieces, block, reach):
                (here,) = reach[play.columns]
                if isinstance(play, Talk):
                    spent[block.span.start, seat, left] = float((here * play.spoken).sum())
                if losses:
                    losses.note(block, seat, left, self._away(block, seat), play, here)
                yield play

        # Each seat counts alike, and starts with all of its advice.
        shares = np.tile(np.eye(pieces + 1)[-1], seats) / seats
        reach = forward(self.graph, dealt(self.graph, shares), plays, threaded=thread_safe(own.own, *self.partners))
        win = float(reach.wins.sum())
        pace = float(reach.finishes.sum()) + (1 - win) * (self.game.deadline + 1)
        found = sorted((self._mistake(own, loss) for loss in losses or ()), key=lambda each: -each.loss)
        win, pieces_spent = min(win, self.ceiling), math.fsum(spent.values())
        kinds = self._kinds(own, losses.sample, self.ceiling - win) if losses and found else ()
        return Score(
            win, self.ceiling, pace, "exact", mistakes=tuple(found), advice_spent=pieces_spent, mistake_kinds=kinds
        )

    def by_advice(self, own: TabularAdviser | None, win_probability: float) -> tuple[AdviceValue, ...]:
        """`win_probability` is the agent's with all of its advice."""
        if not (pieces := self.advice.pieces):
            return ()
        ceilings = self._yardsticks.ceilings.mean(axis=0)
        wins: list[float | None] = [win_probability if own else None] * (pieces + 1)
        if own and own.own.agent.advises:
            values = backward(
                self.graph,
                len(self.seats) * pieces,
                lambda block, _: (play for *_, play in self._plays(own, pieces - 1, block, None)),
                threaded=thread_safe(own.own, *self.partners),
            )
            fewer = np.reshape(list(map(self.graph.over_deals, values)), (-1, pieces)).mean(axis=0)
            wins[:-1] = np.minimum(fewer, ceilings[:-1]).tolist()
        return tuple(AdviceValue(n, min(1.0, float(ceilings[n])), wins[n]) for n in range(pieces + 1))

    def action_values(self, seat: int, positions: Array, proposals: Array, advice_left: Array) -> Array:
        """By position and action: the worth of playing it, or of naming it as the answer to a proposal."""
        graph, heed = self.graph, self.advice.heed
        worth = np.zeros((len(positions), len(self.game.action_names)))
        for left in set(advice_left.tolist()):
            its = np.flatnonzero(advice_left == left)
            worth[its] = graph.action_values(positions[its], self.values[seat][left])
            if len(its := its[proposals[its] != NO_PROPOSAL]):
                silence = worth[its, proposals[its]]
                spent = graph.action_values(positions[its], self.values[seat][left - 1])
                worth[its] = heeded(heed, spent, spent[np.arange(len(its)), proposals[its], None])
                worth[its, proposals[its]] = silence
        return worth

    def _away(self, layer: Layer, seat: int) -> int:
        return 0 if seat == NOBODY else (layer.seat(self.game) - seat) % self.game.players

    def _partner(self, away: int) -> TabularPolicy:
        return self.partners[(away - 1) % len(self.partners)]

    def _plays(
        self, own: TabularAdviser, pieces: int, block: Layer, reach: Array | None
    ) -> Iterator[tuple[int, int, KnownPlay]]:
        """The agent's play in each seat with each amount of advice left, if it gets there. Each has its own column."""
        for i, (seat, left) in enumerate(itertools.product(self.seats, range(pieces + 1))):
            here, column = None if reach is None else reach[i], np.array([i])
            if here is not None and not here.max():
                continue
            if away := self._away(block, seat):
                yield seat, left, own.answers(block, column, left, away, self._partner(away), self.advice.heed, here)
            else:
                yield seat, left, own.moves(block, column, left, here)

    def _kinds(self, own: TabularAdviser, sample: LossSample, total: float) -> tuple[MistakeKind, ...]:
        """The graph leaves out the moves that lose for certain, so the agent is asked again about a sample."""
        parts = []
        for (seat, left, away), positions, reached, weights in sample.by_decider():
            rows = self.graph.rows(positions)
            its, proposals = np.arange(len(rows)), np.full(len(rows), NO_PROPOSAL)
            if away:  # a decision for each proposal that the partner may make
                chances = self._partner(away).probabilities(rows)
                its, proposals = np.nonzero(chances)
                positions, reached, weights = positions[its], reached[its] * chances[its, proposals], weights[its]
            lefts = np.full(len(its), left)
            values = self.action_values(seat, positions, proposals, lefts)
            regrets = values.max(axis=1, keepdims=True) - values
            costs = reached[:, None] * own.action_chances(rows[its], proposals, left, away) * regrets * (regrets > TIE)
            parts.append((positions, proposals, lefts, reached, weights, values, costs))
        positions, proposals, lefts, reached, weights, values, costs = map(np.concatenate, zip(*parts, strict=True))
        decisions, actions = np.nonzero(costs)

        def example(slip: int) -> Mistake:
            i, action = decisions[slip], int(actions[slip])
            row, figures = self.graph.whole_row(int(positions[i])), (float(reached[i]), float(costs[i, action]))
            return mistake(self.game, row, values[i], action, *figures, int(proposals[i]), int(lefts[i]))

        losses, better = costs[decisions, actions] * weights[decisions], best_actions(values, proposals)
        slips = Slips(actions, proposals[decisions], better[decisions], losses / losses.sum() * total)
        return by_kind(self.game, slips, example)

    def _mistake(self, own: TabularAdviser, loss: Loss) -> Mistake:
        """The action that costs most in that position."""
        position, away = loss.position, loss.away
        row = self.graph.whole_row(position)
        chances = self._partner(away).probabilities(row[None])[0] if away else np.ones(1)
        proposals = np.flatnonzero(chances) if away else np.array([NO_PROPOSAL])
        count = len(proposals)
        values = self.action_values(loss.seat, np.full(count, position), proposals, np.full(count, loss.left))
        replies = np.concatenate([own.action_chances(row[None], each, loss.left, away) for each in proposals.tolist()])
        costs = chances[chances > 0, None] * replies * (values.max(axis=1, keepdims=True) - values)
        if away:
            costs *= (np.arange(costs.shape[1]) == proposals[:, None]) == (loss.kind == "silence")
        i, action = map(int, np.unravel_index(costs.argmax(), costs.shape))
        reached, lost = loss.reached * chances[chances > 0][i], loss.reached * costs[i, action] if away else loss.loss
        return mistake(self.game, row, values[i], action, float(reached), float(lost), int(proposals[i]), loss.left)
