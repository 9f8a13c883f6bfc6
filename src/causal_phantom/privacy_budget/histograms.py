"""Each column's noisy histogram."""

import numpy as np

from causal_phantom.privacy_budget import domains
from causal_phantom.privacy_budget.allocation import DOMAINS, HISTOGRAMS, Allocation
from causal_phantom.privacy_budget.cells import Cells, LevelCells
from causal_phantom.privacy_budget.curator import Curator
from causal_phantom.privacy_budget.declaration import PublicColumn
from causal_phantom.privacy_budget.denoising import CLEAR, level_counts, ordered_counts
from causal_phantom.privacy_budget.variables import Variable

_ROUGH, _DIGITS = 0.18, 0.02  # of a number's budget go to placing its cells, and to how it was rounded
_PEOPLE_PER_NOISE = 20  # in a cell
_FEWEST_CELLS = 6
_LEAST_SHARE = 0.005


def measure_levels(curator: Curator, budget: Allocation, column: PublicColumn, cells: LevelCells) -> Variable:
    counts, noise = curator.counts([cells], budget.of(HISTOGRAMS, column.name))
    kept = np.r_[level_counts(counts[:-1], noise), _gaps(counts, noise, column)]
    if column.complete:  # each arm and each outcome must occur
        kept[:-1] = kept[:-1].clip(min=_LEAST_SHARE * max(kept.sum(), 1))
    return _variable([cells], kept if kept.any() else np.arange(len(kept)) == counts.argmax())


def measure_numbers(
    curator: Curator, budget: Allocation, column: PublicColumn, people: int, endings: LevelCells | None = None
) -> Variable:
    """With `endings`, the column is a follow-up time, and is counted for each way in which follow-up ends."""
    cost = budget.of(HISTOGRAMS, column.name)
    whole = domains.find_range(curator, column, people, budget.of(DOMAINS, column.name))
    if domains.has_few_values(whole):
        cells = domains.cell_for_each_value(whole)
    else:
        parts = (_ROUGH, _DIGITS, 1 - _ROUGH - _DIGITS)
        rough, digits, cost = (budget.of(HISTOGRAMS, column.name, part) for part in parts)
        wanted = np.clip(people * (2 * cost.rho) ** 0.5 / _PEOPLE_PER_NOISE, _FEWEST_CELLS, domains.MOST_CELLS)
        cells = domains.find_cells(curator, column, whole, int(wanted), rough)
        cells = domains.find_rounding(curator, cells, digits)
    if endings is None:
        counts, noise = curator.counts([cells], cost)
        known = ordered_counts(counts[:-1], noise) if cells.edges else counts[:-1]
        return _variable([cells], np.r_[known, _gaps(counts, noise, column)])
    cost = cost._replace(rho=cost.rho + budget.of(HISTOGRAMS, endings.name).rho)
    counts, noise = curator.counts([cells, endings], cost)
    crossed = np.zeros((cells.size, endings.size))
    for ending, of_ending in enumerate(counts.reshape(crossed.shape).T[:-1]):
        times = of_ending[:-1]
        # An ending that nobody has, such as a declared competing event, must not be made of noise.
        if cells.edges and max(times.max(), times.sum() / len(times) ** 0.5) > CLEAR * noise:
            crossed[:-1, ending] = ordered_counts(times, noise)
    return _variable([cells, endings], crossed.ravel())


def _gaps(counts: np.ndarray, noise: float, column: PublicColumn) -> float:
    return counts[-1] if counts[-1] > CLEAR * noise and not column.complete else 0.0


def _variable(parts: list[Cells], counts: np.ndarray) -> Variable:
    """Where noise has left nobody, everybody gets a gap."""
    shares = counts / counts.sum() if counts.any() else np.arange(len(counts)) == len(counts) - 1
    return Variable(parts=parts, shares=shares.astype(float).tolist())
