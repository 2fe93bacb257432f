"""A progress bar on standard error, or a line now and then where that is not a terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields a function that takes a description and the fraction done."""
    console = Console(stderr=True, emoji=False)
    columns = (BarColumn(24), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4)
    task = bar.add_task("", total=1)
    printed = time.monotonic()

    def show(description: str, fraction: float) -> None:
        nonlocal printed
        if console.is_terminal:
            bar.start()
            bar.update(task, description=description, completed=fraction)
        elif time.monotonic() - printed > _SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            console.print(f"{fraction:4.0%} {description}", markup=False, highlight=False, soft_wrap=True)

    try:
        yield show
    finally:
        if console.is_terminal:
            bar.stop()
