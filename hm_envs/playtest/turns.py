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
_taken_at = 0.0


class _Turn:
    def __init__(self) -> None:
        self._held, self._ends, self.waited = False, 0.0, 0.0

    def take(self) -> None:
        global _taken_at
        if (asked := time.monotonic()) > self._ends:
            self.give_up()
            time.sleep(0.005)  # for the next in line to wake
            # Only while the line moves: the holder may have finished solving, and be waiting for this very solve.
            while not self._held and (left := max(asked, _taken_at) + _WAIT_SECONDS - time.monotonic()) > 0:
                self._held = _SOLVER.acquire(timeout=left)
            now = time.monotonic()
            _taken_at = now if self._held else _taken_at
            self._ends, self.waited = now + _TURN_SECONDS, self.waited + now - asked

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


def own_clock() -> float:
    """Seconds, which stand still while this work waits for its turn."""
    return time.monotonic() - (turn.waited if (turn := _turn.get()) else 0)


def step_aside() -> None:
    """For a solve that has to wait until the others have finished."""
    if turn := _turn.get():
        turn.give_up()
