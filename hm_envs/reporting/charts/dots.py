"""Fractions as dots along one axis."""

from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hm_envs.reporting.blocks import Dot, DotChart
from hm_envs.reporting.charts.frame import COLOURS, WIDTH, add_legend, frame_lines, legend_height
from hm_envs.reporting.wording import plain

_SHAPES = "osD^v"  # with the colours they give 35 looks
_TICK: dict[str, Any] = {"marker": "|", "color": "#1d2530", "markersize": 13, "markeredgewidth": 1.5, "linestyle": ""}


def draw_dots(chart: DotChart) -> Figure:
    dots = [dot for series in (*chart.series.values(), chart.marks) for dot in series]
    panels, labels = list(dict.fromkeys(dot.panel for dot in dots)), list(dict.fromkeys(dot.label for dot in dots))
    looks = [
        {"color": colour, "marker": shape, "markersize": 5.5, "linestyle": ""}
        for _, colour, shape in zip(chart.series, cycle(COLOURS), cycle(_SHAPES), strict=False)
    ]
    names = [*chart.series, *[chart.reference] * bool(chart.marks)]
    height = 0.75 + legend_height(names) + len(labels) * min(0.6, 0.2 + 0.04 * len(looks))
    figure = Figure(figsize=(WIDTH, height + 0.25 * any(panels)))
    figure.set_layout_engine("constrained", wspace=0.05)
    grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, panel in zip(grid, panels, strict=True):
        frame_lines(axes, panel, labels)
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
    add_legend(figure, handles, names)
    return figure


def _plot(axes: Axes, dot: Dot, height: float, look: dict[str, Any]) -> None:
    if dot.interval:
        axes.plot(dot.interval, (height, height), color=look["color"], linewidth=1.3, alpha=0.6)
    axes.plot(dot.value, height, **look)
