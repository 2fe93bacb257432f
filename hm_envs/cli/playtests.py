"""`hm-envs playtests`."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hm_envs.cli import options, table_options
from hm_envs.cli.play import waiting
from hm_envs.errors import SettingsError
from hm_envs.games import game_type

if TYPE_CHECKING:
    from hm_envs.table.club import Club


def playtests(
    records: Annotated[
        list[Path] | None, typer.Argument(metavar="[RECORD]...", help="Records, or folders of them, to import first.")
    ] = None,
    game: Annotated[str | None, typer.Option("--game", metavar="GAME", help="Only this game.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the games instead, with their ids.")] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save the figures as CSV.")] = None,
    notes_csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save every note as CSV.")] = None,
    export: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save each game's record here.")] = None,
    as_json: options.Json = False,
    data: table_options.Data = None,
) -> None:
    """Report on all recorded games."""
    from hm_envs._files import write_file
    from hm_envs.benchmark.document.terminal import to_text
    from hm_envs.table import report_text
    from hm_envs.table.club import Club
    from hm_envs.table.terminal.console import show

    name = None if game is None else game_type(game).name
    with Club(data) as club:
        if records:
            _import(club, records)
        with waiting():
            report = club.report(name)
        # The byte-order mark is what makes Excel read names as UTF-8.
        for path, text in ((csv, report_text.groups_csv), (notes_csv, report_text.notes_csv)):
            if path:
                write_file(path, "\ufeff" + text(report))
        games = [own for own in club.games(None) if name in (None, own["game"])] if listing or export else []
        if export:
            try:
                export.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise SettingsError(f"can't make the folder {export}: {error.strerror}") from None
            for own in games:
                write_file(export / f"{own['game']}-{own['id']}.json", club.export_record(own["id"]))
        if as_json:
            print(json.dumps({"games": games} if listing else report))
        elif not report["games"] + report["unfinished"]:
            show(
                f"No games are recorded in {club.store.path.parent} yet. Start one with hm-envs play or hm-envs serve."
            )
        else:
            show(to_text(report_text.listing(games) if listing else report_text.document(report)))


def _import(club: "Club", paths: list[Path]) -> None:
    """One bad record doesn't keep the others out."""
    from hm_envs.table.errors import RecordError
    from hm_envs.table.records import read_record_file

    results: Counter[str] = Counter()
    files = [file for path in paths for file in (sorted(path.glob("*.json")) or [path] if path.is_dir() else [path])]
    for file in files:
        try:
            with waiting():
                results[club.import_history(read_record_file(file))] += 1
        except (RecordError, SettingsError) as error:
            print(f"error: {error}", file=sys.stderr)
    if results:
        counts = f"{results['added']} added, {results['updated']} updated, {results['known']} known already"
        print(f"Records: {counts}.", file=sys.stderr)
    if results.total() < len(files):
        raise typer.Exit(2)
