"""Stopping in order when the system asks, as on Ctrl-C."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# A closed terminal, and Ctrl-Break on Windows.
_LIKE_SIGTERM = [getattr(signal, name) for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name)]


@contextmanager
def stopping_in_order() -> Iterator[None]:
    """The signal still ends the process, but only after everything inside has been closed."""
    stopped = False

    def stop(number: int, _: object) -> None:
        nonlocal stopped
        if number != signal.SIGTERM:
            signal.raise_signal(signal.SIGTERM)  # which a running server handles itself
        elif not stopped:
            stopped = True
            raise SystemExit(128 + number)

    # One that is ignored, as under nohup, stays so.
    handled = [number for number in (signal.SIGTERM, *_LIKE_SIGTERM) if signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if stopped:
            with suppress(OSError):  # the terminal may be gone
                sys.stdout.flush()
            signal.raise_signal(signal.SIGTERM)
