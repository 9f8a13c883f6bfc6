"""Real values as numbers or labels. Each is read alone, so that no person changes how another's is read."""

from typing import Literal

import numpy as np
import pandas as pd

from causal_phantom.core.study import arm_labels

ValueType = Literal["number", "text", "boolean"]

_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}
_TIMES = {"date", "datetime", "datetime64", "timedelta", "timedelta64", "time", "period"}


def type_of(column: pd.Series, labels: bool = False) -> ValueType | None:
    """None for dates and times. Types are public, and they are the one thing that is taken from a whole column.

    Unless it is known to hold `labels`, text that is mostly numbers or results such as <5 is a number.
    """
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    found = pd.api.types.infer_dtype(values)
    if found in _TIMES:
        return None
    if found == "boolean":
        return "boolean"
    if found in _NUMBERS:
        return "text" if column.dtype == "str" else "number"
    return "number" if not labels and 2 * np.isfinite(as_numbers(column)).sum() > column.count() else "text"


def as_numbers(column: pd.Series) -> np.ndarray:
    """NaN for whatever is no finite number. A result such as <5 counts as its limit."""
    if column.dtype.kind not in "iufb":
        column = column.astype("str").str.lstrip("<>=≤≥ ")
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def as_labels(column: pd.Series) -> pd.Series:
    """The same for 1 and 1.0."""
    return arm_labels(column).str.strip()


def positions(column: pd.Series, levels: list[str]) -> np.ndarray:
    """Of each value among `levels`, whatever its letter case; -1 for a gap or another value."""
    return pd.Index([level.casefold() for level in levels]).get_indexer(as_labels(column).str.casefold())
