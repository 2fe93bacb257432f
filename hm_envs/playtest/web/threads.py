"""Where work runs, so that the server keeps answering while it does."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from hm_envs.playtest.values import WAITING
from hm_envs.reporting.progress import reporting

Result = TypeVar("Result")
# Writes take turns at the disk anyway, and more threads would only fight over the interpreter.
_QUICK = ThreadPoolExecutor(4)
_SOLVER = threading.Semaphore()
_TURN_SECONDS = 1.0  # enough for a Bridge deal
_WAIT_SECONDS = 20.0


async def quickly(work: Callable[..., Result], *arguments: Any) -> Result:
    """For work that may wait for the disk, but never for the solver."""
    return await asyncio.wrap_future(_QUICK.submit(work, *arguments))


async def slowly(work: Callable[..., Result], *arguments: Any) -> Result:
    """On a thread of its own, so that a solve holds up neither other tables nor Ctrl-C."""
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            turn = _Turn()
            try:
                with reporting(turn.take):
                    future.set_result(work(*arguments))
            except Exception as error:
                future.set_exception(error)
            finally:
                turn.give_up()

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


class _Turn:
    """Solves take turns, since a dozen at once would leave moves no processor. Work that solves nothing never waits."""

    def __init__(self) -> None:
        self._held, self._ends = False, 0.0

    def take(self, description: str, _: float) -> None:
        """The solver calls it at each step."""
        if description == WAITING:  # for the others to finish
            self.give_up()
            self._ends = 0.0
        elif time.monotonic() > self._ends:
            self.give_up()
            time.sleep(0.005)  # for the next in line to wake
            # Not for ever: the holder may have finished solving, and be waiting for this very solve.
            self._held = _SOLVER.acquire(timeout=_WAIT_SECONDS)
            self._ends = time.monotonic() + _TURN_SECONDS

    def give_up(self) -> None:
        if self._held:
            self._held = False
            _SOLVER.release()
