"""A user's own game goes with its jobs, since a worker knows nothing of the call that registered it.

Its rulebook may read anything, such as a file of cards. So a saved result keeps the questions that the job asked, and
is used again only if the rulebook still gives the same answers.
"""

import base64
import hashlib
import sys
import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

import cloudpickle

from hm_envs.engine.game import Game
from hm_envs.engine.outside import game_class, has_home
from hm_envs.engine.registry import register_game
from hm_envs.engine.rulebook import rule_names
from hm_envs.errors import RulesError

_MOST_BYTES = 8 << 20  # of the questions that are kept for one set of rules


class OutsideGame(TypedDict):
    name: str
    rulebook: str  # pickled: by name if the worker can import it, and whole if it is from a file or a notebook
    rules: list[str]  # its methods that are rules, in the order written
    imported: bool
    version: str


class Asked(TypedDict):
    """What a job asked under one set of rules."""

    players: int
    rules: Mapping[str, Any]
    constants: str
    log: str
    whole: bool


@cache
def outside_game(kind: type[Game]) -> OutsideGame | None:
    """None for our own games."""
    if kind.is_ours:
        return None
    book = kind.rulebook_type
    if kind.file:  # no worker can import it, or the files beside it that it imports
        for module in list(sys.modules.values()):
            if (
                Path(getattr(module, "__dict__", {}).get("__file__") or "/").parent == kind.file.parent
                and module.__name__ != "__main__"
            ):
                cloudpickle.register_pickle_by_value(module)
    try:
        pickled = cloudpickle.dumps(book)
    except Exception as error:  # it may hold any object
        raise RulesError(f"{kind.name} can't be sent to a job ({error}): move it into a module of its own") from error
    imported = has_home(book) and book.__module__ != "__main__" and not kind.file
    return {
        "name": kind.name,
        "rulebook": base64.b64encode(pickled).decode(),
        "rules": list(rule_names(book)),
        "imported": imported,
        "version": kind.version,
    }


def adopt(sent: OutsideGame) -> type[Game]:
    """In a job's process. The pickle comes only from the program that asked for the job, and is never stored."""
    book = cloudpickle.loads(base64.b64decode(sent["rulebook"]))
    # Pickling sorts a class's members by name, and the questions that a result keeps are numbered by their order.
    for method in sent["rules"]:
        for owner in (each for each in book.__mro__ if method in vars(each)):
            member = vars(owner)[method]
            delattr(owner, method)
            setattr(owner, method, member)
    kind = game_class(register_game(book))
    if sent["imported"] and kind.version != sent["version"]:
        raise RulesError(f"the worker has another version of {kind.name}: install the same everywhere, and start again")
    kind.version, kind.made = sent["version"], []
    return kind


def asked_of(kind: type[Game]) -> list[Asked]:
    """By all the games that have been made since it was adopted."""
    found: list[Asked] = []
    for game in kind.made or ():
        log, whole = game.tables.log(_MOST_BYTES)
        packed = base64.b64encode(zlib.compress(log)).decode()
        found.append(
            Asked(players=game.players, rules=game.changed_rules, constants=_constants(game), log=packed, whole=whole)
        )
    return found


def answers_hold(kind: type[Game], asked: list[Asked]) -> bool:
    for own in asked:
        try:
            game = kind(own["players"], own["rules"])
        except RulesError:
            return False
        if _constants(game) != own["constants"] or not game.tables.agrees(
            zlib.decompress(base64.b64decode(own["log"]))
        ):
            return False
    return True


def _constants(game: Game) -> str:
    return hashlib.sha256(repr((game.rules, game.tables.questions.constants)).encode()).hexdigest()
