"""The agent itself, which gives each position to the method that suits it."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hm_envs.agents.search import beam
from hm_envs.agents.search.endings import solve_endings
from hm_envs.agents.search.pilot import pilot_of
from hm_envs.agents.search.playouts import play_out
from hm_envs.agents.search.positions import FIGURES, FINISH, PROGRESS_MADE, WIN, hashes_of, moves_of
from hm_envs.agents.simple import Mixture, Perfect, Random, UniformPolicy
from hm_envs.engine.core import TURN, Array, bits_of
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.errors import AgentError, TooLargeError
from hm_envs.solver.size import can_be_solved

# Effort is the thousands of moves that it may try for each one that it makes.
EFFORT, MOST_EFFORT = 200, 3000
LIGHT_EFFORT = 5  # inside a fallible player, who is played by the thousand and whose slips matter far more
_WORK_AT_ONCE = 1 << 21  # moves tried, which bounds the memory of a batch
_MOST_SEARCHES = 1 << 13  # at once, as the beam numbers them in 14 bits
_FOR_ESTIMATES = 3  # times the work
_TIE = 1e-12


class Estimates(NamedTuple):
    """By position and action. An illegal action has zeros."""

    win: Array  # where no chance is left, 1 if it found a way to win and 0 if not
    progress: Array  # at the end of the game, from 0 to 1
    worth: Array  # by which it ranks one position's moves
    by_line: Array  # by position: whether no chance is left


class Search(UniformPolicy):
    """Its luck is seeded by the position, so a move depends on neither the batch nor the games before."""

    exact = False  # asking it about every position would take far too long

    def __init__(self, game: Game, effort: int = EFFORT) -> None:
        super().__init__(game)
        self.effort = effort

    @property
    def _work(self) -> int:
        """The moves that it may try."""
        return max(1, int(1000 * self.effort / pilot_of(self.game).move_cost))

    @property
    def identity(self) -> Hashable:
        return "search", self.effort

    def pick(self, rows: Array) -> Array:
        picks = self.game.legal(rows)
        choosing = np.flatnonzero(picks & (picks - 1))
        _, first, same = np.unique(hashes_of(self.game, rows[choosing]), return_index=True, return_inverse=True)
        distinct, found = rows[choosing[first]], np.zeros(len(first), np.int64)
        for some in self._batches(distinct, self._work, 1):
            found[some] = self._pick(distinct[some])
        picks[choosing] = found[same]
        return picks

    def estimates(self, rows: Array) -> Estimates:
        """What it expects after each legal move of these decisions. The bad moves get a look too, so it costs more."""
        found, by_line = np.zeros((len(rows), len(self.game.action_names), FIGURES + 1)), np.zeros(len(rows), bool)
        for some in self._batches(rows, work := _FOR_ESTIMATES * self._work, len(self.game.action_names)):
            found[some], by_line[some] = self._estimate(rows[some], work)
        return Estimates(found[:, :, WIN].clip(0, 1), found[:, :, PROGRESS_MADE], found[:, :, FIGURES], by_line)

    def action_values(self, state: State) -> dict[str, float]:
        """Each legal move's estimated chance to win. Where no chance is left, 1 or 0: whether it found a way."""
        if state.game != self.game:
            raise AgentError(f"that position is from {state.game!r}, and this agent plays {self.game!r}")
        if state.seat is None:
            return {}
        wins = self.estimates(state.row[None].copy()).win[0]
        return {move: float(wins[self.game.action_names.index(move)]) for move in state.legal_moves()}

    def _batches(self, rows: Array, work: int, searches: int) -> Iterator[Array]:
        """The places of some rows of one turn at a time, each of which takes that much work in so many searches."""
        size = max(1, min(_WORK_AT_ONCE // work, _MOST_SEARCHES // searches))
        for turn in np.unique(rows[:, TURN]):
            places = np.flatnonzero(rows[:, TURN] == turn)
            yield from np.split(places, range(size, len(places), size))

    def _pick(self, rows: Array) -> Array:
        game, pilot = self.game, pilot_of(self.game)
        picks, by_chance = np.zeros(len(rows), np.int64), np.ones(len(rows), bool)
        if not pilot.has_chance:
            _, picks, by_chance = beam.follow(game, pilot, rows, game.legal(rows), self._work)
        if by_chance.any():
            picks[by_chance] = self._best(rows[by_chance], self._over_chance(rows[by_chance], self._work, halving=True))
        return picks

    def _estimate(self, rows: Array, work: int) -> tuple[Array, Array]:
        game, pilot = self.game, pilot_of(self.game)
        found, by_chance = np.zeros((len(rows), len(game.action_names), FIGURES + 1)), np.ones(len(rows), bool)
        if not pilot.has_chance:
            owners, moves = moves_of(game.legal(rows))
            shares = work // np.bincount(owners)[owners]
            figures, _, met_chance = beam.follow(game, pilot, rows[owners], 1 << moves, shares)
            worths = figures[:, PROGRESS_MADE] + 2 * figures[:, WIN] - figures[:, FINISH] / game.deadline
            found[owners, moves], by_chance = np.column_stack([figures, worths]), np.bincount(owners, met_chance) > 0
        if by_chance.any():
            found[by_chance] = self._over_chance(rows[by_chance], work, halving=False)
        return found, ~by_chance

    def _over_chance(self, rows: Array, work: int, halving: bool) -> Array:
        pilot = pilot_of(self.game)
        solved, found = solve_endings(self.game, pilot, rows, work // 2)
        if not solved.all():
            found[~solved] = play_out(self.game, pilot, rows[~solved], work, halving)
        return found

    def _best(self, rows: Array, found: Array) -> Array:
        worths = np.where(self.game.masks(rows), found[:, :, FIGURES], -np.inf)
        return bits_of(worths >= worths.max(axis=1, keepdims=True) - _TIE)


def best_player(game: Game, effort: int = LIGHT_EFFORT) -> UniformPolicy:
    """`perfect`, or where the rules can't be solved the search that stands in for it."""
    with suppress(TooLargeError):
        if can_be_solved(game):
            return Perfect(game)
    return Search(game, effort)


class Noisy(Mixture):
    """`noisy:P`: the best player there is, but for a share of random moves."""

    def __init__(self, game: Game, slips: float) -> None:
        super().__init__(game, [(1 - slips, best_player(game)), (slips, Random(game))])
        self._slips = slips

    def at(self, game: Game) -> "Noisy":
        return Noisy(game, self._slips)
