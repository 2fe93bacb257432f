"""What `balance` and `sweep` share."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from hm_envs.cli import options

if TYPE_CHECKING:
    from hm_envs.balancing.report import BalanceReport
    from hm_envs.sweeps.report import SweepReport

Address = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="A Dask scheduler to use instead of this machine.")
]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Jobs at a time on this machine. Default: one for each core.")
]


def run(work: "Callable[..., BalanceReport | SweepReport]", as_json: bool) -> None:
    from hm_envs.reporting.progress_bar import progress_bar
    from hm_envs.reporting.wording import counted, plain

    try:
        with progress_bar() as show:
            report = work(on_progress=show)
    except KeyboardInterrupt:
        print("Stopped. The finished jobs are saved, and the same command does the rest.", file=sys.stderr)
        raise typer.Exit(130) from None
    options.show(report.to_json().rstrip() if as_json else f"{report}\n")
    if reused := report.data["jobs"]["reused"]:
        print(f"Reused {counted(reused, 'saved result')}.", file=sys.stderr)
    print(plain(f"Report: {report.folder / 'report.html'}, with report.json and report.csv beside it"), file=sys.stderr)
    if report.data["failures"]:
        raise typer.Exit(1)
