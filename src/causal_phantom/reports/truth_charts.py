"""Charts of the true effects and of training."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from causal_phantom.reports.figures import NEUTRAL, REAL, SYNTHETIC, chart, figure, short

_BINS = 40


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
def risk_curves(curves: pd.DataFrame, horizon: float, time: str, event: str) -> Figure:
    canvas = figure(3)
    axes = canvas.subplots()
    axes.set_prop_cycle(color=colormaps["Dark2"](range(8)))  # elsewhere, blue is real and orange is synthetic
    lines = [axes.step(curves.index, curves[arm], where="post")[0] for arm in curves]
    lines.append(axes.axvline(horizon, color=NEUTRAL, linestyle="--"))
    axes.set(xlabel=short(time, 60), ylabel=f"Risk of {short(event)}", xlim=0, ylim=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(lines, [*map(short, curves), "Horizon"], loc="outside right upper")
    return canvas


@chart
def risks(by_arm: Mapping[str, np.ndarray], outcome: str) -> Figure:
    canvas = figure(0.8 + 0.28 * len(by_arm))
    axes, shares = canvas.subplots(), [values.mean() for values in by_arm.values()]
    axes.bar_label(axes.barh(range(len(shares)), shares, color=SYNTHETIC), fmt="{:.1%}", padding=4)
    axes.set_yticks(range(len(shares)), map(short, by_arm))
    axes.set(xlabel=f"Risk of {short(outcome, 60)}", xlim=(0, 1.15 * max(*shares, 0.01)))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    return canvas


@chart
def histograms(by_arm: Mapping[str, np.ndarray], outcome: str) -> Figure:
    """Unsmoothed, so that heaps and zeros show."""
    values = np.concatenate(list(by_arm.values()))
    edges, columns = _edges(values), min(len(by_arm), 3)
    rows = -(-len(by_arm) // columns)
    canvas = figure(0.5 + 1.6 * rows)
    panels = canvas.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (arm, own) in zip(panels, by_arm.items(), strict=False):
        shares = np.histogram(own.clip(max=edges[-1]), edges)[0] / len(own)
        axes.stairs(shares, edges, fill=True, color=SYNTHETIC)
        axes.set_title(short(arm))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    for axes in panels[len(by_arm) :]:
        axes.set_visible(False)
    canvas.supxlabel(short(outcome, 60) + " (the last bar holds all above it)" * int(values.max() > edges[-1]), size=9)
    return canvas


def _edges(values: np.ndarray) -> np.ndarray:
    """Bins span whole steps between values, or they would show stripes. A long tail is cut short."""
    low, high, gaps = values.min(), np.quantile(values, 0.995), np.diff(np.unique(values))
    step = gaps.min() if len(gaps) else 1.0
    width = max(np.ceil((high - low) / _BINS / step), 1) * step
    return low - step / 2 + width * np.arange((high - low + step / 2) // width + 2)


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
