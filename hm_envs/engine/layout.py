"""Where each part of a position lies in a row of small numbers, and the way between the two."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

from hm_envs._settings import unknown
from hm_envs.engine.position import Numbers, Pile, Position, Track, Unread, Words, is_view

MOST = 127  # of any number in a row
MOST_NUMBERS = 4096
_ROW_STEP = 32  # bytes; the kernels change a row that many at a time


class Choice:
    """A part of a layout that is one of some words, as in `Choice("coast", "pass")`. `None` may be one of them."""

    def __init__(self, *words: str | None) -> None:
        self.words = words


class Deck(dict[str, int]):
    """A face-down pile in a layout, with its count of each card. It starts full, and `chances` deals from it."""


@dataclass(frozen=True)
class History:
    """A part of a layout that is only for people to see. The rules may set it or add to it, but never look at it."""

    part: Any


@dataclass(frozen=True)
class Forecast:
    """A list in a layout with an entry for each turn from this one on. Its first entry drops off as each turn ends.

    The entries that have dropped off are kept as history, under the same name with `past_` before it.
    """

    entry: "int | Choice"


class LayoutError(ValueError):
    """A layout, or a position under it, that breaks a promise."""


class Number(NamedTuple):
    name: str
    most: int
    words: Words = None


class Part(NamedTuple):
    shape: type  # int, list, Pile or Track
    fields: Any  # a number's field; a range of them; or for a pile, each kind's

    @property
    def span(self) -> Sequence[int]:
        return (
            (self.fields,) if self.shape is int else list(self.fields.values()) if self.shape is Pile else self.fields
        )


class Layout:
    """A row is the outcome, the time, the numbers that the future depends on, any forecast, and then the history."""

    def __init__(self, turns: Any, phases: Any, parts: Mapping[str, Any]) -> None:
        self.turns = _count("turns()", turns, 1)
        named = Choice(*phases) if isinstance(phases, list | tuple) else _count("phases", phases, 1) - 1
        self.numbers, self.parts = [Number("outcome", 2)], dict[str, Part]()
        self._add("turn", self.turns)
        self._add("phase", named)
        decks = {name: part for name, part in parts.items() if isinstance(part, Deck)}
        cards = sum(_count(f"the count of {kind}", count, 0) for deck in decks.values() for kind, count in deck.items())
        self._add("dealt", min(cards, MOST))
        if not decks:
            del self.parts["dealt"]

        forecasts = {name: part for name, part in parts.items() if isinstance(part, Forecast)}
        histories = {name: part for name, part in parts.items() if isinstance(part, History)}
        if len(forecasts) > 1:
            raise LayoutError(f"layout() can have one Forecast, not {len(forecasts)}")
        for name, part in parts.items():
            if name not in forecasts and name not in histories:
                self._add_own(name, part)
        first_forecast = len(self.numbers)
        for name, forecast in forecasts.items():
            self._add_own(name, [forecast.entry] * self.turns, Track)
        self.forecast = range(first_forecast, len(self.numbers))
        self.history = len(self.numbers)  # its first field, where a forecast's past lies
        for name, forecast in forecasts.items():
            self._add_own(f"past_{name}", [forecast.entry] * self.turns, Track)
        for name, history in histories.items():
            self._add_own(name, history.part, Track)

        if len(self.numbers) > MOST_NUMBERS:
            raise LayoutError(f"layout() has {len(self.numbers):,} numbers, above the limit of {MOST_NUMBERS:,}")
        self.decks = {name: self.parts[name] for name in decks}
        self.words = [number.words for number in self.numbers]
        self.width = -(-len(self.numbers) // _ROW_STEP) * _ROW_STEP

    def _add_own(self, name: str, part: Any, list_shape: type = list) -> None:
        if name in (*self.parts, "outcome", "seat", "players") or not str(name).isidentifier():
            raise LayoutError(f"layout() can't name a number {name!r}")
        self._add(name, part, list_shape)

    def _add(self, name: str, part: Any, list_shape: type = list) -> None:
        first = len(self.numbers)
        if isinstance(part, Mapping):
            self.numbers += [_number(f"{name}_{kind}", most) for kind, most in part.items()]
            self.parts[name] = Part(Pile, {kind: first + place for place, kind in enumerate(part)})
        elif isinstance(part, list | tuple):
            self.numbers += [_number(f"{name}[{place}]", most) for place, most in enumerate(part)]
            self.parts[name] = Part(list_shape, range(first, len(self.numbers)))
        else:
            self.numbers.append(_number(name, part))
            self.parts[name] = Part(int, first)

    def blank(self) -> bytes:
        """The row before `set_up`: all zeros, but for full decks."""
        row = bytearray(self.width)
        for deck in self.decks.values():
            for field in deck.span:
                row[field] = self.numbers[field].most
        return bytes(row)

    def position(self, row: bytes) -> Position:
        """A whole position, with its history."""
        numbers = Numbers(row, self.words, len(row), [])
        return Position(**{name: value_of(part, numbers) for name, part in self.parts.items()})

    def row(self, position: Position) -> bytearray:
        """The inverse of `position`, with the outcome left blank."""
        if missing := self.parts.keys() - vars(position).keys():
            raise LayoutError(f"left out {min(missing)}")
        row = bytearray(self.width)
        for field, value in self.assigned(vars(position)):
            row[field] = self.encoded(field, value)
        return row

    def assigned(self, values: Mapping[str, Any], numbers: Numbers | None = None) -> Iterator[tuple[int, Any]]:
        """The fields of some of a position's attributes, with their values. Views of `numbers` are left out."""
        for name, value in values.items():
            if (part := self.parts.get(name)) is None:
                raise LayoutError(f"set {unknown('number', name, self.parts)}")
            shape, fields = part
            if shape is int:
                yield fields, value
            elif numbers and shape is not list and is_view(value, numbers, fields):
                continue
            elif shape is Pile:
                if not (isinstance(value, Mapping) and set(value) == set(fields)):
                    raise LayoutError(f"made {name} {value!r}, which should count each of {', '.join(fields)}")
                yield from ((field, value[kind]) for kind, field in fields.items())
            elif isinstance(value, list | tuple | Track) and len(value) == len(fields):
                yield from zip(fields, value, strict=True)
            else:
                raise LayoutError(f"made {name} {value!r}, which should be a list of {len(fields)} numbers")

    def encoded(self, field: int, value: Any) -> int:
        name, most, words = self.numbers[field]
        if type(value) is Unread:
            raise LayoutError(f"copied history into {name}, but the rules can't look at history")
        if words is not None:
            if value in words:
                return words.index(value)
            raise LayoutError(f"made {name} {value!r}, which should be one of {', '.join(map(repr, words))}")
        if (type(value) is int or isinstance(value, Integral)) and 0 <= value <= most:  # type: ignore[operator]
            return int(value)
        raise LayoutError(f"made {name} {value!r}, which should be a whole number from 0 to {most}")


def value_of(part: Part, numbers: Numbers) -> Any:
    """A list is a real one, which any Python can look into unseen, so all of it counts as read."""
    shape, fields = part
    if shape is int:
        return numbers.get(fields)
    if shape is not list:
        return shape(numbers, fields)
    if any(numbers.words[fields.start : fields.stop]):
        return list(map(numbers.get, fields))
    numbers.reads += fields
    return list(numbers.row[fields.start : fields.stop])


def plain_data(position: Position) -> dict[str, Any]:
    """Its attributes as JSON data."""
    return {
        name: dict(value) if isinstance(value, Pile) else list(value) if isinstance(value, Track) else value
        for name, value in vars(position).items()
    }


def _number(name: str, given: Any) -> Number:
    if not isinstance(given, Choice):
        return Number(name, _count(f"the highest {name}", given, 0))
    words = given.words
    if (
        not all(word is None or isinstance(word, str) for word in words)
        or not 0 < len(set(words)) == len(words) <= MOST
    ):
        raise LayoutError(f"{name} should choose among 1 to {MOST} different words, not {words!r}")
    return Number(name, len(words) - 1, words)


def _count(what: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= MOST:
        raise LayoutError(f"{what} should be a whole number from {least} to {MOST}, not {value!r}")
    return int(value)
