"""The points at which a long solve can be made to wait or be broken off. Progress is reported apart from this."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

POLL_SECONDS = 0.05
_calls: ContextVar[tuple[Callable[[], object], ...]] = ContextVar("calls", default=())


@contextmanager
def at_each_pause(call: Callable[[], object]) -> Iterator[None]:
    """Every solve inside makes the call now and then. It may block to hold the solve up, or raise to end it."""
    token = _calls.set((call, *_calls.get()))
    try:
        yield
    finally:
        _calls.reset(token)


def pause() -> None:
    for call in _calls.get():
        call()


class _Lock(Protocol):
    def acquire(self, blocking: bool = ..., timeout: float = ...) -> bool: ...


def wait_for(lock: _Lock) -> None:
    """Take a lock that a solve may hold for long. The wait can be broken off, as the solve itself can."""
    while not lock.acquire(timeout=POLL_SECONDS):
        pause()
