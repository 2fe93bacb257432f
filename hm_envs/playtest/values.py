"""The solver's figures for a game in play, with a limit on how long a solve may take."""

import json
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

import numpy as np

from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.errors import TooLargeError
from hm_envs.evaluation.move_values import MoveValue, move_values
from hm_envs.playtest.queues import Solves
from hm_envs.solver.explore import openings
from hm_envs.solver.kernels import EMPTY, TIE
from hm_envs.solver.size import can_be_solved
from hm_envs.solver.solved import Solved, solved

Result = TypeVar("Result")
_CROWD, _CROWD_SECONDS = 8, 2.0  # so many new deals in so short a time


class Values:
    """Any call may solve. All but `exact` raise TooLargeError for rules that take too much memory or time.

    It holds no solution, so that the memory budget alone decides which are kept.
    """

    def __init__(self, game: Game) -> None:
        self.game, self._deals = game, _Deals.holding(game)
        self._refusal, self._solves = "", Solves(game)
        self._openings: tuple[Array, Array] | None = None  # a game that is too large may have too many to list
        self._last: tuple[State, Mapping[str, MoveValue]] | None = None  # an AI asks to choose, and again to explain

    def bounded(self, work: Callable[[], Result]) -> Result:
        """Keep any solve inside, an agent's too, within the limits. `work` may be broken off and started again."""
        return self._solves.run(work)

    def _whole(self) -> Solved:
        if self._deals and self._deals.crowded:
            with suppress(TooLargeError):
                return self._deals.values._whole()
        if not self._refusal and can_be_solved(self.game):
            try:
                return solved(self.game)
            except TooLargeError as error:
                self._refusal = str(error)
        raise TooLargeError(self._refusal or "these rules are too large to solve")

    def before_deal(self) -> float:
        graph = self.bounded(self._whole).graph
        starts, chances = self._openings = self._openings or openings(self.game)
        found = graph.find(starts)
        return _tidy(float(np.where(found == EMPTY, 0, graph.win[found]) @ chances))

    def exact(self, state: State) -> Mapping[str, MoveValue]:
        """As `of`, but empty where the rules can't be solved."""
        try:
            return self.of(state)
        except TooLargeError:
            return {}

    def of(self, state: State) -> Mapping[str, MoveValue]:
        """Each legal move at a decision, the best first."""
        if (last := self._last) is None or last[0] != state:
            last = self._last = state.copy(), self.bounded(lambda: self._of(state))
        return last[1]

    def _of(self, state: State) -> dict[str, MoveValue]:
        values = {move: each._replace(win=_tidy(each.win)) for move, each in move_values(self._whole(), state).items()}
        return dict(sorted(values.items(), key=lambda item: (not item[1].best, -item[1].win, -item[1].spare)))


class _Deals:
    """Every deal of one set of rules. Where new deals come faster than they are solved, one solve serves them all."""

    def __init__(self, game: Game) -> None:
        self.values, self.crowded = Values(game), False
        self._starts = {row.tobytes() for row in openings(game)[0]}
        self._asked: deque[float] = deque(maxlen=_CROWD)

    @staticmethod
    def holding(game: Game) -> "_Deals | None":
        if (rules := game.without_deal(game.changed_rules)) == game.changed_rules:
            return None
        deals = _deals_of(type(game), json.dumps(rules))
        if not deals._starts.issuperset(row.tobytes() for row in openings(game)[0]):
            return None
        deals._asked.append(now := time.monotonic())
        deals.crowded |= len(deals._asked) == _CROWD and now - deals._asked[0] < _CROWD_SECONDS
        return deals


@lru_cache(maxsize=16)
def _deals_of(kind: type[Game], rules: str) -> _Deals:
    return _Deals(kind(None, json.loads(rules)))


def _tidy(win: float) -> float:
    return 1.0 if win > 1 - TIE else float(win)


def values_for(game: Game) -> Values:
    """Shared by the tables that play these rules, at any player count."""
    return _values_for(_at_default_count(game))


@lru_cache(maxsize=256)
def _at_default_count(game: Game) -> Game:
    return game.as_solved


_values_for = lru_cache(maxsize=256)(Values)
