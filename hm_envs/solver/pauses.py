"""The points at which a long solve can be made to wait or be broken off. Progress is reported apart from this."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_calls: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("calls", default=())


@contextmanager
def at_each_pause(call: Callable[[], None]) -> Iterator[None]:
    """Every solve inside makes the call now and then. It may block to hold the solve up, or raise to end it."""
    token = _calls.set((call, *_calls.get()))
    try:
        yield
    finally:
        _calls.reset(token)


def pause() -> None:
    for call in _calls.get():
        call()
