"""One position as an object, for people who write search or tools."""

import json
import reprlib
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from hm_envs._files import TEXT_LIMIT
from hm_envs._settings import check_format, unknown
from hm_envs.engine.core import NOBODY, OUTCOME, OUTCOMES, PLAYING, SEAT, Array
from hm_envs.engine.questions import letters
from hm_envs.engine.registry import game_type
from hm_envs.errors import IllegalMoveError, PositionError, UnknownMoveError

if TYPE_CHECKING:
    from hm_envs.engine.game import Game

FORMAT = 1


class State:
    """A position: a decision, a chance state or a finished game. Get one from a `Game`, or from `State.from_json`."""

    __slots__ = ("_rows", "game")

    def __init__(self, game: "Game", row: Array) -> None:
        self.game = game
        self._rows = np.array(row, np.int8, ndmin=2)

    @property
    def row(self) -> Array:
        """For the package itself: the position as the kernels read it."""
        return self._rows[0]  # type: ignore[no-any-return]

    @property
    def outcome(self) -> str | None:
        """`"won"`, `"lost"`, or None while play goes on."""
        return OUTCOMES[int(self._rows[0, OUTCOME])]

    @property
    def seat(self) -> int | None:
        """Who decides now. None at a chance state and at the end."""
        seat = int(self.game.status(self._rows)[SEAT, 0])
        return None if seat == NOBODY else seat

    @property
    def is_chance(self) -> bool:
        return self.outcome is None and self.seat is None

    def legal_moves(self) -> list[str]:
        if self.seat is None:
            return []
        bits = int(self.game.legal(self._rows)[0])
        return [name for action, name in enumerate(self.game.action_names) if bits >> action & 1]

    def chance_outcomes(self) -> dict[str, float]:
        """What chance may do now, with its probability. Empty unless `is_chance`."""
        if not self.is_chance:
            return {}
        chances = self.game.chance(self._rows)[0].tolist()
        return {name: chance for name, chance in zip(self.game.chance_names, chances, strict=True) if chance}

    def apply(self, move: str | int) -> None:
        """Play a move, by name or action number, or a chance outcome by name. An illegal one changes nothing."""
        number = self._read(move)
        self._check(number)
        actions = len(self.game.action_names)
        self.game.apply(self._rows, np.array([number if number < actions else number - actions]))

    def name_of(self, move: str | int) -> str:
        """The game's own spelling of a move or a chance outcome, given as `apply` takes it."""
        return (self.game.action_names + self.game.chance_names)[self._read(move)]

    def _read(self, move: str | int) -> int:
        """The move's place among the actions followed by the chance outcomes."""
        game = self.game
        if isinstance(move, str):
            number = _numbers(game.action_names + game.chance_names).get(letters(move))
            if number is None:
                offered = game.chance_names if self.is_chance else game.action_names
                raise UnknownMoveError(unknown("move", move.strip().lower(), offered))
            return number
        if isinstance(move, int | np.integer) and 0 <= move < len(game.action_names):
            return int(move)
        raise UnknownMoveError(f"a move is a name or a number from 0 to {len(game.action_names) - 1}, not {move!r}")

    def _check(self, number: int) -> None:
        game, row = self.game, self._rows[0]
        if row[OUTCOME] != PLAYING:
            raise IllegalMoveError(f"the game is over: it was {self.outcome}", "game over")
        name = (game.action_names + game.chance_names)[number]
        if self.seat is None:
            possible = self.chance_outcomes()
            if name not in possible:
                listed = ", ".join(list(possible)[:3]) + (", ..." if len(possible) > 3 else "")
                raise IllegalMoveError(f"{name!r} can't happen now: chance comes next, with one of {listed}", "chance")
        elif number >= len(game.action_names):
            raise IllegalMoveError(f"{name!r} can't happen now: a player decides next", "chance")
        elif not int(game.legal(self._rows)[0]) >> number & 1:
            rule, message = game.presenter.refusal(row, number)
            raise IllegalMoveError(message, rule)

    def copy(self) -> "State":
        return State(self.game, self._rows[0])

    __copy__ = copy

    def observation(self) -> Array:
        return self.game.observe(self._rows)[0]  # type: ignore[no-any-return]

    def action_mask(self) -> Array:
        """The environment's mask here: Pause or Pass alone at the end, and empty at a chance state."""
        return self.game.masks(self._rows)[0]  # type: ignore[no-any-return]

    def public_state(self) -> dict[str, Any]:
        return self.game.public_state(self._rows[0])

    def picture(self) -> Array:
        """The table as an RGB image."""
        return self.game.presenter.picture(self._rows[0])

    def to_json(self) -> str:
        """The position with its game, players and rules."""
        game = self.game
        about = {"format": FORMAT, "game": game.name, "players": game.players, "rules": game.changed_rules}
        return json.dumps({**about, "table": self.public_state()})

    @staticmethod
    def from_json(text: str | bytes) -> "State":
        if len(text) > TEXT_LIMIT:
            raise PositionError(f"a position is at most {TEXT_LIMIT >> 20} MiB of JSON")
        try:
            data = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
        except (ValueError, RecursionError) as error:
            raise PositionError(f"the position is not valid JSON: {error}") from None
        keys = ("format", "game", "players", "rules", "table")
        if not isinstance(data, dict) or "format" not in data:
            raise PositionError(f"a position is an object with the keys {', '.join(keys)}")
        check_format(data["format"], FORMAT, "the position", PositionError)
        if missing := [key for key in keys if key not in data]:
            raise PositionError(f"the position lacks {missing[0]!r}")
        return game_type(data["game"])(data["players"], data["rules"]).state_from(data["table"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self.game == other.game and self._rows.tobytes() == other._rows.tobytes()

    def __str__(self) -> str:
        return self.game.presenter.describe(self._rows[0])

    def __repr__(self) -> str:
        return f"<State of {self.game.title}: {self.public_state()}>"

    def _repr_png_(self) -> bytes | None:
        """Notebooks show the board."""
        from PIL import Image

        return Image.fromarray(self.picture())._repr_png_() if self.game.presenter.draws_pictures else None


@lru_cache(maxsize=32)
def _numbers(names: tuple[str, ...]) -> dict[str, int]:
    return {letters(name): number for number, name in enumerate(names)}


def read_position(game: "Game", table: Mapping[str, Any]) -> State:
    if not isinstance(table, Mapping):
        raise PositionError(f"a table is an object like public_state()'s, not {reprlib.repr(table)}")
    try:
        row = game.row_from(table)
    except KeyError as error:
        raise PositionError(f"the table lacks {error}") from None
    except ValueError as error:
        raise PositionError(f"not a position of {game.title}: {error}") from None
    # Whatever follows from the rest, such as the seat, must agree with it.
    shown = game.public_state(row)
    for key, value in table.items():
        if key not in shown:
            raise PositionError(unknown("table key", key, shown))
        if value != shown[key]:
            raise PositionError(f"{key} is {reprlib.repr(value)}, but the rest of the table makes it {shown[key]!r}")
    return State(game, row)


def completed(start: str, kind: str, names: tuple[str, ...]) -> str:
    """The one name that begins with what a person typed."""
    matches = [name for name in names if name.lower() == start] or [n for n in names if n.lower().startswith(start)]
    if len(matches) != 1:
        raise UnknownMoveError(unknown(kind, start, names))
    return matches[0]


def whole(value: Any, key: str, most: int, least: int = 0) -> int:
    """A count from a table that a user brought."""
    if type(value) is not int or not least <= value <= most:
        allowed = most if least == most else f"a whole number from {least} to {most}"
        raise ValueError(f"{key} should be {allowed}, not {reprlib.repr(value)}")
    return value


def one_of(value: Any, key: str, names: tuple[Any, ...]) -> int:
    if value not in names:
        raise ValueError(f"{key} should be one of {json.dumps(names)}, not {reprlib.repr(value)}")
    return names.index(value)


def counts(table: Mapping[str, Any], key: str, most: Mapping[str, int]) -> dict[str, int]:
    """A pile's count of each kind, in the order of `most`."""
    pile = table[key]
    if not isinstance(pile, Mapping) or set(pile) != set(most):
        raise ValueError(f"{key} should give a count for each of {', '.join(most)}")
    return {kind: whole(pile[kind], f"{key}.{kind}", limit) for kind, limit in most.items()}
