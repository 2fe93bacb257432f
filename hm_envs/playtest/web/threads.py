"""Where work runs, so that the server keeps answering while it does."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from hm_envs.playtest.turns import taking_turns

Result = TypeVar("Result")
# Writes take turns at the disk anyway, and more threads would only fight over the interpreter.
_QUICK = ThreadPoolExecutor(4)


async def quickly(work: Callable[..., Result], *arguments: Any) -> Result:
    """For work that may wait for the disk, but never for the solver."""
    return await asyncio.wrap_future(_QUICK.submit(work, *arguments))


async def slowly(work: Callable[..., Result], *arguments: Any) -> Result:
    """On a thread of its own, so that a solve holds up neither other tables nor Ctrl-C."""
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                with taking_turns():
                    future.set_result(work(*arguments))
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
