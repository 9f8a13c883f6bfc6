"""The rare flags of a wide table, which the audit reads as sparse matrices."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from causal_phantom.stats.flags import flag_matrix, is_flag, many_flags

_COMMONEST = 100
_COMMON_SHARE = 0.05


def find_rare_flags(tables: Sequence[pd.DataFrame]) -> list[str]:
    """What is a flag in all the tables, and common in none. The first two of them decide which are the commonest."""
    names = [name for name in many_flags(tables[0]) if all(is_flag(table[name]) for table in tables[1:])]
    holders = np.array([[np.count_nonzero(table[name].to_numpy()) for name in names] for table in tables])
    rare = (_COMMON_SHARE * np.array([len(table) for table in tables]) >= holders.T).all(1)
    rare[np.argsort(-holders[:2].sum(0), kind="stable")[:_COMMONEST]] = False
    return [names[position] for position in np.flatnonzero(rare)]


class RareFlags(NamedTuple):
    names: list[str]
    train: sparse.csr_array
    holdout: sparse.csr_array
    synthetic: sparse.csr_array

    @classmethod
    def of(cls, tables: Sequence[pd.DataFrame], names: list[str]) -> Self:
        return cls(names, *(flag_matrix(table, names) for table in tables))

    @property
    def matrices(self) -> tuple[sparse.csr_array, ...]:
        return self.train, self.holdout, self.synthetic

    def keys(self, ignored: Collection[str] = ()) -> list[np.ndarray]:
        """For each table, a number for each row that is equal only for rows with the same flags."""
        values = np.random.default_rng(0).integers(2**64, size=len(self.names), dtype=np.uint64)
        values[[name in ignored for name in self.names]] = 0
        return [matrix.astype(np.uint64) @ values for matrix in self.matrices]  # overflow only mixes the bits
