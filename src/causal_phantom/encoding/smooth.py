"""A smooth density from few numbers: its logarithm is a polynomial in the value, or in the value's logarithm."""

import numpy as np
from numpy.polynomial.legendre import legvander

# Rules of thumb, chosen by trial on the benchmark tables.
_CELLS = 32
_DEGREES = (1, 2, 3, 4, 6, 8)
_PRICE = 4  # of each coefficient, in deviance: twice Akaike's, because a coefficient also leaks
_ROUNDS = 3


def cell_edges(low: float, high: float, step: float) -> np.ndarray:
    """Between grid points and at fixed distances, so that they tell nothing of the people between `low` and `high`."""
    # Normal scores change fastest at the ends, so the outermost cells are halved a few times.
    outermost = 0.5 ** np.arange(1, 4) / _CELLS
    inner = low + (high - low) * np.r_[outermost, np.arange(1, _CELLS) / _CELLS, 1 - outermost]
    if low + step > 0:
        inner = np.r_[inner, np.geomspace(low + step, high + step, _CELLS + 1)[1:-1] - step]
    if step:
        inner = (np.rint(inner / step - 0.5) + 0.5) * step
    margin = max(step / 2, (high - low) * 1e-9)
    return np.r_[low, np.unique(inner[(inner > low + margin) & (inner < high - margin)]), high]


def smooth_shares(counts: np.ndarray, widths: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The share of each cell, by the Poisson regression that is best after paying for its coefficients."""
    best, lowest = widths / widths.sum(), np.inf
    for scale in (centres, np.log(centres / centres[0])) if centres[0] > 0 else (centres,):
        powers = legvander(2 * (scale - scale[0]) / np.ptp(scale) - 1, max(_DEGREES))
        expected = counts + 0.5
        for degree in (degree for degree in _DEGREES if degree < len(counts)):
            expected = _poisson_fit(powers[:, : degree + 1], counts, widths, expected)
            shares = expected / expected.sum()
            if (cost := _PRICE * degree - 2 * counts @ np.log(shares)) < lowest:
                best, lowest = shares, cost
    return best


def _poisson_fit(design: np.ndarray, counts: np.ndarray, widths: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """A few of Newton's steps from `expected`. The limits keep a poor fit finite."""
    ridge, most = 1e-8 * np.eye(design.shape[1]), np.log(counts.sum())
    for _ in range(_ROUNDS):
        target = expected * np.log(expected / widths) + counts - expected
        slopes = np.linalg.solve((design.T * expected) @ design + ridge, design.T @ target)
        expected = np.exp(np.minimum(np.maximum(design @ slopes + np.log(widths), -7), most))
    return expected
