"""A progress bar on standard error, or a line now and then where that is not a terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from hm_envs.reporting.wording import plain

_SECONDS_BETWEEN_LINES = 10
_COMPILING = "(compiling, for the first run only) "


class _Compiling(event.Listener):  # type: ignore[misc]
    """While Numba compiles, the bar says so."""

    def __init__(self, bar: Progress) -> None:
        self._bar, self._depth = bar, 0

    def on_start(self, _: object) -> None:
        self._change(1)

    def on_end(self, _: object) -> None:
        self._change(-1)

    def _change(self, step: int) -> None:
        self._depth += step
        if self._bar.console.is_terminal:
            self._bar.start()
            self._bar.update(self._bar.task_ids[0], aside=_COMPILING * (self._depth > 0), refresh=self._depth == step)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields a function that takes a description and the fraction done."""
    console = Console(stderr=True, emoji=False)
    text = TextColumn("{task.fields[aside]}{task.description}", markup=False)
    columns = (BarColumn(24), TaskProgressColumn(), TimeElapsedColumn(), text)
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4)
    task = bar.add_task("", total=1, aside="")
    printed = time.monotonic()

    def show(description: str, fraction: float) -> None:
        nonlocal printed
        description = plain(description)
        if console.is_terminal:
            bar.start()
            bar.update(task, description=description, completed=fraction)
        elif time.monotonic() - printed > _SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            console.print(f"{fraction:4.0%} {description}", markup=False, highlight=False, soft_wrap=True)

    try:
        with event.install_listener("numba:compile", _Compiling(bar)):
            yield show
    finally:
        if console.is_terminal:
            bar.stop()
