"""`hm-envs bench`."""

import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

import hm_envs
from hm_envs._shell import command_line
from hm_envs.cli import jobs, options, paying

FAILED, PENDING = 1, 3
TRANSCRIPTS = "transcripts"


def bench(
    game: options.GameName,
    agent: Annotated[
        list[str], typer.Option(metavar="SPEC", help="Whom to score. Repeatable; NAME=SPEC names it in the report.")
    ],
    partner: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC", help="An agent, a pool (train, test, habits) or self. Repeatable. Default: the suite."
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="One player count, and no pools.")] = False,
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="An earlier suite, such as standard-v1.")] = None,
    method: options.Method = "auto",
    games: Annotated[
        int | None, typer.Option(metavar="N", help="Games for each sampled row. Default: 600, or 12 with a text agent.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Which deals sampled rows play.")] = 0,
    no_cross_play: Annotated[bool, typer.Option("--no-cross-play", help="Don't pair the agents up.")] = False,
    trust: Annotated[bool, typer.Option("--trust", help="Load SB3 zips, which can run any code.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The report's folder. Default: a new one in reports/.")
    ] = None,
    positions: Annotated[
        bool, typer.Option("--positions", help="Score one move in each of 100 fixed positions.")
    ] = False,
    yes: paying.Yes = False,
    concurrency: Annotated[int, typer.Option(metavar="N", help="Calls to text agents at a time.")] = 4,
    resume: Annotated[bool, typer.Option("--resume", help="Reuse the answers in the transcripts in --out.")] = False,
    advice: options.Advice = None,
    heed: options.Heed = None,
    together: Annotated[
        int, typer.Option(metavar="N", help="Also score after up to N games with the same partners.")
    ] = 0,
    latex: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the tables as LaTeX.")] = None,
    charts: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write each chart there, as a PDF.")] = None,
    cluster: jobs.Address = None,
    workers: jobs.Workers = None,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    as_json: options.Json = False,
) -> None:
    """Score agents against the best possible, and write a report."""
    from hm_envs._files import check_output, write_file
    from hm_envs.benchmark.report import OWN_KEY
    from hm_envs.reporting.folder import REPORTS, report_folder
    from hm_envs.reporting.latex import is_own
    from hm_envs.reporting.wording import plain

    if resume and not (out and (out.expanduser() / TRANSCRIPTS).is_dir()):
        raise hm_envs.SettingsError("--resume needs --out, with the folder of a run that has transcripts")
    chosen = options.chosen_rules(game, players, rules, changes)
    played = hm_envs.make_game(game, **chosen)
    with report_folder(out, played.name, OWN_KEY, played.name) as folder:
        if latex:
            title = f"scored at {played.title}"
            check_output(latex.expanduser(), f"our tables of agents {title}", lambda path: is_own(path, title))
        hint = plain(f"To go on, run the same command with: {command_line('--out', folder, '--resume')}")
        try:
            # What an agent prints must not end up in the JSON.
            with redirect_stdout(sys.stderr), closing(paying.Dialogue(yes, folder / TRANSCRIPTS)) as dialogue:
                report = hm_envs.bench(
                    game,
                    agent,
                    partner,
                    quick=quick,
                    suite=suite,
                    cross_play=not no_cross_play,
                    method=method,
                    games=games,
                    seed=seed,
                    trust=trust,
                    on_progress=dialogue.show,
                    positions=positions,
                    confirm=dialogue.confirm,
                    concurrency=concurrency,
                    transcripts=folder / TRANSCRIPTS,
                    resume=resume,
                    together=together,
                    cluster=cluster,
                    workers=workers,
                    results=folder if out else REPORTS,
                    **options.given(advice=advice, heed=heed),
                    **chosen,
                )
        except KeyboardInterrupt:
            print("Stopped." + f" {hint}" * (folder / TRANSCRIPTS).is_dir(), file=sys.stderr)
            raise typer.Exit(130) from None
        try:
            report.save(folder)
            if latex:
                write_file(latex.expanduser(), report.to_latex())
            if charts:
                report.save_charts(charts)
        finally:  # a full disk shouldn't cost the results
            options.show(report.to_json().rstrip() if as_json else f"{report}\n")
    print(plain(f"Report: {folder / 'report.html'}, with report.json and report.csv beside it"), file=sys.stderr)
    if report.pending:
        print(f"Some rows are pending. {hint}", file=sys.stderr)
    if report.failures or report.pending:
        raise typer.Exit(FAILED if report.failures else PENDING)
