"""A user's rulebook as a class of `Game`, and the version by which its saved figures go."""

import hashlib
import inspect
import re
import secrets
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from hm_envs._settings import plain_name
from hm_envs.engine.core import MOST_ACTIONS, MOST_PLAYERS
from hm_envs.engine.game import Game
from hm_envs.engine.questions import MOST_DRAWS, names_problem
from hm_envs.engine.registry import make_game, our_games
from hm_envs.engine.rule_keys import keys_of
from hm_envs.engine.rulebook import Rulebook
from hm_envs.engine.subclassed import Subclassed, keeps_layout
from hm_envs.errors import RulesError


class _Version:
    """Found on first use, since a class that `register_game` decorates is not yet in its module."""

    def __get__(self, _: object, kind: type[Game]) -> str:
        kind.version = version = _version(kind.rulebook_type)
        return version


def _reduce(game: Game) -> tuple[Any, ...]:
    if game.file:  # another process can't import its module
        return make_game, (f"{game.file}:{game.rulebook_type.__name__}", game.players, game.changed_rules)
    return _rebuilt, (game.rulebook_type, game.players, game.changed_rules)


def _rebuilt(rulebook: type[Rulebook], players: int, rules: Mapping[str, Any]) -> Game:
    return game_class(rulebook)(players, rules)


@cache
def game_class(rulebook: type) -> type[Game]:
    if not (isinstance(rulebook, type) and issubclass(rulebook, Rulebook)):
        raise RulesError(f"a game is a subclass of hm_envs.Rulebook, not {rulebook!r}")
    ours = next((kind for kind in our_games() if issubclass(rulebook, kind.rulebook_type)), None)
    if ours and ours.rulebook_type is rulebook:
        return ours
    missing = [key for key in ("name", "moves") if not hasattr(rulebook, key)]
    if missing := missing + [f"{method}()" for method in sorted(rulebook.__abstractmethods__)]:
        raise RulesError(f"{rulebook.__name__} lacks {', '.join(missing)}")
    if problem := _constants_problem(rulebook):
        raise RulesError(f"{rulebook.__name__}: {problem}")

    name, title = rulebook.name, rulebook.title
    if ours and "name" not in vars(rulebook) and name == ours.name:
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", rulebook.__name__).lower()
    if not title or (ours and title == ours.title):
        title = str(name).replace("_", " ").title()
    members = {"rulebook_type": rulebook, "name": name, "title": title, "version": _Version(), "__reduce__": _reduce}
    plain = type(rulebook.__name__, (Game,), members)
    if ours and keeps_layout(plain(), ours):
        return type(rulebook.__name__, (Subclassed, ours), members | {"base": ours})
    return plain


def _constants_problem(rulebook: type[Rulebook]) -> str | None:
    for key, least, most in (("moves", 1, MOST_ACTIONS), ("draws", 0, MOST_DRAWS)):
        names = getattr(rulebook, key)
        if not hasattr(names, "__get__") and (problem := names_problem(key, names, least, most)):
            return problem
    counts = rulebook.player_counts
    if not (isinstance(counts, list | tuple | range) and counts and set(counts) <= set(range(1, MOST_PLAYERS + 1))):
        return f"player_counts should list numbers from 1 to {MOST_PLAYERS}, not {counts!r}"
    for key in (*keys_of(rulebook), *rulebook.styles):
        if not key.isidentifier() or key != plain_name(key) or key in ("game", "players", "rules", "format"):
            return f"a rule key or a style is named in small letters and _, and not {key!r}"
    return None


def has_home(rulebook: type[Rulebook]) -> bool:
    """Whether its module has it by name. One that a function made may differ from call to call, with one source."""
    return getattr(sys.modules.get(rulebook.__module__), rulebook.__qualname__, None) is rulebook


def digest_of(files: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:32]


def _version(rulebook: type[Rulebook]) -> str:
    """Of the whole package that it is in. Where its source is unknown, as in a notebook, nothing saved is reused."""
    with suppress(OSError, TypeError):
        files = {Path(inspect.getfile(kind)) for kind in rulebook.__mro__[:-2]}
        for folder in getattr(sys.modules.get(rulebook.__module__.partition(".")[0]), "__path__", ()):
            files.update(Path(folder).rglob("*.py"))
        if has_home(rulebook):
            return digest_of(sorted(files))
    return secrets.token_hex(16)
