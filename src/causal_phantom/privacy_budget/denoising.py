"""From noisy counts, some of them negative, to shares."""

import numpy as np
from scipy.optimize import isotonic_regression

CLEAR = 3.5
"""A count of so many standard deviations of its noise is hardly ever noise alone."""


def level_counts(counts: np.ndarray, noise: float) -> np.ndarray:
    return np.where(counts > 2 * noise, counts, 0)


def ordered_counts(counts: np.ndarray, noise: float) -> np.ndarray:
    """Thin tails move inwards, since a few phantom people far out would move a mean a long way."""
    counts = _tail_moved_in(_tail_moved_in(counts, noise)[::-1], noise)[::-1]
    below = isotonic_regression(counts.cumsum()).x.clip(0, max(counts.sum(), 0))
    return np.diff(below, prepend=0)


def _tail_moved_in(counts: np.ndarray, noise: float) -> np.ndarray:
    totals = counts.cumsum()
    clear = (totals > CLEAR * noise * np.sqrt(np.arange(len(counts)) + 1)) & (counts > noise) | (counts > CLEAR * noise)
    if not clear.any():
        return counts
    first = int(clear.argmax())
    return np.r_[np.zeros(first), max(totals[first], counts[first] / 2), counts[first + 1 :]]
