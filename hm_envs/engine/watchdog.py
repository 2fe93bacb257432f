"""A limit on the time of one call to a rulebook, in whichever thread it runs."""

import ctypes
import os
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any

MOST_SECONDS = 10.0  # of the processor's time, so that a pause in a debugger doesn't count
_LOOK_SECONDS = 0.25
_calls: dict[int, tuple[Any, ...]] = {}  # by thread


class Overdue(BaseException):
    """Not an `Exception`, since the loop that it has to end may catch those."""


def watched(method: Callable[..., Any], *arguments: Any) -> Any:
    """The method's answer, with a generator run to its end. Raises `Overdue` if that takes too long."""
    _start()
    thread = threading.get_ident()
    outer, _calls[thread] = _calls.get(thread), (method, arguments)
    try:
        answer = method(*arguments)
        return list(answer) if hasattr(answer, "__next__") else answer
    finally:
        if outer is None:
            del _calls[thread]
        else:
            _calls[thread] = outer


def interrupt() -> None:
    """Pass Ctrl-C on to the calls in other threads, which Python would let run."""
    for thread in list(_calls):
        _raise_in(thread, KeyboardInterrupt)


def _raise_in(thread: int, error: type[BaseException]) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


def _watch() -> None:
    seen: dict[int, tuple[object, float]] = {}  # by thread: its call, and when that was first seen
    while True:
        time.sleep(_LOOK_SECONDS)
        now, earlier, seen = time.process_time(), seen, {}
        for thread, call in _calls.copy().items():
            same, since = earlier.get(thread, (None, now))
            if same is call and now - since > MOST_SECONDS:
                _raise_in(thread, Overdue)
            else:
                seen[thread] = call, since if same is call else now


@cache
def _start() -> None:
    threading.Thread(target=_watch, name="rulebook watchdog", daemon=True).start()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start.cache_clear)
