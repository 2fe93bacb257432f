"""The observation: which numbers of a position an agent is shown, and the way back from them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from hm_envs.engine.core import DEALT, OUTCOME, PHASE, TURN
from hm_envs.engine.layout import MOST, Layout

PIECE = 8  # numbers, which the kernels write as one


class Field(NamedTuple):
    """One number of the observation."""

    name: str
    limit: int  # its highest value under any rules
    most: int  # and under these


class Seen(NamedTuple):
    """A number of the observation that shows one field of the row, as it is or through `shows`."""

    field: Field
    source: int
    shows: Callable[[Any], int] | None = None
    blank_when_over: bool = False  # with `shows`


class Piece(NamedTuple):
    """Neighbouring numbers of the observation: a stretch of the row, or with `look_up` a function of one field."""

    place: int
    numbers: int
    source: int
    look_up: bytes = b""  # PIECE numbers for each value of the field, in a game that goes on and then in a finished one


def plain_observation(layout: Layout) -> list[Seen]:
    """The outcome, the turns left, the phase and the layout's numbers. The player count always comes before them."""

    def as_it_is(source: int) -> Seen:
        name, most, _ = layout.numbers[source]
        return Seen(Field(name, MOST, most), source)

    return [
        Seen(Field("outcome", 2, 2), OUTCOME),
        Seen(Field("turns_left", MOST, layout.turns), TURN, lambda turn: layout.turns - turn),
        *map(as_it_is, (PHASE, *range(DEALT + 1, layout.history))),
    ]


def pieces(observation: Sequence[Seen], layout: Layout) -> Iterator[Piece]:
    def stretch(placed: tuple[int, Seen]) -> tuple[bool, int]:
        place, seen = placed
        return (True, seen.source) if seen.shows else (False, seen.source - place)

    for (looked_up, _), group in groupby(enumerate(observation, 1), stretch):
        run = list(group)
        for start in range(0, len(run), PIECE):
            # The last piece of a long stretch overlaps the one before, so that it is whole.
            first = start if looked_up else max(0, min(start, len(run) - PIECE))
            place, shown = run[first][0], [seen for _, seen in run[first : first + PIECE]]
            yield Piece(place, len(shown), shown[0].source, _look_up(shown, layout) if looked_up else b"")


def _values(layout: Layout, source: int) -> Sequence[Any]:
    _, most, words = layout.numbers[source]
    return words or range(most + 1)


def _look_up(shown: Sequence[Seen], layout: Layout) -> bytes:
    def numbers(value: Any, over: bool) -> bytes:
        return bytes(0 if over and seen.blank_when_over else seen.shows(value) for seen in shown)  # type: ignore[misc]

    values = _values(layout, shown[0].source)
    return b"".join(numbers(value, over).ljust(PIECE, b"\0") for over in (False, True) for value in values)


def way_back(observation: Sequence[Seen], layout: Layout) -> tuple[list[tuple[int, int]], dict[int, bytes]]:
    """Each number's field and weight, and for the fields that go through `shows`, the value by their weighted sum.

    Of values that look alike, the last is taken. So is the last turn for a finished game that doesn't show its own.
    """
    shown: dict[int, list[Seen]] = {}
    weights = []
    for seen in observation:
        shown.setdefault(seen.source, []).append(seen)
        weights.append((seen.source, len(shown[seen.source])))
    inverses = {}
    for source, own in shown.items():
        if own[0].shows:
            values = _values(layout, source)[: -1 if source == TURN and own[0].blank_when_over else None]
            inverse = bytearray([len(values) - 1]) * (MOST + 1)
            for number, value in enumerate(values):
                inverse[sum(weight * seen.shows(value) for weight, seen in enumerate(own, 1))] = number  # type: ignore[misc]
            inverses[source] = bytes(inverse)
    return weights, inverses
