"""The class in which every game's rules are written, in plain Python."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NoReturn, TypeVar

from hm_envs.engine.position import Pile, Position

Method = TypeVar("Method", bound=Callable[..., str | None])


def rule(name: str) -> Callable[[Method], Method]:
    """A decorator for a method `(self, position, move)` that returns why it refuses the move, or None to allow it.

    A move is legal if no rule refuses it. Each rule is asked about every move at every decision, whatever the other
    rules say. `name` is what a playtest report calls the rule when it counts illegal attempts.
    """

    def mark(method: Method) -> Method:
        method.rule_name = name  # type: ignore[attr-defined]
        return method

    return mark


@cache
def rule_names(rulebook: type) -> dict[str, str]:
    """The name of each of its rules, by method, in the order written. A method that overrides a rule is a rule."""
    members = (member for kind in reversed(rulebook.__mro__) for member in vars(kind).items())
    return {method: value.rule_name for method, value in members if callable(value) and hasattr(value, "rule_name")}


class _Undeclared:
    def __get__(self, *_: object) -> NoReturn:
        raise AttributeError("set rules_depend_on_players = True in the class before reading self.players")


class Rulebook(ABC):
    """The rules of a cooperative game that is won or lost, and in which everyone sees the same position.

    Subclass it in a file, and give that file wherever a game is asked for. Its docstring is the text of its rules, in
    which `{rounds}` stands for the value of that rule key. The methods may use any Python, but each must give the same
    answer every time: chance belongs in `chances`.

    Attributes:
        name: What commands call the game, in small letters, digits and `_`.
        title: What people call it. By default the name, with capitals.
        player_counts: The numbers of seats that it can have, from 1 to 8. The last is the default.
        moves: The name of every move, at most 63. It may be a property, if the rule keys add moves.
        draws: The name of everything that chance can do, besides dealing a card from a `Deck`.
        defaults: The rule keys that a designer may change, each with its usual value or a `Key`. A subclass's are added
            to those that it inherits.
        phases: How many phases a turn has, or their names in order. Each is one decision or one draw, and a turn may
            skip some.
        turn_unit: What the game calls a turn, such as `"round"`.
        rules_depend_on_players: Whether the methods may read `self.players`. Each player count is then solved apart.
        styles: Optional rule-of-thumb players, each with a sentence on its habit. See `style_moves`.
        training_defaults: Optional settings in which `hm-envs train` should differ from its usual ones.
        rules: The value of each rule key in this game, as in `self.rules.rounds`.
    """

    name: ClassVar[str]
    title: ClassVar[str] = ""
    player_counts: ClassVar[Sequence[int]] = (1, 2)
    moves: Sequence[str]
    draws: Sequence[str] = ()
    defaults: ClassVar[Mapping[str, Any]] = {}
    phases: int | Sequence[str] = 1
    turn_unit: ClassVar[str] = "turn"
    rules_depend_on_players: ClassVar[bool] = False
    players: int = _Undeclared()  # type: ignore[assignment]
    styles: ClassVar[Mapping[str, str]] = {}
    training_defaults: ClassVar[Mapping[str, object]] = {}

    def __init__(self, rules: Any) -> None:
        self.rules = rules

    @abstractmethod
    def turns(self) -> int:
        """How many turns the game has, at most 127. It is lost when `turn` reaches this number without a win."""

    @abstractmethod
    def layout(self) -> Mapping[str, Any]:
        """The parts of a position, by name.

        A number is given by its highest value, at most 127, and a word by a `Choice`. A list of those makes a list, and
        a dict of highest values makes a `Pile`. See also `Deck`, `Forecast` and `History`. Raise `ValueError` here for
        rule keys that don't fit together.
        """

    def set_up(self, position: Position) -> None:  # noqa: B027
        """Fill in the first position. Its numbers start at 0, its words at their first choice, and its decks full."""

    @abstractmethod
    def seat(self, turn: int, phase: Any, players: int) -> int | None:
        """Who decides at this moment, from 0, or None if chance does."""

    def legal_moves(self, position: Position) -> Iterable[str]:
        """The moves that the deciding seat may make: at least one. By default, those that no `rule` refuses."""
        rules = [getattr(self, method) for method in rule_names(type(self))]
        return [move for move in self.moves if not any(refuses(position, move) for refuses in rules)]

    def chances(self, position: Position) -> Mapping[str, float] | Sequence[str] | Pile:
        """Where chance decides: each draw's probability, a list of equally likely draws, or the deck to deal from."""
        return {}

    @abstractmethod
    def play(self, position: Position, move: str) -> None:
        """Change the position by a legal move or a draw. Unless that ends the game, raise its `phase` or `turn`.

        A card has already left its deck. After one, the phase may stay as it is, so that another card is dealt.
        """

    def after_each_step(self, position: Position) -> None:  # noqa: B027
        """Do what follows every move and draw alike, such as moving on to the next phase or closing a round."""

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

    def describe_move(self, position: Position, move: str) -> str:
        """A short phrase on what a legal move does here. By default the numbers that it changes are listed."""
        return ""

    def style_moves(self, style: str, position: Position) -> Iterable[str]:
        """The moves that one of `styles` likes best. It draws from those that are legal, or else from all that are."""
        return ()


def overrides(rulebook: type, base: type, *methods: str) -> bool:
    """Whether a subclass has its own version of any of these methods."""
    return any(getattr(rulebook, method) is not getattr(base, method) for method in methods)
