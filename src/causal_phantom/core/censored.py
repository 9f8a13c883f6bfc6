"""Results at a detection limit, such as <5, >= 90 or 90+, which make a column of numbers look like text."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

_RESULT = re.compile(
    r"\s*(?P<sign>[<>]=?|[≤≥])?\s*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*(?(sign)|(?P<plus>\+)?)\s*"
)
_FIRST_LOOK = 50


class Result(NamedTuple):
    number: float
    side: int
    """-1 below the number, 1 above it, and 0 where the number is the result."""


def read_result(text: str) -> Result | None:
    found = _RESULT.fullmatch(text)
    if found is None:
        return None
    sign = found["sign"] or found["plus"]
    return Result(float(found["number"]), 0 if not sign else -1 if sign[0] in "<≤" else 1)


def read_censored(column: pd.Series) -> pd.Series | None:
    """Floats, with each censored result at its limit. None if the column is empty or holds any other text."""
    # Most text columns give themselves away at once.
    if not all(read_result(str(value)) for value in column.iloc[:_FIRST_LOOK].dropna()):
        return None
    codes, distinct = pd.factorize(column)
    numbers = []
    for value in distinct.tolist():
        result = read_result(str(value))
        if result is None:
            return None
        numbers.append(result.number)
    return pd.Series(np.array([*numbers, np.nan])[codes], column.index, name=column.name) if numbers else None
