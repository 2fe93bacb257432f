"""`hm-envs play`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hm_envs._shell import command_line
from hm_envs.cli import options, paying, table_options
from hm_envs.cli.stopping import stopping_in_order
from hm_envs.engine.registry import game_type, list_games, make_game
from hm_envs.errors import SettingsError

if TYPE_CHECKING:
    from hm_envs.playtest.store import GameStore
    from hm_envs.playtest.table import Table


@stopping_in_order()
def play(
    game: options.OptionalGame = None,
    seats: table_options.Seats = None,
    printed: Annotated[bool, typer.Option("--printed", help="Play beside the printed game, typing each draw.")] = False,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="Which deal. Default: any.")] = None,
    hints: Annotated[bool, typer.Option("--hints", help="Allow hints.")] = False,
    advice: Annotated[
        int | None,
        typer.Option(min=0, max=25, metavar="N", help="How often each AI may object to a move. Default: never."),
    ] = None,
    memory: Annotated[
        bool | None,
        typer.Option("--memory/--no-memory", help="Whether adaptive knows people from their earlier games."),
    ] = None,
    resume: Annotated[str | None, typer.Option(metavar="ID", help="Go on with a stored game, or with 'last'.")] = None,
    again: Annotated[
        str | None, typer.Option(metavar="ID", help="A stored game's seats and deal again, with any --set.")
    ] = None,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    agents: table_options.OwnAgents = None,
    yes: paying.Yes = False,
    data: table_options.Data = None,
) -> None:
    """Play in the terminal. AIs take the other seats, and every game is recorded."""
    game, stored = options.named_game(game, rules), again if resume is None else resume
    if game is None and stored is None:
        raise SettingsError(f"say which game to play ({' or '.join(list_games())}), or go on with one: --resume last")
    if resume is not None and (
        seats or again or rules or changes or printed or {players, seed, advice, memory} != {None}
    ):
        raise SettingsError("--resume goes on with a game as it was set up: for other rules or seats, use --again")
    if again is not None and (printed or (players, seed) != (None, None)):
        raise SettingsError("--again keeps the deal and the way of sitting: it takes --set, --rules and --seats")
    from hm_envs.playtest.store import GameStore, SeatChoice
    from hm_envs.playtest.terminal.console import say
    from hm_envs.playtest.terminal.printed import count_decks
    from hm_envs.playtest.terminal.typed import read_seats

    with waiting():
        store = GameStore(data, agents or ())
    with store:
        paying.confirm_offers(store.catalog, yes)
        old = None if stored is None else store.find(stored) if resume is None else store.resume(resume)
        name = str(game) if old is None else old.game.name
        if game is not None and game_type(game) is not game_type(name):
            raise SettingsError(f"game {stored} is of {name}, not {game}")
        chosen = options.chosen_rules(name, players, rules, changes)
        seated = None if seats is None else read_seats(seats, store.catalog.labels(make_game(name)))
        if old is None:
            new = make_game(name, chosen["players"] if players or seated is None else len(seated), chosen["rules"])
            if seated is None and agents:
                seated = [SeatChoice(), *[SeatChoice(agent=agents[0].partition("=")[0].strip())] * (new.players - 1)]
            store.seats_for(new, seated)  # before anyone counts cards for a table that can't be seated
            try:
                new = count_decks(new) if printed else new
            except EOFError:
                return
            table = store.start(
                new, seated, "printed" if printed else "screen", seed, advice=advice or 0, memory=memory is not False
            )
        elif resume is None:
            table = store.again(old.id, chosen["rules"], seats=seated, advice=advice, memory=memory)
        else:
            table = old
        if advice and not table.history.setup.advice:
            say("No AI here ever objects, so --advice does nothing. Those that do are teammate, adaptive and search.")
        if hints and not table.over:
            table.allow_hints(True)
        sit(store, table, data, agents)


@contextmanager
def waiting() -> Iterator[None]:
    """Show the progress of any solve inside."""
    from hm_envs.reporting.progress import reporting
    from hm_envs.reporting.progress_bar import progress_bar

    with progress_bar() as show, reporting(show):
        yield


def sit(store: "GameStore", table: "Table", data: Path | None, agents: list[str] | None) -> None:
    """Play until people leave, and however they do, say how to come back."""
    from hm_envs.playtest.terminal.console import show
    from hm_envs.playtest.terminal.prompt_loop import PromptLoop
    from hm_envs.playtest.terminal.screen import short_id

    loop = PromptLoop(store, table, waiting)
    try:
        loop.run()
    except EOFError:
        show()
    except KeyboardInterrupt:
        show()
        raise typer.Exit(130) from None
    finally:
        id, folder = short_id(loop.table.id), [] if data is None else ["--data", str(data)]
        if loop.deleted:
            show(f"Game {id} was deleted, so nothing more can be played or saved.")
        elif loop.table.over:
            show(f"Saved. To look back:  {command_line('hm-envs', 'review', id, *folder)}")
            show(f"For all your games:   {command_line('hm-envs', 'playtests', *folder)}")
        else:
            own = [word for agent in agents or () for word in ("--agent", agent)]
            show(f"Saved. To go on:  {command_line('hm-envs', 'play', '--resume', id, *folder, *own)}")
