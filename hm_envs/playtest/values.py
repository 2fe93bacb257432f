"""The solver's figures for a game in play, with a limit on how long a solve may take."""

import threading
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeVar

from hm_envs.errors import TooLargeError
from hm_envs.evaluation.move_values import MoveValue, move_values
from hm_envs.games.game import Game
from hm_envs.games.state import State
from hm_envs.playtest import limits
from hm_envs.playtest.turns import own_clock, step_aside
from hm_envs.reporting.progress import report
from hm_envs.solver import budget
from hm_envs.solver.kernels import TIE
from hm_envs.solver.pauses import at_each_pause
from hm_envs.solver.solved import Solved, solved

Result = TypeVar("Result")


class Values:
    """Any call may solve. All raise TooLargeError for rules that take too much memory or time.

    It holds no solution, so that the memory budget alone decides which are kept.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self._refusal = ""
        self._lock = threading.Lock()
        self._last: tuple[State, Mapping[str, MoveValue]] | None = None  # an AI asks to choose, and again to explain

    def bounded(self, work: Callable[[], Result]) -> Result:
        """Keep any solve inside, an agent's too, within the limits. `work` may be broken off and started again."""
        deadline = own_clock() + limits.SOLVE_SECONDS

        def watch() -> None:
            if self._refusal:
                raise TooLargeError(self._refusal)
            if own_clock() > deadline:
                raise TooLargeError(f"these rules take more than a table's {limits.SOLVE_SECONDS} seconds to solve")

        def waiting() -> None:
            nonlocal deadline
            deadline = own_clock() + limits.SOLVE_SECONDS  # the wait is no fault of these rules
            step_aside()
            report("waiting for memory", 0)

        with at_each_pause(watch):
            return budget.run_job(work, waiting)

    def _whole(self) -> Solved:
        with self._lock:
            if not self._refusal:
                try:
                    return solved(self.game)
                except TooLargeError as error:
                    self._refusal = str(error)
        raise TooLargeError(self._refusal)

    def before_deal(self) -> float:
        graph = self.bounded(self._whole).graph
        return _tidy(graph.over_deals(graph.win))

    def of(self, state: State) -> Mapping[str, MoveValue]:
        """Each legal move at a decision, the best first."""
        if (last := self._last) is None or last[0] != state:
            last = self._last = state.copy(), self.bounded(lambda: self._of(state))
        return last[1]

    def _of(self, state: State) -> dict[str, MoveValue]:
        values = {move: each._replace(win=_tidy(each.win)) for move, each in move_values(self._whole(), state).items()}
        return dict(sorted(values.items(), key=lambda item: (not item[1].best, -item[1].win, -item[1].spare)))


def _tidy(win: float) -> float:
    return 1.0 if win > 1 - TIE else float(win)


def values_for(game: Game) -> Values:
    """Shared by the tables that play these rules, at any player count."""
    return _values_for(_at_default_count(game))


@lru_cache(maxsize=256)
def _at_default_count(game: Game) -> Game:
    return game.variant(game.default_players)


_values_for = lru_cache(maxsize=4)(Values)
