"""Fractions as dots along one axis."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hm_envs.reporting.blocks import DotChart
from hm_envs.reporting.charts.frame import COLOURS, Size, add_captions, frame_lines, label_height, legend_height

_SHAPES = "osD^v"  # with the colours they give 35 looks
_INK = "#1d2530"


def draw_dots(chart: DotChart, size: Size) -> Figure:
    dots = [dot for series in (*chart.series.values(), chart.marks) for dot in series]
    panels, labels = list(dict.fromkeys(dot.panel for dot in dots)), list(dict.fromkeys(dot.label for dot in dots))
    looks = [(COLOURS[i % len(COLOURS)], _SHAPES[i % len(_SHAPES)]) for i in range(len(chart.series))]
    names = [*chart.series, *[chart.reference] * bool(chart.marks)]
    rows, columns = (len(panels), 1) if size.stacked else (1, len(panels))
    line_height = max(label_height(labels, size), min(0.6, 0.2 + 0.04 * len(looks)))
    height = 0.55 + legend_height(names, size) + rows * (0.25 + 0.25 * any(panels) + len(labels) * line_height)
    figure = Figure(figsize=(size.inches, height))
    figure.set_layout_engine("constrained", wspace=0.05)
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, panel in zip(grid, panels, strict=True):
        frame_lines(axes, panel, labels, size)
        axes.tick_params(labelbottom=True)
        for value, line in dict.fromkeys((dot.value, dot.label) for dot in chart.marks if dot.panel == panel):
            middle = labels.index(line)
            axes.plot((value, value), (middle - 0.38, middle + 0.38), color=_INK, linewidth=1.3)
        for i, (series, (colour, shape)) in enumerate(zip(chart.series.values(), looks, strict=True)):
            # Side by side, so that equal scores don't hide each other.
            offset = (i - (len(looks) - 1) / 2) * min(0.16, 0.7 / len(looks))
            for dot in (dot for dot in series if dot.panel == panel):
                level = labels.index(dot.label) + offset
                if dot.interval:
                    axes.plot(dot.interval, (level, level), color=colour, linewidth=1.3, alpha=0.6)
                axes.plot(dot.value, level, shape, color=colour, markersize=5.5)
    # Dots, unlike bars, need no zero: good agents differ in the last few points.
    ends = [end for dot in dots for end in dot.interval or (dot.value,)]
    low, high = max(0.0, min(min(ends), max(ends) - 0.05)), max(*ends, 0.05)
    low, high = (0.0, 1.0) if high - low > 0.5 else (low, high)
    grid[0].set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    handles = [Line2D([], [], color=colour, marker=shape, markersize=5.5, linestyle="") for colour, shape in looks]
    handles.append(Line2D([], [], color=_INK, marker="|", markersize=13, markeredgewidth=1.5, linestyle=""))
    add_captions(figure, chart.axis, handles[: len(names)], names, size)
    return figure
