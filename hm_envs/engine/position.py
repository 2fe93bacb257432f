"""A position as a rulebook sees it. Its piles and tracks are views of one row of numbers, which notes what is read."""

from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NoReturn

Words = tuple[Any, ...] | None  # what each value of a number stands for, if it is a word
_UNREAD: Any = object()


class Position(SimpleNamespace):
    """A game at one moment: its `turn`, from 0, its `phase`, and an attribute for each part of the layout.

    In a game with decks, `dealt` counts the cards that this phase has dealt before the one in hand.
    """

    turn: int
    phase: Any


class Unread:
    """A number that has not been looked at, with what has been added to it since."""

    __slots__ = ("added", "field")

    def __init__(self, field: int, added: int = 0) -> None:
        self.field, self.added = field, added

    def __add__(self, amount: Any) -> "Unread":
        return self.refuse() if type(amount) is Unread else Unread(self.field, self.added + amount)

    def __sub__(self, amount: int) -> "Unread":
        return self + -amount

    def refuse(self, *_: object) -> NoReturn:
        raise TypeError("history may be set or added to, but the rules can't look at it")

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __index__ = __neg__ = refuse

    def __repr__(self) -> str:
        return "?"


class Numbers:
    """The numbers of one row while a method works on them. The fields from `history` on can't be read."""

    __slots__ = ("history", "reads", "row", "values", "words")

    def __init__(self, row: bytes, words: Sequence[Words], history: int, reads: list[int]) -> None:
        self.row, self.words, self.history = row, words, history
        self.reads = reads  # in order
        self.values: dict[int, Any] = {}  # of the fields that were read or written

    def get(self, field: int) -> Any:
        value = self.values.get(field, _UNREAD)
        if value is _UNREAD:
            added = 0
        elif type(value) is Unread:
            added = value.added if value.field == field else value.refuse()
        else:
            return value
        if field >= self.history:
            return Unread(field, added)
        self.reads.append(field)
        words = self.words[field]
        value = self.values[field] = self.row[field] + added if words is None else words[self.row[field] + added]
        return value

    def add(self, field: int, amount: int) -> None:
        value = self.values.get(field, _UNREAD)
        self.values[field] = (Unread(field) if value is _UNREAD else value) + amount

    def __deepcopy__(self, _: object) -> "Numbers":
        twin = Numbers(self.row, self.words, self.history, self.reads)  # reading the copy is reading the row
        twin.values = dict(self.values)
        return twin


class Pile(Mapping[str, int]):
    """A count of each kind of card or piece, as in `position.hand["dash"]`. A kind that has run out counts 0."""

    __slots__ = ("_fields", "_numbers")

    def __init__(self, numbers: Numbers, fields: Mapping[str, int]) -> None:
        self._numbers, self._fields = numbers, fields

    def __getitem__(self, kind: str) -> int:
        return self._numbers.get(self._fields[kind])  # type: ignore[no-any-return]

    def __setitem__(self, kind: str, count: int) -> None:
        self._numbers.values[self._fields[kind]] = count

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return repr(dict(self))

    def total(self) -> int:
        """How many it holds, of all kinds."""
        return sum(map(self._numbers.get, self._fields.values()))

    def is_empty(self) -> bool:
        return not any(map(self._numbers.get, self._fields.values()))

    def add(self, kind: str, count: int = 1) -> None:
        self._numbers.add(self._fields[kind], count)

    def remove(self, kind: str, count: int = 1) -> None:
        self._numbers.add(self._fields[kind], -count)

    def move(self, kind: str, to: "Pile", count: int = 1) -> None:
        """Take some from this pile, and add them to another."""
        self.remove(kind, count)
        to.add(kind, count)


class Track(Sequence[Any]):
    """A row of numbers or words that is read and set one place at a time: a forecast, or a list in the history."""

    __slots__ = ("_fields", "_numbers")

    def __init__(self, numbers: Numbers, fields: range) -> None:
        self._numbers, self._fields = numbers, fields

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return list(map(self._numbers.get, self._fields[place]))
        return self._numbers.get(self._fields[place])

    def __setitem__(self, place: int, value: Any) -> None:
        self._numbers.values[self._fields[place]] = value

    def __len__(self) -> int:
        return len(self._fields)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Track) and self[:] == other[:]

    def __repr__(self) -> str:
        return repr(self[:])


def is_view(value: object, numbers: Numbers, fields: object) -> bool:
    """Whether it is the pile or track that shows these very fields."""
    return isinstance(value, Pile | Track) and value._numbers is numbers and value._fields is fields
