"""How long work says how far it has got, to whoever asked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Reporter = Callable[[str, float], None]
_reporter: ContextVar[Reporter] = ContextVar("reporter", default=lambda *_: None)


@contextmanager
def reporting(on_progress: Reporter | None) -> Iterator[None]:
    """Tell `on_progress` how every solve inside goes, however deep in an agent it starts."""
    token = _reporter.set(on_progress or _reporter.get())
    try:
        yield
    finally:
        _reporter.reset(token)


def show_progress(description: str, done: float) -> None:
    _reporter.get()(description, done)
