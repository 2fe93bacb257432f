"""Scores from seeded games, for agents that can't be scored exactly, with the luck taken out.

A game's result is the ceiling, less the value that each of the agent's moves gave away, plus the luck of the cards and
of the partners' moves. The luck is zero on average and known for each game, so subtracting it adds no bias.
"""

from array import array
from typing import NamedTuple

import numpy as np

from hm_envs.agents.interface import NO_PROPOSAL
from hm_envs.engine.core import NOBODY, WAIT, Array
from hm_envs.engine.game import Game
from hm_envs.evaluation.exact import Evaluator
from hm_envs.evaluation.kinds import Slips, by_kind
from hm_envs.evaluation.scores import MISTAKES, Interval, Mistake, MistakeKind, Score, best_actions, mistake
from hm_envs.play.match import NO_MOVE, Played
from hm_envs.solver.kernels import TIE, WIN

Z = 1.959964
_JUDGED_TOGETHER = 1024  # games, at least


def schedule(game: Game, alone: bool, games: int, seed: int) -> list[tuple[int, int]]:
    """The seed and the seat of each game: the same for every agent, with each seat as often as the next."""
    first = seed << 32
    if alone:
        return [(first + i, NOBODY) for i in range(games)]
    return [(first + i, i % game.players) for i in range(-(-games // game.players) * game.players)]


class _Games(NamedTuple):
    """What is kept of each game."""

    won: Array
    ceilings: Array
    given_away: Array
    finishes: Array


class _Costly(NamedTuple):
    """Actions that gave value away, in the order first seen. The same action in the same position is one entry."""

    positions: Array
    said: Array  # the action, the proposal that it answered, and the advice left
    seats: Array  # of the first time, as is the row
    rows: Array
    better: Array
    times: Array
    regrets: Array

    @classmethod
    def merged(cls, parts: list["_Costly"]) -> "_Costly":
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        keys = whole.positions.astype(np.int64) << 24 | whole.said.view(np.uint8) @ np.array([1 << 16, 1 << 8, 1])
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        order = first.argsort()
        totals = (np.bincount(same, each)[order] for each in (whole.times, whole.regrets))
        return cls(*(each[first[order]] for each in whole[:5]), *totals)


class Estimator:
    """The score of games that come in batch by batch. It keeps a few numbers a game, and not their moves.

    `evaluator` has the partners if they have no memory. If not, their moves count as the agent's: only the cards'
    luck can be taken out, and there is no ceiling.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._waiting: list[Played] = []
        self._games: list[_Games] = []
        self._costly: list[_Costly] = []
        self._forfeits = self._spoken = 0
        self._alone = False

    def add(self, played: Played) -> None:
        self._waiting.append(played)
        if len(self._waiting) * len(played.won) >= _JUDGED_TOGETHER:
            self._judge()

    def _judge(self) -> None:
        evaluator, played, self._waiting = self._evaluator, Played.joined(self._waiting), []
        game, count = evaluator.game, len(played.won)
        log = played.log.take(np.argsort(played.log.games, kind="stable"))
        seats, positions = played.seats[log.games], evaluator.graph.find(log.rows)
        own = (seats == NOBODY) | (log.speakers == seats)
        spoke = own & (log.proposals != NO_PROPOSAL) & (log.actions != log.proposals) & (log.actions != NO_MOVE)
        if evaluator.partners:
            actions, judged = log.actions, own
            # An agent that can't advise is given no advice to spend, so its games start from the lower ceiling.
            by_seat = evaluator.ceilings if log.advice_left.any() else evaluator.silent_ceilings
            ceilings = np.array([by_seat[seat] for seat in played.seats.tolist()])
        else:
            actions, judged, ceilings = log.played, log.played != WAIT, np.full(count, evaluator.ceiling)
            own = own & (log.proposals == NO_PROPOSAL)
        values = np.zeros((len(own), len(game.action_names)))
        values[judged] = self._values(*(each[judged] for each in (seats, positions, log.proposals, log.advice_left)))
        regrets = values.max(axis=1) - np.where(actions == NO_MOVE, 0, values[np.arange(len(actions)), actions.clip(0)])
        last = np.flatnonzero(np.diff(log.games, append=count))
        finishes = np.where(played.won, game.finishes(log.rows[last]), game.deadline + 1)
        self._games.append(_Games(played.won, ceilings, np.bincount(log.games, regrets, count), finishes))
        self._forfeits += int((log.actions == NO_MOVE).sum())
        self._spoken += int((spoke & (positions > WIN)).sum())
        self._alone = played.seats[0] == NOBODY

        said = np.column_stack([log.actions, log.proposals, log.advice_left]).astype(np.int8)
        better = best_actions(values, log.proposals).astype(np.int8)
        parts = (positions, said, seats.astype(np.int8), log.rows, better, np.ones(len(own)), regrets)
        self._costly.append(_Costly(*(each[own & (regrets > TIE)] for each in parts)))
        # Only when the new entries outnumber the old, so that none is sorted very often.
        if sum(len(part.times) for part in self._costly[1:]) > len(self._costly[0].times):
            self._costly = [_Costly.merged(self._costly)]

    def _values(self, seats: Array, positions: Array, proposals: Array, advice_left: Array) -> Array:
        """By entry of the log and action: what that action would have been worth."""
        evaluator = self._evaluator
        if not evaluator.partners:
            return evaluator.graph.action_values(positions, evaluator.graph.win)
        values = np.zeros((len(seats), len(evaluator.game.action_names)))
        for seat in evaluator.seats:
            its = np.flatnonzero(seats == seat)
            values[its] = evaluator.action_values(seat, positions[its], proposals[its], advice_left[its])
        return values

    def score(self) -> Score:
        if self._waiting:
            self._judge()
        evaluator, games = self._evaluator, _Games(*map(np.concatenate, zip(*self._games, strict=True)))
        count, won = len(games.won), games.won.astype(float)
        luck = won - (games.ceilings - games.given_away)
        results = won - _luck_weights(won, luck, games.given_away, evaluator.game.players) * luck
        mistakes, kinds = self._mistakes(count)
        return Score(
            float(np.clip(results.mean(), 0, evaluator.ceiling)),
            evaluator.ceiling if evaluator.partners or self._alone else None,
            float(games.finishes.mean()),
            "sampled",
            count,
            _interval(results, evaluator.ceiling),
            float(won.mean()),
            wilson(won.mean(), count),
            mistakes,
            forfeits=self._forfeits,
            advice_spent=self._spoken / count,
            by_advice=evaluator.by_advice(None, 0),
            results=array("d", results.tobytes()),
            mistake_kinds=kinds,
        )

    def _mistakes(self, games: int) -> tuple[tuple[Mistake, ...], tuple[MistakeKind, ...]]:
        """The costliest few, and all of them by kind."""
        costly, game = _Costly.merged(self._costly), self._evaluator.game
        actions, proposals, left = costly.said.T

        def example(i: int) -> Mistake:
            (values,) = self._values(*(each[[i]] for each in (costly.seats, costly.positions, proposals, left)))
            figures = float(costly.times[i]) / games, float(costly.regrets[i]) / games
            said = int(proposals[i]), int(left[i])
            return mistake(game, costly.rows[i].copy(), values, int(actions[i]), *figures, *said)

        kinds = np.where(proposals == NO_PROPOSAL, 0, 1 + (actions != proposals))
        order = np.argsort(-costly.regrets, kind="stable")
        found = [example(i) for kind in range(3) for i in order[kinds[order] == kind][:MISTAKES]]
        slips = Slips(actions, proposals, costly.better, costly.regrets / games)
        return tuple(sorted(found, key=lambda each: -each.loss)), by_kind(game, slips, example)


def _luck_weights(won: Array, luck: Array, given_away: Array, players: int) -> Array:
    """How much of the luck to subtract: all for a good agent, and little for one that throws good luck away.

    Each half of the games gets the weight that fits the other half, since a weight fitted to the same games would bias.
    """
    halves = np.arange(len(won)) // players % 2 == 0
    weights = np.ones(len(won))
    for half in (halves, ~halves):
        if (~half).any():
            spread = luck[~half] - luck[~half].mean()
            # Few games are pulled towards the part of its chances that the agent kept. For one that never wins, any
            # weight but 0 would add noise, and clipping that noise at 0 would credit it with wins.
            wins, lost = won[~half].sum(), given_away[~half].sum()
            kept = wins / (wins + lost) if lost > TIE else 1.0
            weights[half] = (spread @ won[~half] + kept) / (spread @ spread + 1)
    return weights


def _interval(results: Array, ceiling: float) -> Interval:
    """Normal, and widened for a whole loss too rare to have shown up in these games."""
    count, mean = len(results), np.clip(results.mean(), 0, ceiling)
    half = Z * np.sqrt(results.var() / count + (Z * ceiling / count) ** 2)
    return max(0.0, float(mean - half)), min(ceiling, float(mean + half))


def wilson(rate: float, count: int) -> Interval:
    pull = Z * Z / count
    middle, half = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull * pull / 4)
    return max(0.0, float((middle - half) / (1 + pull))), min(1.0, float((middle + half) / (1 + pull)))
