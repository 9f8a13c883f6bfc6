"""Charts of privacy and fidelity."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from causal_phantom.audit.fidelity.assignment import Assignment
from causal_phantom.audit.fidelity.resemblance import Gap
from causal_phantom.audit.fidelity.shapes import Correlations, Violin
from causal_phantom.audit.privacy.membership import Attack
from causal_phantom.audit.settings import Limits
from causal_phantom.core.small_cells import is_hidden, public_share
from causal_phantom.reports.figures import LIMIT, NEUTRAL, REAL, SYNTHETIC, WIDTH, chart, figure, short
from causal_phantom.stats.intervals import Estimate

_KEY = [Patch(color=REAL, label="Real"), Patch(color=SYNTHETIC, label="Synthetic")]


def _intervals(axes: Axes, estimates: list[Estimate], baseline: float, limit: float) -> None:
    for row, estimate in enumerate(estimates):
        if not is_hidden(estimate):
            axes.plot([estimate.low, estimate.high], [row, row], color=SYNTHETIC)
            axes.plot(estimate.value, row, "o", color=SYNTHETIC)
    axes.axvline(baseline, color=NEUTRAL, label="No leak")
    axes.axvline(limit, color=LIMIT, linestyle="--", label="Limit")


@chart
def attacks(results: list[Attack], limits: Limits) -> Figure:
    canvas = figure(1.1 + 0.28 * len(results))
    left, right = canvas.subplots(1, 2, sharey=True)
    _intervals(left, [attack.auc for attack in results], 0.5, limits.membership_auc)
    _intervals(right, [attack.found.train for attack in results], 0.01, limits.true_positive_rate)
    left.set(title="AUC", ylim=(len(results) - 0.5, -0.5))
    left.set_yticks(range(len(results)), [attack.name for attack in results])
    right.set_title("Patients found, when 1% of strangers are accused")
    right.xaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return canvas


def _bars(values: Mapping[str, tuple[float, str, str]], label: str) -> Figure:
    canvas = figure(0.6 + 0.32 * len(values))
    axes = canvas.subplots()
    lengths, texts, colours = zip(*values.values(), strict=True)
    axes.bar_label(axes.barh(list(values), lengths, color=colours), texts, padding=4)
    axes.set(xlabel=label, xlim=(0, 1.15 * max(*lengths, 0.01)))
    axes.invert_yaxis()
    return canvas


@chart
def identifiability(estimates: Mapping[str, Estimate]) -> Figure:
    colours = [SYNTHETIC, REAL, NEUTRAL, NEUTRAL]
    bars = {
        name: (0 if is_hidden(estimate) else 100 * estimate.value, public_share(estimate), colour)
        for (name, estimate), colour in zip(estimates.items(), colours, strict=False)
    }
    return _bars(bars, "ε-identifiability (%)")


@chart
def wasserstein(gap: Gap) -> Figure:
    bars = {
        "Real split (floor)": (gap.floor, REAL),
        "Synthetic": (gap.synthetic, SYNTHETIC),
        "Random (ceiling)": (gap.ceiling or 0, NEUTRAL),
    }
    return _bars(
        {name: (value, f"{value:.2f}", colour) for name, (value, colour) in bars.items()},
        "Wasserstein distance to the holdout",
    )


@chart
def marginals(gaps: Mapping[str, Gap]) -> Figure:
    worst = sorted(gaps, key=lambda name: gaps[name].floor - gaps[name].synthetic)[:12]
    canvas = figure(0.9 + 0.22 * len(worst))
    axes = canvas.subplots()
    axes.plot([gaps[name].floor for name in worst], range(len(worst)), "o", color=REAL)
    axes.plot([gaps[name].synthetic for name in worst], range(len(worst)), "o", color=SYNTHETIC)
    axes.set_yticks(range(len(worst)), map(short, worst))
    axes.set(
        xlim=0, ylim=(len(worst) - 0.5, -0.5), xlabel="Distance to the holdout (Kolmogorov-Smirnov or total variation)"
    )
    axes.grid(axis="y", color="#eee")
    canvas.legend(handles=_KEY, loc="outside right upper")
    return canvas


@chart
def heatmaps(correlations: Correlations) -> Figure:
    canvas = figure(3.5)
    maps = {
        "Real": correlations.real,
        "Synthetic": correlations.synthetic,
        "Real against synthetic rows": correlations.between,
    }
    panels = canvas.subplots(1, 3)
    for axes, (title, values) in zip(panels, maps.items(), strict=True):
        image = axes.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
        axes.set(title=title, xticks=[], yticks=[])
    count = len(correlations.features)
    ticks = range(0, count, -(-count // 30))
    panels[0].set_yticks(ticks, [short(correlations.features[tick], 20) for tick in ticks], fontsize=6)
    canvas.colorbar(image, ax=panels, shrink=0.7, label="Rank correlation")
    return canvas


@chart
def violins(shapes: list[Violin]) -> Figure:
    rows = -(-len(shapes) // 6)
    canvas = Figure((WIDTH, 1.55 * rows + 0.4))  # laid out by hand: solving the layout of 36 panels takes seconds
    top = 1 - 0.55 / canvas.get_figheight()
    grid = canvas.add_gridspec(rows, 6, left=0.05, right=0.99, bottom=0.01, top=top, wspace=0.45, hspace=0.25)
    for position, shape in enumerate(shapes):
        axes = canvas.add_subplot(grid[position])
        halves = zip((-1, 1), (shape.real, shape.synthetic), shape.quartiles, (REAL, SYNTHETIC), strict=True)
        for side, density, quartiles, colour in halves:
            axes.fill_betweenx(shape.centres, side * np.array(density), color=colour, alpha=0.85, linewidth=0)
            axes.hlines(quartiles, 0, side * np.interp(quartiles, shape.centres, density), "white", ":", linewidth=1)
        offset = 0.04 * max(*shape.real, *shape.synthetic)
        for side, ends, colour in zip((-1, 1), shape.ranges, (REAL, SYNTHETIC), strict=False):
            axes.plot([side * offset] * 2, ends, "_-", color=colour, linewidth=0.8, markersize=4, zorder=0)
        axes.set_title(short(shape.column, 20), fontsize=8, y=1, pad=3)
        axes.set_xticks([])
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(labelsize=7)
        axes.spines["bottom"].set_visible(False)
    canvas.legend(handles=_KEY, loc="upper center", ncols=2)
    return canvas


@chart
def overlap(assignment: Assignment) -> Figure:
    arms = list(assignment.real)
    canvas = figure(1.2 + 0.45 * len(arms))
    panels = canvas.subplots(1, 2, sharex=True, sharey=True)
    sides = (("Real", assignment.real, REAL), ("Synthetic", assignment.synthetic, SYNTHETIC))
    for axes, (title, profiles, colour) in zip(panels, sides, strict=True):
        for arm, profile in profiles.items():
            for shift, spread, shade in (
                (-0.17, profile.propensity_inside, colour),
                (0.17, profile.propensity_outside, NEUTRAL),
            ):
                row = [arms.index(arm) + shift] * 2
                axes.plot(spread[::4], row, color=shade, linewidth=1)
                axes.plot(spread[1::2], row, color=shade, linewidth=6, solid_capstyle="butt")
                axes.plot(spread[2], row[0], "|", color="white", markersize=6)
        axes.set(title=title, xscale="log", xlabel="Propensity for the arm (log scale)")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    panels[0].set_yticks(range(len(arms)), map(short, arms))
    panels[0].set_ylim(len(arms) - 0.5, -0.5)
    return canvas


@chart
def balance(assignment: Assignment) -> Figure:
    arms = [arm for arm in assignment.real if arm in assignment.synthetic]
    canvas = figure(max(3.2, 0.22 * len(arms)))
    shares, differences = canvas.subplots(1, 2)
    for shift, profiles, colour in ((-0.2, assignment.real, REAL), (0.2, assignment.synthetic, SYNTHETIC)):
        shares.barh(np.arange(len(arms)) + shift, [round(profiles[arm].share, 3) for arm in arms], 0.4, color=colour)
    shares.set_yticks(range(len(arms)), map(short, arms))
    shares.set(title="Share of patients", ylim=(len(arms) - 0.5, -0.6))
    shares.xaxis.set_major_formatter(PercentFormatter(1, 0))
    shares.legend(handles=_KEY, loc="lower right")
    real, made = (
        np.concatenate([profiles[arm].balance for arm in arms[1:]])
        for profiles in (assignment.real, assignment.synthetic)
    )
    differences.axline((0, 0), slope=1, color=NEUTRAL, linewidth=1)
    differences.plot(*np.unique(np.c_[real, made], axis=0).T, ".", color=SYNTHETIC, alpha=0.6, markersize=4)
    differences.set(title="Standardised differences from the control", xlabel="Real", ylabel="Synthetic")
    return canvas
