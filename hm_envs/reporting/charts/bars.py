"""Stacked bars."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from hm_envs.reporting.blocks import Bars
from hm_envs.reporting.charts.frame import WIDTH, add_legend, frame_lines, legend_height
from hm_envs.reporting.wording import plain


def draw_bars(chart: Bars) -> Figure:
    # The best and the worst lie at the two ends, in the darkest shades.
    parts = {**chart.good, **dict(reversed(list(chart.bad.items())))}
    colours = [
        *colormaps["Blues"](np.linspace(0.9, 0.3, len(chart.good))),
        *colormaps["Oranges"](np.linspace(0.35, 0.85, len(chart.bad))),
    ]
    figure = Figure(figsize=(WIDTH, 0.75 + legend_height(list(parts)) + 0.24 * len(chart.labels)), layout="constrained")
    axes = figure.subplots()
    frame_lines(axes, "", chart.labels)
    left, handles = np.zeros(len(chart.labels)), []
    for shares, colour in zip(parts.values(), colours, strict=True):
        bars = axes.barh(range(len(left)), shares, 0.76, left, color=colour, edgecolor="white", linewidth=0.5, zorder=3)
        left = left + shares
        handles.append(bars.patches[0])
    axes.set(xlim=(0, 1), xlabel=plain(chart.axis))
    add_legend(figure, handles, list(parts))
    return figure
