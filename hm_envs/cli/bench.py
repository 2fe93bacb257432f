"""`hm-envs bench`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

import hm_envs
from hm_envs.cli import options

FAILED = 1


def bench(
    game: options.GameName,
    agent: Annotated[
        list[str], typer.Option(metavar="SPEC", help="Whom to score. Repeatable; NAME=SPEC names it in the report.")
    ],
    partner: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="An agent, a pool (train, test) or self. Repeatable. Default: the suite."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="One player count, and no test pool.")] = False,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="auto (exact where it can be), exact or sampled.")
    ] = "auto",
    games: Annotated[int, typer.Option(metavar="N", help="Games for each sampled row.")] = 600,
    seed: Annotated[int, typer.Option(metavar="N", help="Which deals sampled rows play.")] = 0,
    no_cross_play: Annotated[bool, typer.Option("--no-cross-play", help="Don't pair the agents up.")] = False,
    trust: Annotated[bool, typer.Option("--trust", help="Load SB3 zips, which can run any code.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The report's folder. Default: a new one in reports/.")
    ] = None,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    as_json: options.Json = False,
) -> None:
    """Score agents against the best possible, and write a report."""
    from hm_envs.benchmark.document.folder import report_folder
    from hm_envs.benchmark.document.wording import plain
    from hm_envs.benchmark.report import FILES
    from hm_envs.cli.progress import progress_bar

    chosen = options.chosen_rules(game, players, rules, changes)
    with report_folder(out, hm_envs.make_game(game, **chosen).name, FILES) as folder:
        # What an agent prints must not end up in the JSON.
        with progress_bar() as show, redirect_stdout(sys.stderr):
            report = hm_envs.bench(
                game,
                agent,
                partner,
                quick=quick,
                cross_play=not no_cross_play,
                method=method,
                games=games,
                seed=seed,
                trust=trust,
                on_progress=lambda text, done: show(plain(text), done),
                **chosen,
            )
        try:
            report.save(folder)
        finally:  # a full disk shouldn't cost the results
            _print(report.to_json().rstrip() if as_json else str(report))
    print(plain(f"Report: {folder / 'report.html'}, with report.json and report.csv beside it"), file=sys.stderr)
    if report.failures:
        raise typer.Exit(FAILED)


def _print(text: str) -> None:
    """A name may have letters that the terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
