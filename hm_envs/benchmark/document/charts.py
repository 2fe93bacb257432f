"""Charts as SVG."""

import io
import warnings
from itertools import cycle
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hm_envs.benchmark.document.blocks import Dot, DotChart
from hm_envs.benchmark.document.wording import plain

# Okabe and Ito's colours, which colour-blind readers can tell apart. With five shapes they give 35 looks.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5c3e")
_SHAPES = "osD^v"
_TICK: dict[str, Any] = {"marker": "|", "color": "#1d2530", "markersize": 13, "markeredgewidth": 1.5, "linestyle": ""}
_STYLE = {
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",  # the browser has fonts for more scripts than we do
    "svg.hashsalt": "hm-envs",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.edgecolor": "#aab2bd",
}
_LONGEST_NAME = 36


def to_svg(chart: DotChart) -> bytes:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        file = io.BytesIO()
        _draw(chart).savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return file.getvalue()


def _draw(chart: DotChart) -> Figure:
    dots = [dot for series in (*chart.series.values(), chart.marks) for dot in series]
    panels, labels = list(dict.fromkeys(dot.panel for dot in dots)), list(dict.fromkeys(dot.label for dot in dots))
    looks = [
        {"color": colour, "marker": shape, "markersize": 5.5, "linestyle": ""}
        for _, colour, shape in zip(chart.series, cycle(_COLOURS), cycle(_SHAPES), strict=False)
    ]
    names = [*map(_short, chart.series), *[_short(chart.reference)] * bool(chart.marks)]
    columns = max(1, 110 // (max(map(len, names)) + 7))
    height = 0.75 + 0.2 * -(-len(names) // columns) + len(labels) * min(0.6, 0.2 + 0.04 * len(looks))
    figure = Figure(figsize=(10.3, height + 0.25 * any(panels)))
    figure.set_layout_engine("constrained", wspace=0.05)
    grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, panel in zip(grid, panels, strict=True):
        _frame(axes, panel, labels)
        for value, line in dict.fromkeys((dot.value, dot.label) for dot in chart.marks if dot.panel == panel):
            middle = labels.index(line)
            axes.plot((value, value), (middle - 0.38, middle + 0.38), color=_TICK["color"], linewidth=1.3)
        for i, (series, look) in enumerate(zip(chart.series.values(), looks, strict=True)):
            # Side by side, so that equal scores don't hide each other.
            offset = (i - (len(looks) - 1) / 2) * min(0.16, 0.7 / len(looks))
            for dot in series:
                if dot.panel == panel:
                    _plot(axes, dot, labels.index(dot.label) + offset, look)
    # Dots, unlike bars, need no zero: good agents differ in the last few points.
    ends = [end for dot in dots for end in dot.interval or (dot.value,)]
    low, high = max(0.0, min(min(ends), max(ends) - 0.05)), max(*ends, 0.05)
    low, high = (0.0, 1.0) if high - low > 0.5 else (low, high)
    grid[0].set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    figure.supxlabel(plain(chart.axis), fontsize=9)
    handles = [Line2D([], [], **look) for look in (*looks, _TICK)][: len(names)]
    legend = figure.legend(handles, ["x" * len(name) for name in names], loc="outside upper left", ncols=columns)
    legend.set_frame_on(False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # set late, since legend() drops a name that starts with an underscore
    return figure


def _frame(axes: Axes, title: str, labels: list[str]) -> None:
    axes.set_title(plain(title), fontsize=9, fontweight="bold", loc="left")
    axes.set_yticks(range(len(labels)), map(_short, labels))
    axes.set_ylim(len(labels) - 0.5, -0.5)
    for line in range(0, len(labels), 2):
        axes.axhspan(line - 0.5, line + 0.5, color="#f3f5f8", linewidth=0, zorder=0)
    axes.xaxis.set_major_formatter(lambda value, _: f"{round(100 * value, 6):g}%")
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.grid(axis="x", color="#dde2e8")


def _plot(axes: Axes, dot: Dot, height: float, look: dict[str, Any]) -> None:
    if dot.interval:
        axes.plot(dot.interval, (height, height), color=look["color"], linewidth=1.3, alpha=0.6)
    axes.plot(dot.value, height, **look)


def _short(name: str) -> str:
    """Cut in the middle, since paths differ at either end."""
    name, half = plain(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
