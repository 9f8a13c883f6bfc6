"""Charts of the true effects and of training."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from causal_phantom.reports.figures import NEUTRAL, REAL, SYNTHETIC, chart, figure, short


@chart
def effects(table: pd.DataFrame, planted: Mapping[str, float], label: str) -> Figure:
    canvas = figure(1.1 + 0.26 * len(table))
    axes, rows = canvas.subplots(), range(len(table))
    axes.plot(table["ate"], rows, "o", color=SYNTHETIC, label="True effect")
    axes.plot(table["crude"], rows, "x", color=NEUTRAL, label="Crude difference")
    if planted:
        axes.plot(table["arm"].map(planted), rows, "|", color=REAL, markersize=13, label="Planted in the simulator")
    axes.axvline(0, color=NEUTRAL, linewidth=0.8)
    axes.set_yticks(rows, map(short, table["arm"]))
    axes.set(xlabel=short(label, 90), ylim=(len(table) - 0.5, -0.5))
    axes.grid(axis="y", color="#eee")
    canvas.legend(loc="outside lower center", ncols=3)
    return canvas


@chart
def losses(curves: Mapping[str, list[float]]) -> Figure:
    rows = -(-len(curves) // 4)
    canvas = figure(1.7 * rows)
    for position, (name, values) in enumerate(curves.items(), start=1):
        axes = canvas.add_subplot(rows, 4, position)
        axes.plot(np.arange(1, len(values) + 1), values, color=REAL)
        axes.set(title=name.capitalize(), xlabel="Check")
        axes.ticklabel_format(useOffset=False)
    return canvas
