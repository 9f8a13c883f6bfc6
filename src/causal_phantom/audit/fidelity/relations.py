"""How much of a set of real relations a synthetic table kept, with the sampling noise taken out.

A plain slope of synthetic on real figures is below 1 even for fresh real people, because the real figures are partly
noise. So the holdout serves as an instrument: the slope is (synthetic . holdout) / (train . holdout). The holdout's
noise is in neither of the other tables, and only the population's relations survive those products.
"""

from typing import NamedTuple

import numpy as np

from causal_phantom.stats.intervals import Estimate

_STANDARD_ERRORS = 2.58  # a 99% interval, as three sets of relations are judged at once


class Relations(NamedTuple):
    """In one table, the mean product of each column of `left` with each column of `right`."""

    left: np.ndarray
    right: np.ndarray

    def means(self) -> np.ndarray:
        return self.left.T @ self.right / len(self.left)

    def weighted_sum(self, weights: np.ndarray) -> tuple[float, float]:
        """The sum of `weights * means()`, and its sampling variance."""
        by_person = ((self.left @ weights) * self.right).sum(1, dtype=float)
        return by_person.mean(), by_person.var() / len(by_person)


def share_kept(
    train: Relations, holdout: Relations, synthetic: Relations, *, counted: np.ndarray | bool = True
) -> Estimate | None:
    """The slope over the `counted` relations. None if the holdout does not confirm that there are any to keep."""
    confirmed, variance = holdout.weighted_sum(train.means() * counted)
    if confirmed <= _STANDARD_ERRORS * variance**0.5 + 1e-9:
        return None
    instrument = holdout.means() * counted
    real, real_variance = train.weighted_sum(instrument)
    made, made_variance = synthetic.weighted_sum(instrument)
    slope, margin = made / real, _STANDARD_ERRORS * (real_variance + made_variance) ** 0.5 / real
    return Estimate(value=round(slope, 3), low=round(slope - margin, 3), high=round(slope + margin, 3))


def z_scores(matrix: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and variance 1, so that mean products are correlations. A constant becomes 0."""
    centred = matrix - matrix.mean(0, dtype=float).astype(matrix.dtype)
    spread = centred.std(0)
    return centred / np.where(spread > 1e-6, spread, np.inf)


def arm_contrasts(codes: np.ndarray, real_shares: np.ndarray) -> np.ndarray:
    """A column for each arm but the control. Its mean product with a z-score is the standardised difference.

    Each arm is weighted by the precision of its real difference, so that a tiny arm's noise cannot drown the rest.
    """
    inside = codes[:, None] == np.arange(len(real_shares))
    shares = inside.mean(0)
    averaging = inside / np.where(shares > 0, shares, 1)
    precision = real_shares[1:] * real_shares[0] / np.maximum(real_shares[1:] + real_shares[0], 1e-9)
    comparable = (shares[1:] > 0) & (shares[0] > 0)
    return ((averaging[:, 1:] - averaging[:, :1]) * comparable * np.sqrt(precision)).astype(np.float32)
