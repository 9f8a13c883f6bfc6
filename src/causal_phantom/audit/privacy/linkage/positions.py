"""Where each value lies among the real people's, so that agreement can be weighed by its rarity."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from causal_phantom.audit.tables import Tables


class Positions(NamedTuple):
    """[row, column]: the real people first (training rows, then the holdout), and then the synthetic rows.

    Both real sets are pooled throughout, so nothing here depends on which of them a person is in.
    """

    below: np.ndarray
    """The share of real people below the value. A synthetic number counts as the nearest real one."""
    held: np.ndarray
    """The share of real people who hold it."""
    ordered: np.ndarray
    """For each column, whether neighbouring values are alike, as those of a number are."""
    members: int
    people: int
    flags: sparse.csr_array
    """[row, flag]: the rare flags of a wide table, which are not among the columns above."""

    @classmethod
    def of(cls, tables: Tables) -> Self:
        train, holdout, synthetic = tables.mixed
        people, width = len(train) + len(holdout), train.shape[1]
        below, held = (np.empty((people + len(synthetic), width), np.float32, order="F") for _ in range(2))
        ordered = np.zeros(width, bool)
        for column, name in enumerate(tables.space.columns):
            values = np.r_[train[:, column], holdout[:, column], synthetic[:, column]]
            labels = tables.space.levels.get(name)
            is_number = labels is None
            if labels and None in labels:
                values[values == labels.index(None)] = np.nan
            below[:, column], held[:, column], levels = _place(values, people, is_number)
            ordered[column] = is_number and levels > 3
        return cls(below, held, ordered, len(train), people, sparse.vstack(tables.rare.matrices, format="csr"))

    @property
    def flag_shares(self) -> np.ndarray:
        """The share of real people who hold each rare flag."""
        return self.flags[: self.people].sum(axis=0, dtype=float) / self.people

    def bins(self, column: int, count: int, shift: float = 0) -> np.ndarray:
        """A whole number for each row: a number's quantile bin, or a category's level."""
        below = self.below[:, column]
        if self.ordered[column]:
            return np.where(below < GAP, (below + self.held[:, column] / 2) * count + shift, count + 1).astype(np.int64)
        return np.rint(below * np.float64(self.people)).astype(np.int64)


GAP, _UNSEEN = 2.0, 4.0  # so far from every real value that only their like agree with them


def _place(values: np.ndarray, people: int, is_number: bool) -> tuple[np.ndarray, np.ndarray, int]:
    real = values[:people]
    known = ~np.isnan(real)
    distinct, counts = np.unique(real[known], return_counts=True)
    nearest = ((distinct[1:] + distinct[:-1]) / 2).searchsorted(values)
    shares = np.r_[counts, 0] / len(real)  # the last stands in where a column has nothing but gaps
    below, held = (shares.cumsum() - shares)[nearest], shares[nearest]
    if not is_number:
        below[np.r_[distinct, np.nan][nearest] != values] = _UNSEEN
    gaps = np.isnan(values)
    below[gaps], held[gaps] = GAP, 1 - known.mean()
    return below, held, len(distinct)
