"""Ceilings and exact scores, from sweeps over the solver's graph."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hm_envs._machine import Result, in_threads
from hm_envs.agents.built_in import parts_of
from hm_envs.agents.interface import NO_PROPOSAL, advises
from hm_envs.agents.tabular import TabularPolicy, seated
from hm_envs.errors import TooLargeError
from hm_envs.evaluation.advising import Flow, TabularAdviser
from hm_envs.evaluation.scores import MISTAKES, AdviceValue, Mistake, Score, mistake
from hm_envs.games.core import NOBODY, Array, kernel
from hm_envs.games.game import Game
from hm_envs.play.talk import SILENCE, Advice
from hm_envs.solver import kernels
from hm_envs.solver.budget import machine_room
from hm_envs.solver.graph import Graph, Layer
from hm_envs.solver.kernels import TIE, WIN

_MOVE, _SILENCE, _OBJECTION = range(3)


class _Loss(NamedTuple):
    loss: float
    reached: float
    kind: int
    seat: int
    left: int
    layer: Layer
    position: int  # in its layer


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
        self.values = {NOBODY: [graph.win]}  # by seat and advice left
        if partners:
            seats = range(game.players) if seats is None else seats
            if advice.pieces and (size := 8 * len(graph) * 2 * len(seats) * (advice.pieces + 1)) > machine_room():
                raise TooLargeError(f"exact values for {advice.pieces} pieces of advice take {size >> 20:,} MiB")

            def best(seat: int) -> list[Array]:
                return graph.values_by_advice(seated(game, seat, None, partners), advice.pieces, advice.heed)

            self.values = dict(zip(seats, self._by_seat(best, seats), strict=True))
        self.ceilings = {seat: min(1.0, graph.over_deals(values[-1])) for seat, values in self.values.items()}
        self.ceiling = float(np.mean(list(self.ceilings.values())))

    def adviser(self, own: TabularPolicy) -> TabularAdviser:
        return TabularAdviser(own, self.game, self.advice.pieces)

    def score(self, own: TabularAdviser, mistakes: int = MISTAKES) -> Score:
        swept = self._by_seat(lambda seat: self._forward(own, seat, mistakes), list(self.values), own.own)
        win, pace, spent = np.mean([figures for figures, _ in swept], axis=0)
        losses = sorted((loss for _, its in swept for loss in its), key=lambda loss: -loss.loss)
        worst = (loss for kind in range(3) for loss in [each for each in losses if each.kind == kind][:mistakes])
        found = tuple(sorted((self._mistake(own, loss) for loss in worst), key=lambda each: -each.loss))
        win = min(float(win), self.ceiling)
        return Score(win, self.ceiling, float(pace), "exact", mistakes=found, advice_spent=float(spent))

    def by_advice(self, own: TabularAdviser | None, win_probability: float) -> tuple[AdviceValue, ...]:
        """`win_probability` is the agent's with all of its advice."""
        if not (pieces := self.advice.pieces):
            return ()
        over_deals = self.graph.over_deals
        ceilings = np.mean([[over_deals(each) for each in values] for values in self.values.values()], axis=0)
        wins: list[float | None] = [win_probability if own else None] * (pieces + 1)
        if own and advises(own.own.agent):
            fewer = self._by_seat(
                lambda seat: list(map(over_deals, self._back(own, seat, pieces - 1))), list(self.values), own.own
            )
            wins[:-1] = np.minimum(np.mean(fewer, axis=0), ceilings[:-1]).tolist()
        return tuple(AdviceValue(n, min(1.0, float(ceilings[n])), wins[n]) for n in range(pieces + 1))

    def word_values(self, seat: int, positions: Array, proposals: Array, advice_left: Array) -> Array:
        """By position and action: the worth of playing it, or of naming it as the answer to a proposal."""
        graph, heed = self.graph, self.advice.heed
        worth = np.zeros((len(positions), len(self.game.action_names)))
        for left in set(advice_left.tolist()):
            its = np.flatnonzero(advice_left == left)
            worth[its] = graph.action_values(positions[its], self.values[seat][left])
            if len(its := its[proposals[its] != NO_PROPOSAL]):
                silence = worth[its, proposals[its]]
                spent = graph.action_values(positions[its], self.values[seat][left - 1])
                worth[its] = heed * spent + (1 - heed) * spent[np.arange(len(its)), proposals[its], None]
                worth[its, proposals[its]] = silence
        return worth

    def _by_seat(self, sweep: Callable[[int], Result], seats: Sequence[int], *more: TabularPolicy) -> list[Result]:
        """A user's agent is asked from one thread only."""
        built_in = all(parts_of(policy.agent) for policy in (*self.partners, *more))
        return in_threads(sweep, seats) if built_in else list(map(sweep, seats))

    def _away(self, layer: Layer, seat: int) -> int:
        return 0 if seat == NOBODY else (layer.seat(self.game) - seat) % self.game.players

    def _partner(self, away: int) -> TabularPolicy:
        return self.partners[(away - 1) % len(self.partners)]

    def _flow(self, own: TabularAdviser, seat: int, layer: Layer, left: int, reach: Array | None) -> Flow:
        if layer.chances is not None:
            return Flow(layer.chances)
        if away := self._away(layer, seat):
            return own.answers(layer, left, away, self._partner(away), self.advice.heed, reach)
        return own.moves(layer, left, reach)

    def _forward(self, own: TabularAdviser, seat: int, mistakes: int) -> tuple[tuple[float, ...], list[_Loss]]:
        """The win probability, the pace and the advice spent, and then the largest losses."""
        graph = self.graph
        losses: list[_Loss] = []
        reach = [*(np.zeros(len(graph)) for _ in range(self.advice.pieces)), graph.at_first()]
        won = pace = spent = 0.0
        for layer in graph.layers:
            for left, each in enumerate(reach):
                if not (here := each[layer.span]).any():
                    continue
                moving = layer.chances is None and not self._away(layer, seat)
                if moving and not left and (picks := own.own.picks(layer, here)) is not None:
                    values, played = self.values[seat][0], np.zeros(len(layer))
                    kernels.flow_picks(layer.ends, layer.children, layer.actions, picks, here, each, values, played)
                    regrets = {_MOVE: values[layer.span] - played} if mistakes else {}
                else:
                    flow = self._flow(own, seat, layer, left, here)
                    kernels.flow(layer.ends, layer.children, flow.kept, here, each)
                    if flow.advised is not None:
                        kernels.flow(layer.ends, layer.children, flow.advised, here, reach[left - 1])
                        spent += float(here @ flow.spoken)
                    regrets = self._regrets(seat, layer, left, here, flow) if mistakes else {}
                losses += self._losses(seat, layer, left, here, regrets, mistakes)
            before, won = won, sum(each[WIN] for each in reach)
            pace += (won - before) * layer.finish
        return (won, pace + (1 - won) * (self.game.deadline + 1), spent), losses

    def _back(self, own: TabularAdviser, seat: int, pieces: int) -> list[Array]:
        """The agent's win probability from each position, with each amount of advice left."""
        found = [np.ones(len(self.graph)) for _ in range(pieces + 1)]
        for layer in reversed(self.graph.layers):
            for left, values in enumerate(found):
                flow, here = self._flow(own, seat, layer, left, None), values[layer.span]
                kernels.mean_back(layer.ends, layer.children, flow.kept, values, here)
                if flow.advised is not None:
                    kernels.mean_back(layer.ends, layer.children, flow.advised, found[left - 1], more := here.copy())
                    here += more
        return found

    def _regrets(self, seat: int, layer: Layer, left: int, reach: Array, flow: Flow) -> dict[int, Array]:
        """By kind of mistake, what each position gives away."""
        away, values = self._away(layer, seat), self.values[seat]
        if layer.chances is not None or (away and not left):
            return {}
        edges, best = (layer.ends, layer.children), values[left][layer.span]
        if away:
            silences, objections = np.zeros((2, len(layer)))
            advised = np.zeros(len(flow.kept)) if flow.advised is None else flow.advised
            spoken = np.zeros(len(layer)) if flow.spoken is None else flow.spoken
            arrays = (reach, flow.kept, advised, spoken, values[left - 1], values[left], best, silences, objections)
            _answer_regrets(*edges, self.advice.heed, *arrays)
            return {_SILENCE: silences, _OBJECTION: objections}
        kernels.mean_back(*edges, flow.kept, values[left], played := np.empty(len(layer)))
        return {_MOVE: best - played}

    def _losses(
        self, seat: int, layer: Layer, left: int, reach: Array, regrets: dict[int, Array], count: int
    ) -> Iterator[_Loss]:
        """A layer's largest losses. Over all positions, the losses add up to the ceiling less the score."""
        for kind, regret in regrets.items():
            losses = reach * regret / len(self.values)
            real = np.flatnonzero((regret > TIE) & (losses > 0))
            for i in (real[np.argpartition(-losses[real], count)[:count]] if len(real) > count else real).tolist():
                yield _Loss(float(losses[i]), float(reach[i]) / len(self.values), kind, seat, left, layer, i)

    def _mistake(self, own: TabularAdviser, loss: _Loss) -> Mistake:
        """The word that costs most in that position."""
        position, away = loss.layer.span.start + loss.position, self._away(loss.layer, loss.seat)
        row = self.graph.whole_row(position)
        chances = self._partner(away).probabilities(row[None])[0] if away else np.ones(1)
        proposals = np.flatnonzero(chances) if away else np.array([NO_PROPOSAL])
        count = len(proposals)
        values = self.word_values(loss.seat, np.full(count, position), proposals, np.full(count, loss.left))
        words = np.concatenate([own.words(row[None], proposal, loss.left, away) for proposal in proposals.tolist()])
        costs = chances[chances > 0, None] * words * (values.max(axis=1, keepdims=True) - values)
        if away:
            costs *= (np.arange(costs.shape[1]) == proposals[:, None]) == (loss.kind == _SILENCE)
        i, word = map(int, np.unravel_index(costs.argmax(), costs.shape))
        reached, lost = loss.reached * chances[chances > 0][i], loss.reached * costs[i, word] if away else loss.loss
        return mistake(self.game, row, values[i], word, float(reached), float(lost), int(proposals[i]), loss.left)


@kernel
def _answer_regrets(
    ends: Array,
    children: Array,
    heed: float,
    reach: Array,
    kept: Array,
    advised: Array,
    spoken: Array,
    spent: Array,
    values: Array,
    best: Array,
    silences: Array,
    objections: Array,
) -> None:
    """What each position loses where the seat stayed silent, and where it spoke."""
    for i in range(len(ends)):
        if reach[i] > 0:
            start, top, won, hopeless = ends[i - 1] if i else 0, 0.0, 0.0, 1 - spoken[i]
            for e in range(start, ends[i]):
                top = max(top, spent[children[e]])
            for e in range(start, ends[i]):
                child = children[e]
                silences[i] += kept[e] * max(0.0, heed * top + (1 - heed) * spent[child] - values[child])
                won += kept[e] * values[child] + advised[e] * spent[child]
                hopeless -= kept[e]
            silences[i] += hopeless * heed * top
            objections[i] = best[i] - won - silences[i]
