"""The threads on which work runs, so that the server keeps answering while it does."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread

Result = TypeVar("Result")
_WRITER = CapacityLimiter(1)  # writes go to the disk one by one anyway
_UNLIMITED = CapacityLimiter(math.inf)  # a table that waits for a solve must not use up another's thread


async def quickly(work: Callable[..., Result], *arguments: Any) -> Result:
    """For work that may wait for the disk, but never for the solver."""
    return await to_thread.run_sync(work, *arguments, limiter=_WRITER)


async def slowly(work: Callable[..., Result], *arguments: Any) -> Result:
    """For work that may wait for a solve or an agent. Ctrl-C doesn't wait for it."""
    return await to_thread.run_sync(work, *arguments, abandon_on_cancel=True, limiter=_UNLIMITED)
