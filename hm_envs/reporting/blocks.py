"""The parts of a document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hm_envs.reporting.wording import percent

_MOST_LABELS = 5


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # smaller, such as an interval
    shade: float | None = None  # from 0 to 1, for a heat map

    @classmethod
    def chance(cls, value: float, aside: str = "") -> "Cell":
        return cls(percent(value), aside, value)


@dataclass(frozen=True)
class Grid:
    """A table. A column that is empty in every row is left out."""

    columns: Sequence[str]  # one that starts with ">" is aligned right
    rows: Sequence[Sequence[str | Cell]]

    def shown(self) -> tuple[list[str], list[bool], list[list[Cell]]]:
        """The headings, whether each is aligned right, and the cells."""
        cells = [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]
        kept = [i for i in range(len(self.columns)) if any(row[i].text for row in cells)]
        return (
            [self.columns[i].removeprefix(">") for i in kept],
            [self.columns[i].startswith(">") for i in kept],
            [[row[i] for i in kept] for row in cells],
        )


def label_columns(rows: Sequence[Sequence[Cell]]) -> int:
    """How many of the first columns say which row is which. They end before the first figure with a unit."""
    for count in range(1, min(_MOST_LABELS, len(rows[0]) - 1) + 1):
        if any("%" in row[count - 1].text for row in rows):
            break
        if len({tuple(row[:count]) for row in rows}) == len(rows):
            return count
    return 1


@dataclass(frozen=True)
class Exhibit:
    """Text that keeps its layout, such as a position, under a caption."""

    title: str
    caption: str
    text: str


@dataclass(frozen=True)
class Dot:
    panel: str
    label: str
    value: float
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class DotChart:
    """Fractions along one axis, with a line for each label and a colour for each series. Only pages show it."""

    axis: str
    series: Mapping[str, Sequence[Dot]]
    reference: str = ""
    marks: Sequence[Dot] = field(default=())  # the reference's, drawn as ticks


@dataclass(frozen=True)
class Bars:
    """A bar for each label, made of fractions: the good ones in blues, then the bad ones in oranges."""

    axis: str
    labels: Sequence[str]
    good: Mapping[str, Sequence[float]]
    bad: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Curve:
    panel: str
    name: str
    points: Sequence[tuple[float, float, float, float]]  # x, a fraction, and the ends of its interval


@dataclass(frozen=True)
class Curves:
    axis: str
    x_axis: str
    curves: Sequence[Curve]


Chart = DotChart | Bars | Curves


@dataclass(frozen=True)
class More:
    """Detail that a page folds away and a terminal leaves out."""

    title: str
    blocks: Sequence["Block"]


Block = Note | Grid | Exhibit | Chart | More


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    explanation: str = ""  # only pages have room for it
    alarming: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]  # those without blocks are left out
    footnotes: Sequence[str] = ()
    answer: str = ""  # what a reader came for, in a sentence or two at the top
