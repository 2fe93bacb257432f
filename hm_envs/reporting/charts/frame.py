"""What the charts share: colours, axes and the legend."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hm_envs.reporting.wording import plain

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5c3e")
WIDTH = 10.3
_LONGEST_NAME = 48


def as_percent(value: float, _: object) -> str:
    return f"{round(100 * value, 6):g}%"


def frame_lines(axes: Axes, title: str, labels: Sequence[str]) -> None:
    """A line for each label, with percentages along it."""
    axes.set_title(plain(title), fontsize=9, fontweight="bold", loc="left")
    axes.set_yticks(range(len(labels)), map(_short, labels))
    axes.set_ylim(len(labels) - 0.5, -0.5)
    for line in range(0, len(labels), 2):
        axes.axhspan(line - 0.5, line + 0.5, color="#f3f5f8", linewidth=0, zorder=0)
    axes.xaxis.set_major_formatter(as_percent)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.grid(axis="x", color="#dde2e8")


def _columns(names: Sequence[str]) -> int:
    return max(1, 110 // (max(len(_short(name)) for name in names) + 7))


def legend_height(names: Sequence[str]) -> float:
    return 0.2 * -(-len(names) // _columns(names))


def add_legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str]) -> None:
    blanks = ["x" * len(_short(name)) for name in names]
    legend = figure.legend(handles, blanks, loc="outside upper left", ncols=_columns(names), frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(_short(name))  # set late, since legend() drops a name that starts with an underscore


def _short(name: str) -> str:
    """Cut in the middle, since paths differ at either end."""
    name, half = plain(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
