"""Numba's cache of compiled code, made to survive a damaged file."""

from contextlib import suppress
from typing import Any


def forgiving(dispatcher: Any) -> Any:
    """The same compiled function, for which a cache file that can't be read or written costs only a compilation.

    Numba unpickles its files unchecked, and a power cut or a full disk can leave one empty.
    """
    cache = dispatcher._cache  # Numba has no public way to reach it
    load, save = cache.load_overload, cache.save_overload

    def load_overload(*arguments: Any) -> Any:
        try:
            return load(*arguments)
        except Exception:  # damage can surface as almost any error
            try:
                cache.flush()
            except OSError:
                cache.disable()
            return None

    def save_overload(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    cache.load_overload, cache.save_overload = load_overload, save_overload
    return dispatcher
