"""Charts of estimators against the truth."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import ScalarFormatter

from causal_phantom.reports.figures import NEUTRAL, REAL, SYNTHETIC, chart, figure, short

_SIDES = {"synthetic": SYNTHETIC, "hybrid": REAL}
_KEY = [
    Line2D([], [], marker="o", linestyle="", color=colour, label=side.capitalize()) for side, colour in _SIDES.items()
]


def _name_sides(canvas: Figure, table: pd.DataFrame) -> None:
    if table["data"].nunique() > 1:
        canvas.legend(handles=_KEY, loc="outside upper center", ncols=2)


def _panels(judged: pd.DataFrame, height: float, share_x: bool) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    groups = list(judged.groupby("estimator", sort=False))
    rows = -(-len(groups) // 4)
    canvas = figure(height * rows + 0.6)
    panels = canvas.subplots(rows, 4, sharex=share_x, sharey=True, squeeze=False).ravel()
    for axes in panels[len(groups) :]:
        axes.remove()
    for axes, (name, _) in zip(panels, groups, strict=False):
        axes.set_title(short(str(name)), fontsize=9)
        axes.tick_params(labelbottom=True)
    return canvas, [(axes, group) for axes, (_, group) in zip(panels, groups, strict=False)]


@chart
def against_truth(judged: pd.DataFrame, measure: str) -> Figure:
    canvas, panels = _panels(judged, 2.0, share_x=True)
    for axes, group in panels:
        middle = float(judged["truth"].mean())
        axes.axline((middle, middle), slope=1, color=NEUTRAL, linewidth=1)
        for side, part in group.groupby("data"):
            axes.plot(part["truth"], part["estimate"], "o", color=_SIDES[str(side)], markersize=4, alpha=0.8)
    canvas.supxlabel(f"True {measure}", fontsize=9)
    canvas.supylabel("Estimate", fontsize=9)
    _name_sides(canvas, judged)
    return canvas


@chart
def forest(judged: pd.DataFrame, measure: str) -> Figure:
    """For two arms: a line for each estimator."""
    canvas = figure(1.0 + 0.22 * judged["estimator"].nunique())
    axes = canvas.subplots()
    _intervals(axes, judged, "estimator", judged["estimator"].unique().tolist(), 9)
    return _finish_forest(canvas, axes, measure)


@chart
def forest_by_arm(judged: pd.DataFrame, measure: str) -> Figure:
    arms = judged["arm"].unique().tolist()
    canvas, panels = _panels(judged, 0.7 + 0.17 * len(arms), share_x=True)
    for axes, group in panels:
        _intervals(axes, group, "arm", arms, 7)
    return _finish_forest(canvas, panels[0][0], measure)


def _intervals(axes: Axes, judged: pd.DataFrame, column: str, names: list[str], font_size: int) -> None:
    rows = judged[column].map(names.index)
    axes.hlines(rows, judged["lower"], judged["upper"], SYNTHETIC)
    axes.plot(judged["estimate"], rows, "o", color=SYNTHETIC, markersize=4, label="Estimate, with its 95% interval")
    axes.plot(judged["truth"], rows, "|", color="black", markersize=9, label="Truth")
    axes.set_yticks(range(len(names)), [short(name, 24) for name in names], fontsize=font_size)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _finish_forest(canvas: Figure, axes: Axes, measure: str) -> Figure:
    canvas.supxlabel(f"{measure.capitalize()}, on the release", fontsize=9)
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return canvas


@chart
def error_against(board: pd.DataFrame, column: str, label: str, error: str, log_x: bool = False) -> Figure:
    canvas = figure(3.6)
    axes = canvas.subplots()
    for position, (name, group) in enumerate(board.groupby("estimator", sort=False)):
        group = group.sort_values(column)
        style: dict[str, Any] = {
            "color": colormaps["tab10"](position % 10),
            "marker": "os"[position // 10 % 2],
            "markersize": 4,
        }
        axes.errorbar(
            group[column], group["rmse"], group["rmse_se"].fillna(0), label=short(str(name)), linewidth=1, **style
        )
    axes.set(xlabel=label, ylabel=error, xscale="log" if log_x else "linear", ylim=0)
    if log_x:
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.set_xticks(np.unique(board[column].round()))
        axes.minorticks_off()
    canvas.legend(loc="outside right upper")
    return canvas


@chart
def side_by_side(board: pd.DataFrame, error: str) -> Figure:
    names = board.groupby("estimator")["rmse"].mean().sort_values().index.tolist()
    scenarios = list(board.groupby("scenario", sort=False))
    columns = min(len(scenarios), 3)
    rows = -(-len(scenarios) // columns)
    canvas = figure(rows * (0.7 + 0.19 * len(names)) + 0.6)
    panels = canvas.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes in panels[len(scenarios) :]:
        axes.remove()
    for axes, (scenario, group) in zip(panels, scenarios, strict=False):
        shifts = (-0.15, 0.15) if board["data"].nunique() > 1 else (0,)
        for shift, (side, colour) in zip(shifts, _SIDES.items(), strict=False):
            part = group[group["data"] == side]
            positions = part["estimator"].map(names.index) + shift
            axes.errorbar(part["rmse"], positions, xerr=part["rmse_se"].fillna(0), fmt="o", color=colour, markersize=4)
        axes.set_yticks(range(len(names)), map(short, names))
        axes.set(title=short(str(scenario)), xlim=0, ylim=(len(names) - 0.5, -0.5))
        axes.grid(axis="y", color="#eee")
    canvas.supxlabel(f"{error}, with one Monte Carlo standard error", fontsize=9)
    _name_sides(canvas, board)
    return canvas
