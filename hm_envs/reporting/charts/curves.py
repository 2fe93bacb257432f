"""Curves with intervals, in panels."""

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from hm_envs.reporting.blocks import Curves
from hm_envs.reporting.charts.frame import COLOURS, Size, add_captions, as_percent, legend_height, wrapped
from hm_envs.reporting.wording import plain

_DASHES = ("-", "--", ":", "-.")
_MOST_DOTS = 60


def draw_curves(chart: Curves, size: Size) -> Figure:
    panels = list(dict.fromkeys(curve.panel for curve in chart.curves))
    names = list(dict.fromkeys(curve.name for curve in chart.curves))
    columns = 1 if size.stacked else min(2, len(panels))
    rows = -(-len(panels) // columns)
    height = 0.6 + legend_height(names, size) + (2.6 if rows > 1 or size.stacked else 3.4) * rows
    figure, lines = Figure(figsize=(size.inches, height), layout="constrained"), {}
    for place, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, place)
        for curve in chart.curves:
            if curve.panel == panel:
                dash, colour = divmod(names.index(curve.name), len(COLOURS))
                x, middle, low, high = zip(*curve.points, strict=True)
                axes.fill_between(x, low, high, color=COLOURS[colour], alpha=0.18, linewidth=0)
                look = "." * (len(x) <= _MOST_DOTS) + _DASHES[dash % 4]
                (lines[curve.name],) = axes.plot(x, middle, look, color=COLOURS[colour])
        axes.set_title(wrapped(plain(panel), size.letters // columns - 8), fontsize=9, fontweight="bold", loc="left")
        axes.set_xlim(left=0)
        axes.set_ylim(max(-0.01, axes.get_ylim()[0]), min(1.01, axes.get_ylim()[1]))
        axes.locator_params(axis="x", nbins=4 if size.stacked else 8)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(as_percent)
        axes.tick_params(length=0)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#dde2e8")
    figure.supylabel(plain(chart.axis), fontsize=9)
    add_captions(figure, chart.x_axis, [lines[name] for name in names], names, size)
    return figure
