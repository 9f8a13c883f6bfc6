"""Rows of features, with the rare flags of a wide table kept sparse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Points:
    """One matrix in two parts: the columns of `dense`, and then those of `flags`. Most tables have no such flags."""

    dense: np.ndarray
    flags: sparse.csr_array

    @staticmethod
    def of(rows: Points | np.ndarray) -> Points:
        return rows if isinstance(rows, Points) else Points(rows, sparse.csr_array((len(rows), 0), dtype=np.float32))

    @staticmethod
    def stacked(parts: Sequence[Points | np.ndarray]) -> Points:
        points = [Points.of(part) for part in parts]
        flags = sparse.vstack([part.flags for part in points], format="csr")
        return Points(np.concatenate([part.dense for part in points]), flags)

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: slice | np.ndarray) -> Points:
        return Points(self.dense[rows], self.flags[rows])

    @property
    def width(self) -> int:
        return int(self.dense.shape[1] + self.flags.shape[1])

    def beside(self, columns: np.ndarray) -> Points:
        return Points(np.c_[self.dense, columns], self.flags)

    def weighted(self, weights: np.ndarray) -> Points:
        first, flags = self.dense.shape[1], self.flags.copy()
        flags.data = flags.data * weights[first + flags.indices]
        return Points(self.dense * weights[:first], flags)

    def variances(self) -> np.ndarray:
        means, squares = (part.sum(axis=0) / len(self) for part in (self.flags, self.flags.power(2)))
        return np.concatenate([self.dense.var(0), squares - means**2])

    def matrix(self) -> np.ndarray | sparse.csr_matrix:
        """In one piece, as LightGBM reads it."""
        if not self.flags.shape[1]:
            return self.dense
        return sparse.csr_matrix(sparse.hstack([sparse.csr_array(self.dense), self.flags], format="csr"))
