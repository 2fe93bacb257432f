"""What the charts share: sizes, colours, axes and the legend."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hm_envs.reporting.wording import plain, round_percent, shortened

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5c3e")
LINE = 0.17  # inches, for a line of text


class Size(NamedTuple):
    inches: float
    letters: int  # that fit across it
    label_letters: int  # in a line of a label beside the axis
    stacked: bool  # whether panels go below one another


WIDE, NARROW = Size(9, 110, 48, False), Size(3.45, 40, 19, True)


def wrapped(text: str, letters: int) -> str:
    return textwrap.fill(text, letters) if len(text) > letters else text


def as_percent(value: float, _: object) -> str:
    return round_percent(value)


def _label(name: str, letters: int) -> str:
    return wrapped(shortened(plain(name)), letters)


def label_height(labels: Sequence[str], size: Size) -> float:
    return 0.05 + LINE * max(1 + _label(label, size.label_letters).count("\n") for label in labels)


def frame_lines(axes: Axes, title: str, labels: Sequence[str], size: Size) -> None:
    """A line for each label, with percentages along it."""
    axes.set_title(plain(title), fontsize=9, fontweight="bold", loc="left")
    axes.set_yticks(range(len(labels)), [_label(label, size.label_letters) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    for line in range(0, len(labels), 2):
        axes.axhspan(line - 0.5, line + 0.5, color="#f3f5f8", linewidth=0, zorder=0)
    axes.xaxis.set_major_formatter(as_percent)
    axes.locator_params(axis="x", nbins=3 if size.stacked else 6, steps=[1, 2, 5, 10])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.grid(axis="x", color="#dde2e8")


def _legend(names: Sequence[str], size: Size) -> tuple[list[str], int]:
    """Its texts, and how many columns they take."""
    texts = [_label(name, size.letters - 5) for name in names]
    return texts, max(1, size.letters // (max(map(len, texts)) + 5))


def legend_height(names: Sequence[str], size: Size) -> float:
    texts, columns = _legend(names, size)
    return 0.2 * -(-sum(1 + text.count("\n") for text in texts) // columns)


def add_captions(figure: Figure, axis: str, handles: Sequence[Artist], names: Sequence[str], size: Size) -> None:
    """The legend above, and the axis's name below."""
    figure.supxlabel(wrapped(plain(axis), size.letters), fontsize=9)
    texts, columns = _legend(names, size)
    look = {"frameon": False, "columnspacing": 1, "handlelength": 1.5}
    legend = figure.legend(handles, ["x"] * len(texts), loc="outside upper left", ncols=columns, **look)
    for shown, text in zip(legend.get_texts(), texts, strict=True):
        shown.set_text(text)  # set late, since legend() drops a name that starts with an underscore
