"""A user's own game goes with its jobs, since a worker knows nothing of the call that registered it."""

import base64
from functools import cache
from typing import TypedDict

import cloudpickle

from hm_envs.errors import RulesError
from hm_envs.games import register_game
from hm_envs.games.game import Game
from hm_envs.games.plain import PlainGame, has_home, plain_game


class OutsideGame(TypedDict):
    rulebook: str  # pickled: by name if the worker can import it, and whole if it is from a script or a notebook
    imported: bool
    version: str


@cache
def outside_game(kind: type[Game]) -> OutsideGame | None:
    """None for our own games."""
    if not issubclass(kind, PlainGame):
        return None
    try:
        pickled = cloudpickle.dumps(kind.rulebook)
    except Exception as error:  # it may hold any object
        raise RulesError(f"{kind.name} can't be sent to a job ({error}): move it into a module of its own") from error
    imported = has_home(kind.rulebook) and kind.rulebook.__module__ != "__main__"
    return {"rulebook": base64.b64encode(pickled).decode(), "imported": imported, "version": kind.version}


def adopt(sent: OutsideGame) -> None:
    """In a job's process. The pickle comes only from the program that asked for the job, and is never stored."""
    kind = plain_game(register_game(cloudpickle.loads(base64.b64decode(sent["rulebook"]))))
    if sent["imported"] and kind.version != sent["version"]:
        raise RulesError(f"the worker has another version of {kind.name}: install the same everywhere, and start again")
    kind.version = sent["version"]
