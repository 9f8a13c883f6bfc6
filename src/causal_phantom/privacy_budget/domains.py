"""Each column's cells. What the user has not declared is found with noise."""

import numpy as np
import pandas as pd

from causal_phantom.core.small_cells import OTHER
from causal_phantom.privacy_budget.accounting import Charge
from causal_phantom.privacy_budget.cells import LevelCells, NumberCells
from causal_phantom.privacy_budget.curator import Curator
from causal_phantom.privacy_budget.declaration import PublicColumn
from causal_phantom.privacy_budget.denoising import CLEAR, ordered_counts
from causal_phantom.privacy_budget.settings import MOST_DECIMALS
from causal_phantom.privacy_budget.values import as_labels

MOST_CELLS = 32
_POWERS = 2.0 ** np.arange(-20, 51)
_ODD_SHARE = 0.05  # of values may have more decimals than are released
_EVEN_SHARE = 0.15  # of the cells are spread by width and not by people, so that tails have some


def find_levels(curator: Curator, column: PublicColumn, cost: Charge) -> LevelCells:
    """Those that are found come commonest first."""
    if column.is_declared:
        levels = as_labels(pd.Series(column.domain.levels or [False, True], dtype=object)).tolist()
    else:
        counts = curator.common_labels(column.name, cost)
        levels = sorted(counts, key=lambda level: -counts[level])
    pooled = column.type == "text" and not column.is_declared and not column.complete
    spellings: dict[str, str] = {}
    for level in [*levels, *[OTHER] * pooled]:
        spellings.setdefault(level.casefold(), level)
    return LevelCells(name=column.name, levels=list(spellings.values()), pooled=pooled)


def find_range(curator: Curator, column: PublicColumn, people: float, cost: Charge) -> NumberCells:
    """One cell, from the lowest value to the highest; or none, if too few people have a value."""
    lower, upper, decimals = column.domain.lower, column.domain.upper, column.domain.decimals
    if lower is None or upper is None:
        bounds = _find_bounds(curator, column.name, cost._replace(rho=cost.rho * 0.7))
        if bounds is None:
            return NumberCells(name=column.name, edges=[], decimals=0)
        lower = min(bounds[0], np.inf if upper is None else upper) if lower is None else lower
        upper = max(bounds[1], lower) if upper is None else upper
    if decimals is None:
        counts, noise = curator.decimals(column.name, cost._replace(rho=cost.rho * 0.3))
        decimals = int(np.flatnonzero(counts > max(_ODD_SHARE * min(people, counts.sum()), 4 * noise)).max(initial=0))
        if decimals > MOST_DECIMALS or counts.max() < 4 * noise:  # unrounded, or not known
            decimals = int(np.clip(4 - np.floor(np.log10((upper - lower) or 1)), 0, 12))
    steps = 10.0**decimals
    first = np.ceil(lower * steps - 1e-6)
    last = max(np.floor(upper * steps + 1e-6), first)
    return NumberCells(name=column.name, edges=[(first - 0.5) / steps, (last + 0.5) / steps], decimals=decimals)


def _find_bounds(curator: Curator, name: str, cost: Charge) -> tuple[float, float] | None:
    """From counts by sign and power of two. The bounds lie one power beyond those that many people have."""
    ends = _POWERS * (1 + 1e-9)
    edges = np.r_[-ends[::-1], ends]
    counts, noise = curator.counts([NumberCells(name=name, edges=edges.tolist(), decimals=0)], cost)
    counts, least = counts[:-1], (CLEAR + 1) * noise  # there are many empty cells
    # A long tail is too thin to show in any one power, but shows in three together.
    thin = np.convolve(np.where(counts > least, 0, counts), np.ones(3), "same")
    held = np.flatnonzero((counts > least) | ((thin > 3**0.5 * least) & (counts > noise)))
    if not len(held):
        return None
    zero = len(_POWERS) - 1
    low, high = edges[held[0]], edges[held[-1] + 1]
    lower = 0 if held[0] == zero else low / 2 if low > 0 else low * 2
    upper = 0 if held[-1] == zero else high * 2 if high > 0 else high / 2
    return float(lower), float(upper)


def has_few_values(whole: NumberCells) -> bool:
    return not whole.edges or (whole.edges[-1] - whole.edges[0]) * 10.0**whole.decimals < MOST_CELLS + 0.5


def cell_for_each_value(whole: NumberCells) -> NumberCells:
    return _cut(whole, np.linspace(whole.edges[0], whole.edges[-1], 2 * MOST_CELLS + 1)) if whole.edges else whole


def find_cells(curator: Curator, column: PublicColumn, whole: NumberCells, wanted: int, cost: Charge) -> NumberCells:
    """About `wanted` cells with equal numbers of people, placed by a first, rough histogram."""
    low, high = whole.edges
    step, width = 10.0**-whole.decimals, (high - low) / MOST_CELLS
    halved = low + width / 2.0 ** np.arange(1, 7)  # costs and counts crowd near their lower bound
    rough = _cut(whole, np.r_[np.linspace(low, high, MOST_CELLS + 1), halved])
    counts, noise = curator.counts([rough], cost)
    counts, edges = ordered_counts(counts[:-1], noise), np.array(rough.edges)
    if len(held := np.flatnonzero(counts)):
        # A bound that was found is a generous one.
        margin = 1 + (held[-1] - held[0]) // 2
        first = max(held[0] - margin, 0) if column.domain.lower is None else 0
        last = min(held[-1] + margin, len(counts) - 1) if column.domain.upper is None else len(counts) - 1
        counts, edges = counts[first : last + 1], edges[first : last + 2]
    whole = whole.model_copy(update={"edges": [edges[0], edges[-1]]})
    if has_few_values(whole):
        return cell_for_each_value(whole)
    by_people, by_width = np.r_[0, counts.cumsum()] / (counts.sum() or 1), (edges - edges[0]) / np.ptp(edges)
    position = (1 - _EVEN_SHARE) * by_people + _EVEN_SHARE * by_width
    inner = np.interp(np.linspace(0, position[-1], wanted + 1), position, edges)
    # People often heap at a bound: no costs at all, or alive for all 30 days.
    return _cut(whole, np.r_[inner, edges[0] + step, edges[-1] - step])


def find_rounding(curator: Curator, cells: NumberCells, cost: Charge) -> NumberCells:
    """Without any rounding, one value in ten ends in 0."""
    (others, zeros), noise = curator.last_digits(cells, cost)
    excess = zeros - others / 9
    is_clear = excess > CLEAR * (noise**2 + max(others, 0) / 9) ** 0.5
    return cells.model_copy(update={"rounded": min(excess / max(zeros + others, 1), 1.0) if is_clear else 0.0})


def _cut(whole: NumberCells, at: np.ndarray) -> NumberCells:
    steps = 10.0**whole.decimals
    first, last = np.rint(np.array([whole.edges[0], whole.edges[-1]]) * steps + 0.5)
    starts = np.unique(np.r_[first, np.rint(at * steps + 0.5).clip(first, last), last])
    return whole.model_copy(update={"edges": ((starts - 0.5) / steps).tolist()})
