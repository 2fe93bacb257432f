"""Which games exist. A new game is a folder beside this file and a line in `GAMES`."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from hm_envs.errors import RulesError

if TYPE_CHECKING:
    from hm_envs.games.game import Game


class Entry(NamedTuple):
    env_id: str
    class_name: str


GAMES = {
    "mountain": Entry("hm_envs/HealingMountain-v0", "Mountain"),
    "bridge": Entry("hm_envs/BridgeToLanka-v0", "Bridge"),
}


def game_type(name: str) -> "type[Game]":
    """The class of the game with this short name or Gymnasium id."""
    from hm_envs._settings import plain_name, unknown

    for key, entry in GAMES.items():
        if plain_name(str(name)) == key or name == entry.env_id:
            found: type[Game] = getattr(import_module(f"hm_envs.games.{key}.game"), entry.class_name)
            return found
    raise RulesError(unknown("game", name, GAMES))


def make_game(name: str, players: int | None = None, rules: Mapping[str, Any] | None = None) -> "Game":
    """A game under given rules. `rules` holds only the keys that differ from the published ones."""
    return game_type(name)(players, rules)
