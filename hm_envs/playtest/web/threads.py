"""Where work runs, so that the server keeps answering while it does.

Work runs on other threads, since it may have to wait for the disk, a solve or an agent. Most of it is over in a
millisecond or two, and would take longer if the event loop fought it for the interpreter meanwhile. So the loop stands
still for a moment, and only then goes on without it.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from hm_envs.playtest.turns import taking_turns

Result = TypeVar("Result")
Piece = tuple[Future[Any], Callable[[], Any]]
_MOMENT_SECONDS = 0.005
_KEPT_THREADS = 4


def _do(future: Future[Result], work: Callable[[], Result]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)


async def _result(future: Future[Result]) -> Result:
    return future.result() if future.done() else await asyncio.wrap_future(future)


class _Quick:
    """One thread, since writes take turns at the disk anyway. It gets the work of each round of the loop at once."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._gathered: list[Piece] = []
        self._latest: Future[Any] | None = None

    async def __call__(self, work: Callable[..., Result], *arguments: Any) -> Result:
        if not self._gathered:
            asyncio.get_running_loop().call_soon(self._hand_over)
        future: Future[Result] = Future()
        self._gathered.append((future, partial(work, *arguments)))
        await asyncio.sleep(0)
        return await _result(future)

    def _hand_over(self) -> None:
        pieces, self._gathered = self._gathered, []
        idle = self._latest is None or self._latest.done()
        self._latest = self._thread.submit(lambda: [_do(*piece) for piece in pieces])  # type: ignore[func-returns-value]
        if idle:
            wait([self._latest], _MOMENT_SECONDS * len(pieces))


class _Slow:
    """A thread for each piece, so that a solve holds up neither other tables nor Ctrl-C.

    The pieces start one by one, with a round of the loop in between, so on a busy server people's moves come first.
    """

    def __init__(self) -> None:
        self._starting = asyncio.Lock()
        self._idle: list[SimpleQueue[Piece]] = []

    async def __call__(self, work: Callable[..., Result], *arguments: Any) -> Result:
        future: Future[Result] = Future()
        async with self._starting:
            await asyncio.sleep(0)
            if self._idle:
                inbox = self._idle.pop()
            else:
                threading.Thread(target=self._serve, args=[inbox := SimpleQueue()], daemon=True).start()
            inbox.put((future, partial(taking_turns()(work), *arguments)))
            wait([future], _MOMENT_SECONDS)
        return await _result(future)

    def _serve(self, inbox: SimpleQueue[Piece]) -> None:
        while True:
            _do(*inbox.get())
            if len(self._idle) >= _KEPT_THREADS:
                return
            self._idle.append(inbox)


quickly = _Quick()  # for work that may wait for the disk, but never for the solver
slowly = _Slow()
