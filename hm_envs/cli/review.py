"""`hm-envs review`."""

import json
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from hm_envs.cli import options, paying, table_options
from hm_envs.cli.play import sit, waiting
from hm_envs.cli.stopping import stopping_in_order
from hm_envs.errors import SettingsError


@stopping_in_order()
def review(
    record: Annotated[str, typer.Argument(metavar="RECORD", help="A record's file, a stored game's id, or 'last'.")],
    move: Annotated[int | None, typer.Option(metavar="N", help="Show the position in which move N was made.")] = None,
    step: Annotated[bool, typer.Option("--step", help="Walk through the positions.")] = False,
    play_on: Annotated[bool, typer.Option("--play-on", help="Play the move of --move yourself, and go on.")] = False,
    seats: table_options.Seats = None,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Only save the game's record.")] = None,
    as_json: options.Json = False,
    agents: table_options.OwnAgents = None,
    yes: paying.Yes = False,
    data: table_options.Data = None,
) -> None:
    """Show what decided one recorded game."""
    if play_on and move is None:
        raise SettingsError("--play-on needs --move N, the move to play again")
    if seats is not None and not (play_on or step):
        raise SettingsError("--seats says who plays on: give it with --play-on or --step")
    if export and (step or move is not None):
        raise SettingsError("--export only saves the record: leave out --move and --step")
    if as_json and (step or move is not None or export):
        raise SettingsError("--json prints the whole review: leave out --move, --step and --export")
    from hm_envs.playtest.analysis.review import review as review_of
    from hm_envs.playtest.store import GameStore
    from hm_envs.playtest.terminal import review_text
    from hm_envs.playtest.terminal.typed import read_seats
    from hm_envs.records.record_file import read_record_file, save_record

    with ExitStack() as stack:
        table = store = None
        if re.fullmatch(r"(?i)[0-9a-f]{1,16}|last", record) and not Path(record).is_file():
            store = stack.enter_context(GameStore(data, agents or ()))
            table = store.find(record)
        history = read_record_file(Path(record)) if table is None else table.history
        if export:
            save_record(history, export)
            return options.show(f"Saved {export}.")
        with waiting():
            found = review_of(history) if table is None else table.review()
        if as_json:
            return print(json.dumps(found))
        place, chosen = 0 if move is None else review_text.frame_before(found, move), None
        if play_on:
            chosen = review_text.play_on(found, place, take_seat=True)
        elif step:
            try:
                chosen = review_text.step_through(found, history, place)
            except EOFError:
                print()
        elif move is None:
            review_text.show_review(found)
            print("--step walks through the positions, and --move N --play-on tries a move again.")
        else:
            review_text.show_position(found, history, place)
        if chosen:
            store = store or stack.enter_context(GameStore(data, agents or ()))
            paying.confirm_offers(store.catalog, yes)
            seated = None if seats is None else read_seats(seats, store.catalog.labels(history.game))
            sit(store, store.play_on_from(history, chosen.steps, seated, chosen.take_seat), data, agents)
    return None
