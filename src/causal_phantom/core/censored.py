"""Results at a detection limit, such as <5, >= 90 or 90+, which make a column of numbers look like text."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.small_cells import MIN_PEOPLE

_RESULT = re.compile(
    r"\s*(?P<sign>[<>]=?|[≤≥])?\s*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*(?(sign)|(?P<plus>\+)?)\s*"
)
_FIRST_LOOK = 50
_HAIR = 1e-12


class Result(NamedTuple):
    number: float
    side: int
    """-1 below the number, 1 above it, and 0 where the number is the result."""

    @property
    def stand_in(self) -> float:
        """A hair beyond the limit, so that <5 sorts before a measured 5 and is not taken for one."""
        return self.number + self.side * _HAIR * max(abs(self.number), 1)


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


def has_censored(column: pd.Series) -> bool:
    """Whether the column holds only results, and some are censored."""
    results = [read_result(str(value)) for value in column.dropna().unique()]
    return all(results) and any(result and result.side for result in results)


class Notation(BaseModel):
    """How a text column writes its numbers."""

    limits: dict[str, Result]
    """The censored results that 11 people hold, by their commonest spelling. Rarer ones count as their number."""
    least_decimals: int

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        spellings = defaultdict[Result, Counter[str]](Counter)
        decimals = set()
        for text, count in column.astype("str").value_counts().items():
            result = read_result(text)
            if result and result.side:
                spellings[result][text] = count
            elif "e" not in text.lower():
                decimals.add(len(text.strip().partition(".")[2]))
        limits = {
            counts.most_common(1)[0][0]: result
            for result, counts in sorted(spellings.items())
            if counts.total() >= MIN_PEOPLE
        }
        return cls(limits=limits, least_decimals=min(decimals, default=0))

    def read(self, column: pd.Series) -> np.ndarray:
        """NaN for a gap, and for text that is no result."""
        codes, distinct = pd.factorize(column)
        limits = set(self.limits.values())
        results = (read_result(str(value)) for value in distinct.tolist())
        numbers = [np.nan if not found else found.stand_in if found in limits else found.number for found in results]
        return np.array([*numbers, np.nan])[codes]

    def write(self, values: np.ndarray) -> np.ndarray:
        codes, distinct = pd.factorize(values)
        spellings = {result.stand_in: text for text, result in self.limits.items()}
        digits = self.least_decimals
        texts = [
            spellings.get(value) or np.format_float_positional(value, min_digits=digits, trim="k" if digits else "-")
            for value in distinct
        ]
        return np.array([*texts, None], object)[codes]
