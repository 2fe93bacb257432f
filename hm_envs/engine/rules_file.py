"""Rule variants as people write them: a TOML file, or KEY=VALUE on the command line."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from hm_envs._settings import plain_name, read_toml
from hm_envs.engine.game import Game
from hm_envs.engine.registry import game_type
from hm_envs.errors import RulesError

FORMAT = 1


def read_rules_file(path: Path, game: str) -> dict[str, Any]:
    """`players` and `rules`. The rule keys stand at the top of the file, or under `[rules]`."""
    kind = game_type(game)
    pairs = list(read_toml(path, FORMAT).items())
    pairs = [
        pair
        for key, value in pairs
        for pair in (value.items() if plain_name(key) == "rules" and isinstance(value, dict) else [(key, value)])
    ]
    values = {}
    for key, value in pairs:
        if plain_name(key) in values:
            raise RulesError(f"{path}: {plain_name(key)} is given twice")
        values[plain_name(key)] = value
    if (named := game_type(values.pop("game", game))) is not kind:
        raise RulesError(f"{path} holds rules for {named.name}, not {kind.name}")
    players = values.pop("players", None)
    return {"players": players, "rules": kind.rules_type.plain_keys(values, str(path))}


def game_in(path: Path) -> str | None:
    """The game that a rules file says it is for."""
    named = [value for key, value in read_toml(path, FORMAT).items() if plain_name(key) == "game"]
    return game_type(named[0]).name if named else None


def rules_file_text(game: Game) -> str:
    return tomli_w.dumps({"format": FORMAT, "game": game.name, "rules": game.changed_rules})


def read_changes(pairs: Iterable[Sequence[str]]) -> dict[str, Any]:
    return {plain_name(key): read_value(key, text) for key, text in pairs}


def read_value(key: str, text: str) -> Any:
    """`7`, `teaching`, `0,2,0,4,6` or `[a,b],[c,d]`. The rules' own validation turns the words into numbers."""
    values = read_values(key, text)
    return values[0] if len(values) == 1 else values


def read_values(key: str, text: str) -> list[Any]:
    quoted = re.sub(r"[^\[\],]+", lambda word: _quote(word[0]), text)
    try:
        values: list[Any] = json.loads(f"[{quoted.removesuffix(',')}]")
    except (ValueError, RecursionError):
        raise RulesError(f"{key}: can't read {text[:80]!r}: check its commas and brackets") from None
    if not values:
        raise RulesError(f"{key} has no value")
    return values


def _quote(word: str) -> str:
    return json.dumps(word.strip().strip("'\"")) if word.strip() else ""
