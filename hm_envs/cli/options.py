"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hm_envs.engine import registry
from hm_envs.engine.registry import list_games, make_game
from hm_envs.errors import SettingsError
from hm_envs.reporting.wording import plain

if TYPE_CHECKING:
    from hm_envs.engine.game import Game


def registered(game: str | None) -> str | None:
    """A game that is given as a file is loaded at once, and known by its name from then on."""
    return registry.named_game(game).name if game and registry.is_game_file(game) else game


_GAMES = f"{' or '.join(list_games())}, or a rulebook's FILE.py."
GameName = Annotated[str, typer.Argument(metavar="GAME", help=_GAMES, show_default=False, callback=registered)]
OptionalGame = Annotated[
    str | None, typer.Argument(metavar="GAME", help=f"{_GAMES} A rules file may name it instead.", callback=registered)
]
Players = Annotated[int | None, typer.Option(metavar="N", help="How many seats the table has.")]
RulesFile = Annotated[Path | None, typer.Option("--rules", metavar="FILE", help="A TOML file of changed rules.")]
Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a rule; lists take commas. Repeatable.")
]
Method = Annotated[str, typer.Option(metavar="NAME", help="auto (exact where it can be), exact or sampled.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def show(text: str) -> None:
    """It may hold a rulebook's words, which must not steer the terminal."""
    print(plain(text, lines=True), flush=True)


def named_game(game: str | None, file: Path | None) -> str | None:
    from hm_envs.engine.rules_file import game_in

    return game_in(file) if game is None and file is not None else game


def chosen_rules(game: str, players: int | None, file: Path | None, changes: list[str] | None) -> dict[str, Any]:
    """`players` and `rules`, from the rules file with the flags laid over it."""
    from hm_envs.engine.rules_file import read_changes, read_rules_file

    chosen: dict[str, Any] = {"players": None, "rules": {}} if file is None else read_rules_file(file, game)
    for change in changes or []:
        if "=" not in change:
            raise SettingsError(f"--set takes KEY=VALUE, not {change!r}")
    rules = chosen["rules"] | read_changes(change.split("=", 1) for change in changes or [])
    if "players" in rules:
        raise SettingsError("the player count is not a rule: give it with --players")
    return {"players": chosen["players"] if players is None else players, "rules": rules}


def chosen_game(game: str, players: int | None, file: Path | None, changes: list[str] | None) -> "Game":
    return make_game(game, **chosen_rules(game, players, file, changes))


Advice = Annotated[int | None, typer.Option(metavar="N", help="How often one seat may speak up in a game. Default: 0.")]
Heed = Annotated[
    float | None, typer.Option(metavar="P", help="The chance that a partner takes its advice. Default: 0.7.")
]


def given(**values: object) -> dict[str, Any]:
    """The flags that were typed, so that each default is stated once."""
    return {name: value for name, value in values.items() if value is not None}
