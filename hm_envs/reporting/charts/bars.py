"""Stacked bars."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from hm_envs.reporting.blocks import Bars
from hm_envs.reporting.charts.frame import Size, add_captions, frame_lines, label_height, legend_height


def draw_bars(chart: Bars, size: Size) -> Figure:
    # The best and the worst lie at the two ends, in the darkest shades.
    parts = {**chart.good, **dict(reversed(list(chart.bad.items())))}
    colours = [
        *colormaps["Blues"](np.linspace(0.9, 0.3, len(chart.good))),
        *colormaps["Oranges"](np.linspace(0.35, 0.85, len(chart.bad))),
    ]
    height = 0.75 + legend_height(list(parts), size) + label_height(chart.labels, size) * len(chart.labels)
    figure = Figure(figsize=(size.inches, height), layout="constrained")
    axes = figure.subplots()
    frame_lines(axes, "", chart.labels, size)
    left, handles = np.zeros(len(chart.labels)), []
    for shares, colour in zip(parts.values(), colours, strict=True):
        bars = axes.barh(range(len(left)), shares, 0.76, left, color=colour, edgecolor="white", linewidth=0.5, zorder=3)
        left = left + shares
        handles.append(bars.patches[0])
    axes.set_xlim(0, 1)
    add_captions(figure, chart.axis, handles, list(parts), size)
    return figure
