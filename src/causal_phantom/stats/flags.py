"""Flags: columns of 0 and 1, or of yes and no, without gaps. Claims tables have thousands, and nearly all cells are 0.

In a data frame a flag costs one byte for each person. Models read flags as a sparse matrix, or in blocks of rows.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MANY_FLAGS

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def is_flag(column: pd.Series) -> bool:
    """A column that is 0 for everyone is a flag too, so that a rare flag stays one in any part of the table."""
    kind = column.dtype.kind
    if kind not in "biuf" or not len(column) or (not isinstance(column.dtype, np.dtype) and column.hasnans):
        return False
    values = column.to_numpy()
    if kind == "f":
        return bool(((values == 0) | (values == 1)).all())
    return kind == "b" or bool(values.max() <= 1 and values.min() >= 0)


def many_flags(frame: pd.DataFrame) -> list[str]:
    """The flags of a wide table, in its order, and none for any other table."""
    if frame.shape[1] <= MANY_FLAGS:
        return []
    names = [name for name in frame if is_flag(frame[name])]
    return names if len(names) > MANY_FLAGS else []


def flag_matrix(frame: pd.DataFrame, names: Sequence[str]) -> csr_array:
    """People by flags, in float32. No dense copy is made."""
    from scipy.sparse import csc_array

    holders = [_holders(frame[name]) for name in names]
    starts = np.cumsum([0, *map(len, holders)], dtype=np.int32)
    rows = np.concatenate([np.empty(0, np.int32), *holders])
    return csc_array((np.ones(len(rows), np.float32), rows, starts), shape=(len(frame), len(names))).tocsr()


def _holders(column: pd.Series) -> np.ndarray:
    if len(column) and not is_flag(column):
        raise InputError(f"Column '{column.name}' is a flag, so it must hold only 0 and 1, without gaps.")
    return np.flatnonzero(column.to_numpy(bool)).astype(np.int32)
