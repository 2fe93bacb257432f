"""The `hm-envs` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import sys
import warnings
from typing import Annotated, Any

import typer

import hm_envs
from hm_envs.cli import (
    balance,
    bench,
    check,
    convert,
    dataset,
    export,
    fit,
    new,
    play,
    playtests,
    review,
    serve,
    solve,
    sweep,
    train,
    watch,
)
from hm_envs.engine.registry import named_game
from hm_envs.reporting.wording import plain

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    *(train.train, sweep.sweep, watch.watch, solve.solve, bench.bench, convert.convert, export.export),
    *(serve.serve, play.play, review.review, playtests.playtests, fit.fit, dataset.dataset, balance.balance),
    *(new.new, check.check),
):
    app.command()(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hm-envs {hm_envs.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
    game_files: Annotated[
        list[str] | None,
        typer.Option(
            "--game-file", metavar="FILE.py", help="Run this rulebook, for a record, run or settings file of its game."
        ),
    ] = None,
) -> None:
    """Train and score AI players of Healing Mountain and Bridge to Lanka, and playtest and balance both games."""
    for file in game_files or ():
        named_game(file)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(plain(f"warning: {message}", lines=True), file=sys.stderr)


def main() -> None:
    # Loading Numba makes a great many objects that last. Searching them for garbage slows every command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    warnings.showwarning = _show_warning
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name may have letters that the output's encoding lacks. Standard error escapes them already.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="hm-envs")
    except hm_envs.HmEnvsError as error:
        print(plain(f"error: {error}", lines=True), file=sys.stderr)
        sys.exit(2)
