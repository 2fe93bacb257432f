"""`hm-envs playtests`."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hm_envs.cli import options, table_options
from hm_envs.cli.play import waiting
from hm_envs.cli.stopping import stopping_in_order
from hm_envs.engine.registry import named_game
from hm_envs.errors import SettingsError

if TYPE_CHECKING:
    from hm_envs.playtest.store import GameStore


@stopping_in_order()
def playtests(
    records: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RECORD]...", help="Records, or zips or folders of them, to import first."),
    ] = None,
    game: Annotated[str | None, typer.Option("--game", metavar="GAME", help="Only this game.")] = None,
    kind: Annotated[str | None, typer.Option("--kind", metavar="KIND", help="Only this kind, as unassisted.")] = None,
    people: Annotated[
        list[str] | None, typer.Option("--person", metavar="NAME", help="Only games in which they sat. Repeatable.")
    ] = None,
    what_if: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Instead, predict those people's wins under this rule. Repeatable."),
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="ID", help="Predict for this game's seats and rules. Default: their usual.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the games instead, with their ids.")] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save the figures as CSV.")] = None,
    notes_csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save every note as CSV.")] = None,
    export: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save each game's record here.")] = None,
    delete: Annotated[str | None, typer.Option(metavar="ID", help="Only delete this game, for good.")] = None,
    forget: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only make the AI forget this person, or 'everyone'.")
    ] = None,
    remembered: Annotated[bool, typer.Option("--remembered", help="Only list whom the AI remembers.")] = False,
    as_json: options.Json = False,
    data: table_options.Data = None,
    agents: table_options.OwnAgents = None,
) -> None:
    """Report on all recorded games."""
    from hm_envs._files import check_output, make_folder, write_file
    from hm_envs._settings import plain_name, unknown
    from hm_envs.playtest.analysis import layout, sheets
    from hm_envs.playtest.analysis.findings import KINDS, chosen
    from hm_envs.playtest.store import GameStore
    from hm_envs.playtest.terminal.console import show
    from hm_envs.reporting.terminal import to_text
    from hm_envs.reporting.wording import counted

    name = None if game is None else named_game(game).name
    kinds = {plain_name(own): own for own in KINDS}
    if kind is not None and (kind := kinds.get(plain_name(given := kind))) is None:
        raise SettingsError(unknown("kind", given, KINDS))
    if what_if and (not people or kind or listing or csv or notes_csv or export):
        raise SettingsError(
            "--what-if needs --person NAME for each person, and takes no --kind, --list or file to save"
        )
    if (like or agents) and not what_if:
        raise SettingsError("--like and --agent go with --what-if")
    if people and export:
        raise SettingsError("--export saves everyone's games: leave out --person")
    people = people or []
    more = records or game or kind or people or listing or csv or notes_csv or export or as_json
    if delete is not None and (more or forget is not None):
        raise SettingsError("--delete only deletes one game: leave out the other options")
    if forget is not None and more:
        raise SettingsError("--forget only makes the AI forget: leave out the other options")
    if remembered and (more or delete is not None or forget is not None):
        raise SettingsError("--remembered only lists whom the AI remembers: leave out the other options")
    if csv and notes_csv and csv.resolve() == notes_csv.resolve():
        raise SettingsError("--csv and --notes-csv need a file each")
    if export:
        make_folder(export)  # first, since the CSV files may go in it
    if csv:
        check_output(csv, "our CSV of playtest figures", sheets.is_groups_csv)
    if notes_csv:
        check_output(notes_csv, "our CSV of playtest notes", sheets.is_notes_csv)
    with GameStore(data, agents or []) as store:
        if remembered:
            known = [f"{own['name']}, from {counted(own['games'], 'game')}" for own in store.known_people()]
            return show("\n".join(known) or "The AI remembers nobody.")
        if forget is not None:
            store.forget(None if plain_name(forget) == "everyone" else forget)
            return show(f"The AI has forgotten {forget}. The games are kept.")
        if delete is not None:
            store.delete(id := store.find_id(delete))
            return show(f"Deleted game {id}.")
        all_imported = _import(store, records or [])
        if what_if:
            _predict(store, name, people, like, what_if, as_json)
            raise typer.Exit(0 if all_imported else 2)
        # Exporting replays every game, so it comes first: what it finds damaged is left out of the rest.
        unsaved = _export(store, export, name) if export else {}
        if csv or notes_csv or not listing:  # it may have to solve
            with waiting():
                report = store.report(name, kind, people)
        # The byte-order mark is what makes Excel read names as UTF-8.
        for path, text in ((csv, sheets.groups_csv), (notes_csv, sheets.notes_csv)):
            if path:
                write_file(path, "\ufeff" + text(report))
                print(f"Saved {path}.", file=sys.stderr)
        games, damaged = store.listing(None) if listing else ([], report["damaged"])
        games = chosen(games, name, kind, people) if listing else []
        if as_json:
            print(json.dumps({"games": games, "damaged": damaged} if listing else report))
        elif not (damaged or (games if listing else report["games"] + report["unfinished"])):
            what, folder = (
                " ".join(filter(None, (kind, name, "games", f"of {' or '.join(people)}" * bool(people)))),
                store.database.path.parent,
            )
            show(f"No {what} are recorded in {folder} yet. Start one with hm-envs play or hm-envs serve.")
        else:
            show(to_text(layout.listing(games) if listing else layout.document(report)))
        for problem in (unsaved | damaged).values():
            _complain(problem)
    if damaged or unsaved or not all_imported:
        raise typer.Exit(2)
    return None


def _predict(
    store: "GameStore", game: str | None, names: list[str], like: str | None, changes: list[str], as_json: bool
) -> None:
    from hm_envs.engine.rules_file import read_changes
    from hm_envs.playtest.analysis import layout, people
    from hm_envs.playtest.analysis.findings import chosen
    from hm_envs.playtest.terminal.console import show
    from hm_envs.reporting.terminal import to_text

    for change in changes:
        if "=" not in change:
            raise SettingsError(f"--what-if takes KEY=VALUE, not {change!r}")
    lineups = people.picked(chosen(store.games(None), game, None, names), names)["lineups"]
    if not (like or lineups):
        raise SettingsError("a prediction needs games that those people played from the deal to the end")
    id = store.find_id(like) if like else lineups[0]["id"]
    with waiting():
        found = store.what_if(names, id, read_changes(change.split("=", 1) for change in changes))
    show(json.dumps(found) if as_json else to_text(layout.what_if_document(found)))


def _complain(problem: object) -> None:
    from hm_envs.reporting.wording import plain

    print(plain(f"error: {problem}"), file=sys.stderr)


def _export(store: "GameStore", folder: Path, name: str | None) -> dict[str, str]:
    """By id, why a game wasn't saved."""
    from hm_envs.records.record_file import save_record
    from hm_envs.reporting.wording import counted

    saved, unsaved = 0, dict[str, str]()
    for id, file, _ in store.export_all(name, unsaved):
        try:
            save_record(store.table(id).history, folder / file)
            saved += 1
        except SettingsError as error:
            unsaved[id] = str(error)
    print(f"Saved {counted(saved, 'record')} in {folder}.", file=sys.stderr)
    return unsaved


def _import(store: "GameStore", paths: list[Path]) -> bool:
    """False if any was refused. A bad record or folder doesn't keep the others out; if all are bad, it exits."""
    from hm_envs.records.archive import Source, sources
    from hm_envs.records.errors import DamagedGameError, RecordError

    results: Counter[str] = Counter()
    files, problems = list[Source](), list[str]()
    for path in paths:
        try:
            files += sources(path)
        except SettingsError as error:
            problems.append(str(error))
    for file in files:
        try:
            with waiting():
                results[store.import_record(file.read())[1]] += 1
        except (RecordError, DamagedGameError) as error:
            problems.append(f"{file.name}: {error}")
        except SettingsError as error:
            problems.append(str(error))
    for problem in problems:
        _complain(problem)
    if results:
        counts = f"{results['added']} added, {results['updated']} updated, {results['known']} known already"
        print(f"Records: {counts}.", file=sys.stderr)
    elif problems:
        raise typer.Exit(2)
    return not problems
