"""The queues in which the tables' solves wait, so that a large variant holds up no smaller game.

Each queue runs one solve at a time. A game's published rules have a queue of their own. A variant starts in the queue
for the quickest solves, and moves to the next whenever it runs out of time or memory there.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.playtest.catalog import rules_changed
from hm_envs.records import limits
from hm_envs.solver import budget
from hm_envs.solver.pauses import POLL_SECONDS, at_each_pause, wait_for

Result = TypeVar("Result")
_SECONDS = (1, 10)  # that a solve may take in each of the variants' queues but the last
_LAST = len(_SECONDS)
_PUBLISHED = -1


class _StartAgainError(Exception):
    """The solve has to let go of its memory, and wait in another queue."""


@cache
def _queue(level: int, name: str) -> threading.Semaphore:
    return threading.Semaphore()


_making = threading.Lock()


class Solves:
    """Those of one set of rules, which remember the queue that they have come to."""

    def __init__(self, game: Game) -> None:
        self.game, self.level = game, 0 if rules_changed(game) else _PUBLISHED

    def run(self, work: Callable[[], Result]) -> Result:
        """Keep any solve inside within a table's limits. `work` may be broken off and started again."""
        token = budget.current_job.set(job := _Job(self))
        try:
            while True:
                job.broken_off = False
                try:
                    return work()
                except Exception:  # an agent's adapter wraps our error in its own
                    if not job.broken_off:
                        raise
                time.sleep(POLL_SECONDS)
        finally:
            budget.current_job.reset(token)


class _Job:
    def __init__(self, solves: Solves) -> None:
        self._solves, self.game, self._level = solves, solves.game, solves.level
        self.broken_off = False
        self._holding: threading.Semaphore | None = None
        self._spent = 0.0  # seconds in earlier solves

    @property
    def priority(self) -> tuple[int, str]:
        return self._level, self.game.name if self._level == _PUBLISHED else ""

    def _queue(self) -> threading.Semaphore:
        with _making:
            return _queue(*self.priority)

    @contextmanager
    def running(self) -> Iterator[None]:
        def watch() -> None:
            seconds = time.monotonic() - began
            if self._spent + seconds > limits.SOLVE_SECONDS:
                raise TooLargeError(f"these rules take more than a table's {limits.SOLVE_SECONDS} seconds to solve")
            if 0 <= self._level < _LAST and seconds > _SECONDS[self._level]:
                self._move_on()

        if self._holding:  # one solve within another
            yield
            return
        self._level = self._solves.level
        wait_for(queue := self._queue())
        self._holding, began = queue, time.monotonic()
        try:
            with at_each_pause(watch):
                yield
        finally:
            self._holding.release()
            self._holding, self._spent = None, self._spent + time.monotonic() - began

    def _move_on(self) -> None:
        """If the next queue is empty, the solve goes on there without starting again."""
        self._demote()
        if not (queue := self._queue()).acquire(blocking=False):
            self._break_off()
        assert self._holding
        self._holding.release()
        self._holding = queue

    def give_way(self) -> None:
        self._demote()
        self._break_off()

    def _demote(self) -> None:
        if self._level != _PUBLISHED:
            self._level = self._solves.level = min(self._level + 1, _LAST)

    def _break_off(self) -> None:
        self.broken_off = True
        raise _StartAgainError
