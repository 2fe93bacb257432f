"""Solves on a server take turns, since a dozen at once would leave moves no processor."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hm_envs.solver.pauses import at_each_pause

_SOLVER = threading.Semaphore()
_TURN_SECONDS = 1.0  # enough for a Bridge deal
_WAIT_SECONDS = 20.0


class _Turn:
    def __init__(self) -> None:
        self._held, self._ends = False, 0.0

    def take(self) -> None:
        if time.monotonic() > self._ends:
            self.give_up()
            time.sleep(0.005)  # for the next in line to wake
            # Not for ever: the holder may have finished solving, and be waiting for this very solve.
            self._held = _SOLVER.acquire(timeout=_WAIT_SECONDS)
            self._ends = time.monotonic() + _TURN_SECONDS

    def give_up(self) -> None:
        self._ends = 0.0
        if self._held:
            self._held = False
            _SOLVER.release()


_turn: ContextVar[_Turn | None] = ContextVar("turn", default=None)


@contextmanager
def taking_turns() -> Iterator[None]:
    """Work that solves nothing never waits."""
    token = _turn.set(turn := _Turn())
    try:
        with at_each_pause(turn.take):
            yield
    finally:
        turn.give_up()
        _turn.reset(token)


def step_aside() -> None:
    """For a solve that has to wait until the others have finished."""
    if turn := _turn.get():
        turn.give_up()
