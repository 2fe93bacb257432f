"""The class that users fill in to add a game of their own, in plain Python."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, ClassVar


class Position(SimpleNamespace):
    """A game at one moment: its `turn` and `phase`, both from 0, and an attribute for each entry of the layout."""

    turn: int
    phase: int


class Rulebook(ABC):
    """The rules of a cooperative game that is won or lost, and in which everyone sees the same position.

    Subclass it, and give the subclass to `register_game` or name it in an entry point. Its docstring is the text of its
    rules, in which `{rounds}` stands for the value of that rule key. The methods may use any Python, but each must give
    the same answer every time: chance belongs in `chances`.

    Attributes:
        name: What commands call the game, in small letters, digits and `_`.
        title: What people call it. By default the name, with capitals.
        player_counts: The numbers of seats that it can have, from 1 to 8. The last is the default.
        moves: The name of every move, at most 63.
        draws: The name of everything that chance can do, at most 127.
        defaults: The rule keys that a designer may change, each with its usual whole number from 0 to 1,000.
        phases: How many phases a turn has. Each is one decision or one draw, and a turn may skip some.
        turn_unit: What the game calls a turn, such as `"round"`.
        styles: Optional rule-of-thumb players, each with a sentence on its habit. See `style_moves`.
        training_defaults: Optional settings in which `hm-envs train` should differ from its usual ones.
        rules: The value of each rule key in this game, as in `self.rules.rounds`.
    """

    name: ClassVar[str]
    title: ClassVar[str] = ""
    player_counts: ClassVar[Sequence[int]] = (1, 2)
    moves: ClassVar[Sequence[str]]
    draws: ClassVar[Sequence[str]] = ()
    defaults: ClassVar[Mapping[str, int]] = {}
    phases: int = 1
    turn_unit: ClassVar[str] = "turn"
    styles: ClassVar[Mapping[str, str]] = {}
    training_defaults: ClassVar[Mapping[str, object]] = {}

    def __init__(self, rules: Any) -> None:
        self.rules = rules

    @abstractmethod
    def turns(self) -> int:
        """How many turns the game has, at most 127. It is lost when `turn` reaches this number without a win."""

    @abstractmethod
    def layout(self) -> Mapping[str, int | Sequence[int]]:
        """Each number of a position, with its highest value, at most 127. A list of them makes a list of numbers.

        Raise `ValueError` here for rule keys that don't fit together.
        """

    def set_up(self, position: Position) -> None:  # noqa: B027
        """Fill in the first position, whose numbers all start at 0."""

    @abstractmethod
    def seat(self, turn: int, phase: int, players: int) -> int | None:
        """Who decides at this moment, from 0, or None if chance does. Nothing else may depend on the player count."""

    @abstractmethod
    def legal_moves(self, position: Position) -> Iterable[str]:
        """The moves that the deciding seat may make: at least one."""

    def chances(self, position: Position) -> Mapping[str, float]:
        """Where chance decides: the probability of each draw."""
        return {}

    @abstractmethod
    def play(self, position: Position, move: str) -> None:
        """Change the position by a legal move or a draw. Unless that ends the game, raise its `phase` or `turn`."""

    @abstractmethod
    def won(self, position: Position) -> bool:
        """Whether the game is won."""

    def lost(self, position: Position) -> bool:
        """Whether the game is lost before its turns run out."""
        return False

    def progress(self, position: Position) -> float:
        """How far the players have got, from 0 to 1. Shaping rewards it, and in a hopeless game AIs play for it."""
        return float(self.won(position))

    def describe(self, position: Position) -> str:
        """The position as text for people. By default its numbers are listed."""
        return ""

    def style_moves(self, style: str, position: Position) -> Iterable[str]:
        """The moves that one of `styles` likes best. It draws from those that are legal, or else from all that are."""
        return ()
