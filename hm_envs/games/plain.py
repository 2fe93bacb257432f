"""A user's rulebook as a `Game`."""

import inspect
import re
import secrets
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pydantic

from hm_envs._settings import Settings, Whole, plain_name
from hm_envs.errors import RulesError
from hm_envs.games.core import MOST_ACTIONS, TURN, Array
from hm_envs.games.game import Field, Game, digest_of
from hm_envs.games.plain_kernels import FULL_PROGRESS, IDLE, MOST, PlainKernels
from hm_envs.games.presenter import Presenter
from hm_envs.games.rulebook import Position, Rulebook
from hm_envs.games.state import State, letters

MOST_PLAYERS, _MOST_RULE = 8, 1000


class PlainPresenter(Presenter):
    game: "PlainGame"

    def describe(self, row: Array) -> str:
        kernels = self.game.kernels
        own = kernels.ask(kernels.rulebook.describe, kernels.position(row.tobytes()))
        return f"{str(own).rstrip()}\n{self.headline(row)}" if own else super().describe(row)

    def explain_rules(self) -> str:
        if not (text := self.game.rulebook.__doc__):
            return super().explain_rules()
        values = {"players": self.game.players, **self.game.rules.model_dump()}
        return re.sub(r"\{(\w+)\}", lambda key: str(values.get(key[1], key[0])), inspect.cleandoc(text))


class _Version:
    """Found on first use, since a class that `register_game` decorates is not yet in its module."""

    def __get__(self, _: object, kind: "type[PlainGame]") -> str:
        kind.version = version = _version(kind.rulebook)
        return version


class PlainGame(Game):
    rulebook: ClassVar[type[Rulebook]]
    presenter_type = PlainPresenter
    idle_action, full_progress = IDLE, FULL_PROGRESS
    kernels: PlainKernels

    def __init__(self, players: int | None = None, rules: Mapping[str, Any] | None = None) -> None:
        super().__init__(players, rules)
        self.kernels = kernels = PlainKernels(self.rulebook(self.rules), self.players)
        self.packed_rules = np.empty(0, np.int64)
        self.first_row = np.frombuffer(kernels.first, np.int8).copy()
        turns, *numbers = kernels.highest.items()
        self.deadline = turns[1]
        self.key_sizes = (1, self.deadline, *(most + 1 for _, most in numbers))
        self.fields = (
            Field("players", self.player_counts[-1], self.player_counts[-1]),
            Field("outcome", 2, 2),
            *(Field(name, MOST, most) for name, most in (("turns_left", self.deadline), *numbers)),
        )

    def public_state(self, row: Array) -> dict[str, Any]:
        state = State(self, row)
        return {"outcome": state.outcome, "seat": state.seat, **vars(self.kernels.position(row.tobytes()))}

    def row_from(self, shown: Mapping[str, Any]) -> Array:
        position = Position(**{key: shown[key] for key in ("turn", "phase", *self.kernels.lengths)})
        return np.frombuffer(self.kernels.row(position, "it"), np.int8).copy()

    def finishes(self, rows: Array) -> Array:
        turns: Array = rows[:, TURN].astype(int) + 1
        return turns

    def style_picks(self, style: str, rows: Array) -> Array:
        kernels, picks = self.kernels, self.legal(rows)
        for i in np.flatnonzero(picks & (picks - 1)):
            liked = kernels.ask(kernels.rulebook.style_moves, style, kernels.position(rows[i].tobytes()))
            picks[i] = picks[i] & kernels.bits(liked, "style_moves()") or picks[i]
        return picks

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.rulebook, self.players, self.changed_rules)


def _rebuilt(rulebook: type[Rulebook], players: int, rules: Mapping[str, Any]) -> Game:
    return plain_game(rulebook)(players, rules)


@cache
def plain_game(rulebook: type) -> type[PlainGame]:
    if not (isinstance(rulebook, type) and issubclass(rulebook, Rulebook)):
        raise RulesError(f"a game is a subclass of hm_envs.Rulebook, not {rulebook!r}")
    missing = [key for key in ("name", "moves") if not hasattr(rulebook, key)]
    if missing := missing + [f"{method}()" for method in sorted(rulebook.__abstractmethods__)]:
        raise RulesError(f"{rulebook.__name__} lacks {', '.join(missing)}")
    _check_constants(rulebook)
    keys: dict[str, Any] = {
        key: (Whole, pydantic.Field(value, ge=0, le=_MOST_RULE, validate_default=True))
        for key, value in rulebook.defaults.items()
    }
    counts = tuple(sorted(rulebook.player_counts))
    constants = {
        "rulebook": rulebook,
        "name": rulebook.name,
        "title": rulebook.title or rulebook.name.replace("_", " ").title(),
        "player_counts": counts,
        "default_players": counts[-1],
        "rules_type": pydantic.create_model("Rules", __base__=Settings, **keys),
        "action_names": tuple(rulebook.moves),
        "chance_names": tuple(f"draw {draw}" for draw in rulebook.draws),
        "finish_unit": rulebook.turn_unit,
        "turn_unit": rulebook.turn_unit,
        "styles": dict(rulebook.styles),
        "training_defaults": dict(rulebook.training_defaults),
        "version": _Version(),
    }
    return type(rulebook.__name__, (PlainGame,), constants)


def _check_constants(rulebook: type[Rulebook]) -> None:
    def refuse(problem: str) -> None:
        raise RulesError(f"{rulebook.__name__}: {problem}")

    for key, least, most in (("moves", 1, MOST_ACTIONS), ("draws", 0, MOST)):
        names = getattr(rulebook, key)
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) and letters(name) for name in names):
            refuse(f"{key} should be a list of names, not {names!r}")
        if not least <= len(names) <= most:
            refuse(f"{key} should have from {least} to {most} names, not {len(names)}")
    names = [*rulebook.moves, *(f"draw {draw}" for draw in rulebook.draws)]
    if len(set(map(letters, names))) < len(names):
        refuse("two moves or draws have the same name, but for case and spacing")
    counts = rulebook.player_counts
    if not (isinstance(counts, list | tuple | range) and counts and set(counts) <= set(range(1, MOST_PLAYERS + 1))):
        refuse(f"player_counts should list numbers from 1 to {MOST_PLAYERS}, not {counts!r}")
    for key in (*rulebook.defaults, *rulebook.styles):
        if not key.isidentifier() or key != plain_name(key) or key in ("game", "players", "rules", "format"):
            refuse(f"a rule key or a style is named in small letters and _, and not {key!r}")


def has_home(rulebook: type[Rulebook]) -> bool:
    """Whether its module has it by name. One that a function made may differ from call to call, with one source."""
    return getattr(sys.modules.get(rulebook.__module__), rulebook.__qualname__, None) is rulebook


def _version(rulebook: type[Rulebook]) -> str:
    """Of the whole package that it is in. Where its source is unknown, as in a notebook, nothing saved is reused."""
    with suppress(OSError, TypeError):
        files = {Path(inspect.getfile(kind)) for kind in rulebook.__mro__[:-2]}
        for folder in getattr(sys.modules.get(rulebook.__module__.partition(".")[0]), "__path__", ()):
            files.update(Path(folder).rglob("*.py"))
        if has_home(rulebook):
            return digest_of(*sorted(files), Path(__file__).with_name("plain_kernels.py"))
    return secrets.token_hex(16)
