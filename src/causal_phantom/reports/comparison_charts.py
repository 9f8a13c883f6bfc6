"""Charts of generators against each other."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from causal_phantom.reports.figures import NEUTRAL, REAL, chart, figure, short


@chart
def rank_heatmap(ranks: pd.DataFrame, worst: int, group_ends: list[int]) -> Figure:
    canvas = figure(1.9 + 0.33 * len(ranks))
    axes = canvas.subplots()
    cells = axes.pcolormesh(ranks, cmap="Blues_r", vmin=1, vmax=max(worst, 2), edgecolors="white", linewidth=1)
    for (row, column), rank in np.ndenumerate(ranks.to_numpy()):
        colour = "white" if rank - 1 < 0.4 * (worst - 1) else "black"
        axes.text(column + 0.5, row + 0.5, f"{rank:.1f}", ha="center", va="center", color=colour, fontsize=8)
    for end in group_ends:
        axes.axvline(end, color="black", linewidth=1.5)
    axes.set_xticks(np.arange(ranks.shape[1]) + 0.5, map(short, ranks.columns), rotation=35, ha="right")
    axes.set_yticks(np.arange(len(ranks)) + 0.5, map(short, ranks.index))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    canvas.colorbar(cells, label="Mean rank (1 is best)", aspect=30, pad=0.02).ax.invert_yaxis()
    return canvas


@chart
def utility_against_privacy(utility: pd.Series, privacy: pd.Series, passes: dict[str, bool]) -> Figure:
    canvas = figure(4.2)
    axes = canvas.subplots()
    for position, name in enumerate(utility.index):
        marker, colour = "o" if passes[name] else "X", colormaps["tab10"](position % 10)
        axes.plot(privacy[name], utility[name], marker, color=colour, markersize=10, label=short(name))
    axes.set(xlabel="Mean privacy rank (right is more private)", ylabel="Mean utility rank (up is more useful)")
    axes.invert_xaxis()
    axes.invert_yaxis()
    axes.margins(0.12)
    axes.grid(color="#eee")
    canvas.legend(loc="outside right upper", title="A cross: did not pass the gate")
    return canvas


@chart
def times(seconds: pd.Series, measuring: float) -> Figure:
    canvas = figure(0.9 + 0.26 * (len(seconds) + 1))
    axes = canvas.subplots()
    labels = [*map(short, seconds.index), "(measuring one table)"]
    bars = axes.barh(range(len(labels)), [*seconds, measuring], color=[REAL] * len(seconds) + [NEUTRAL])
    axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_xlabel("Processor seconds for one run")
    axes.invert_yaxis()
    return canvas
