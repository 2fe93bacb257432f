"""Which games exist: our two, those of installed packages, and those that a program registers or names as files."""

import os
import re
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import gymnasium

from hm_envs.errors import RulesError, UnknownGameError

if TYPE_CHECKING:
    from hm_envs.engine.game import Game

GROUP = "hm_envs.games"
Definition = TypeVar("Definition", bound=type)


class _Entry(NamedTuple):
    env_id: str
    source: "str | type[Game]"  # MODULE:NAME is loaded on first use, since its module imports this one


_FILE = re.compile(r"(.+\.py)(?::(\w+))?", re.IGNORECASE)
_games: dict[str, _Entry] = {}
_OURS = {"mountain": "HealingMountain", "bridge": "BridgeToLanka"}


def list_games() -> list[str]:
    """The names of all games: ours, then those that are installed or registered."""
    return list(_games)


def register_game(rulebook: Definition) -> Definition:
    """Add the game that a subclass of `Rulebook` describes, and return the class, so that this can decorate it.

    A game named `river_ford` gets the Gymnasium id `hm_envs/RiverFord-v0`. Registering a name again replaces the game.
    """
    from hm_envs.engine.outside import game_class

    kind = game_class(rulebook)
    check_name(kind.name)
    _add(kind.name, kind)
    return rulebook


def our_games() -> "list[type[Game]]":
    return [game_type(name) for name in _OURS]


def is_game_file(text: object) -> bool:
    return isinstance(text, str | os.PathLike) and bool(_FILE.fullmatch(str(text)))


def named_game(text: "str | os.PathLike[str]") -> "type[Game]":
    """The class of a game that the user gave: by its name, or as `FILE.py` or `FILE.py:Class`, which runs that file."""
    if not (parts := _FILE.fullmatch(str(text))):
        return game_type(str(text))
    from hm_envs.engine.game_files import rulebook_in
    from hm_envs.engine.outside import game_class

    path = Path(parts[1]).expanduser()
    kind = game_class(register_game(rulebook_in(path, parts[2])))
    kind.file = path.resolve()
    return kind


def game_type(name: str) -> "type[Game]":
    """The class of the game with this short name or Gymnasium id. It runs no file, so anyone may give the name."""
    from hm_envs._settings import plain_name, unknown

    for key, entry in _games.items():
        if plain_name(str(name)) == key or name == entry.env_id:
            if not isinstance(kind := entry.source, type):
                _games[key] = entry._replace(source=(kind := _load(key, kind)))
            return kind
    hint, command = unknown("game", name, _games), "start the command with `hm-envs --game-file FILE.py`"
    if is_game_file(name):
        hint = f"{str(name)[:200]} is code, which is run only if you name it: {command}, and give its game's name here"
    elif "did you mean" not in hint:
        hint += f". For a game in a file, {command}"
    raise UnknownGameError(hint)


def gymnasium_id(name: str) -> str:
    return _games[game_type(name).name].env_id


def make_game(
    name: "str | os.PathLike[str] | Game", players: int | None = None, rules: Mapping[str, object] | None = None
) -> "Game":
    """A game under given rules. `rules` holds only the keys that differ from the published ones.

    `name` may also be a rulebook's file, as `FILE.py` or `FILE.py:Class`. That file is run, and its game registered.
    """
    from hm_envs.engine.game import Game

    return name.variant(players, rules) if isinstance(name, Game) else named_game(name)(players, rules)


def _load(name: str, source: str) -> "type[Game]":
    if name in _OURS:
        return resolve_name(source)  # type: ignore[no-any-return]
    from hm_envs.engine.outside import game_class

    try:
        kind = game_class(resolve_name(source))
    except Exception as error:  # it is another package's code
        raise RulesError(f"the game {name} can't be loaded from {source}: {error}") from error
    if kind.name != name:
        raise RulesError(f"the entry point {name} should be named {kind.name}, as its game is")
    return kind


def check_name(name: str) -> None:
    if name in _OURS:
        raise RulesError(f"the name {name} is taken by one of hm-envs' own games")
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or len(name) > 40:
        raise RulesError(f"a game's name is up to 40 small letters, digits and _, such as river_ford, not {name!r}")


def _add(name: str, source: "str | type[Game]") -> None:
    id = f"hm_envs/{_OURS.get(name) or name.title().replace('_', '')}-v0"
    if name not in _games:
        if id in gymnasium.registry:
            raise RulesError(f"the Gymnasium id {id} is taken: give {name} another name")
        # The environment checks the order of calls itself, since each wrapper would add a fifth to the cost of a step.
        gymnasium.register(
            id,
            entry_point="hm_envs.envs.single:GameEnv",
            vector_entry_point="hm_envs.envs.batch:BatchEnv",
            kwargs={"game": name},
            order_enforce=False,
            disable_env_checker=True,
        )
    _games[name] = _Entry(id, source)


def _any_installed() -> bool:
    """Asking `importlib.metadata` adds a seventh to the start of every command, and most people have no other game."""
    for folder in sys.path:
        with suppress(OSError):
            for about in Path(folder).glob("*-info"):
                with suppress(OSError):
                    if GROUP.encode() in (about / "entry_points.txt").read_bytes():
                        return True
    return False


def _discover() -> None:
    for name in _OURS:
        _add(name, f"hm_envs.games.{name}.game:{name.title()}")
    if not _any_installed():
        return
    from importlib.metadata import entry_points

    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            check_name(point.name)
            _add(point.name, point.value)
        except RulesError as error:
            warnings.warn(f"the game at {point.value} is left out: {error}", stacklevel=2)


_discover()
