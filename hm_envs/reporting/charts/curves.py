"""Curves with intervals, in panels."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from hm_envs.reporting.blocks import Curves
from hm_envs.reporting.charts.frame import COLOURS, WIDTH, add_legend, as_percent, legend_height
from hm_envs.reporting.wording import plain

_DASHES = ("-", "--", ":", "-.")


def draw_curves(chart: Curves) -> Figure:
    panels = list(dict.fromkeys(curve.panel for curve in chart.curves))
    looks: dict[str, dict[str, Any]] = {
        name: {"color": COLOURS[i % len(COLOURS)], "linestyle": _DASHES[i // len(COLOURS) % 4], "marker": "."}
        for i, name in enumerate(dict.fromkeys(curve.name for curve in chart.curves))
    }
    columns = min(2, len(panels))
    rows = -(-len(panels) // columns)
    height = 0.6 + legend_height(list(looks)) + (3.8 if rows == 1 else 2.6) * rows
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    for place, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, place)
        for curve in chart.curves:
            if curve.panel == panel:
                x, middle, low, high = zip(*curve.points, strict=True)
                axes.fill_between(x, low, high, color=looks[curve.name]["color"], alpha=0.18, linewidth=0)
                axes.plot(x, middle, **looks[curve.name])
        axes.set_title(plain(panel), fontsize=9, fontweight="bold", loc="left")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(as_percent)
        axes.tick_params(length=0)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#dde2e8")
    figure.supxlabel(plain(chart.x_axis), fontsize=9)
    figure.supylabel(plain(chart.axis), fontsize=9)
    add_legend(figure, [Line2D([], [], **look) for look in looks.values()], list(looks))
    return figure
