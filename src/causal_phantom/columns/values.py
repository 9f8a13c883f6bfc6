"""One column's distinct values and their counts, on which every test of the plan works."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.stats.flags import is_flag

_MOST_TEXTS = 2000


@dataclass(frozen=True)
class Values:
    name: str
    stored_as: Literal["number", "text", "date", "other"]
    distinct: np.ndarray
    """Numbers in rising order; text by falling count."""
    counts: np.ndarray

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        if is_flag(column):  # a table can have thousands, and they need no sorting
            ones = np.count_nonzero(column.to_numpy())
            counts = np.array([len(column) - ones, ones])
            return cls(str(column.name), "number", np.flatnonzero(counts).astype(float), counts[counts > 0])
        name, kind = str(column.name), ColumnType.of(column).kind
        if kind == "text":
            counts = column.astype("str").value_counts()
            return cls(name, "text", counts.index.to_numpy(object), counts.to_numpy())
        if kind in ("number", "integer", "boolean"):
            return cls.of_numbers(name, column.astype("Float64") if column.dtype.kind == "O" else column)
        return cls(name, "date" if kind in ("date", "timestamp") else "other", np.zeros(0), np.zeros(0, int))

    @classmethod
    def of_numbers(cls, name: str, column: pd.Series) -> Self:
        numbers = column.to_numpy(float, na_value=np.nan)
        return cls(name, "number", *np.unique(numbers[np.isfinite(numbers)], return_counts=True))

    def without(self, numbers: list[float]) -> Values:
        kept = ~np.isin(self.distinct, numbers)
        return Values(self.name, self.stored_as, self.distinct[kept], self.counts[kept])

    @cached_property
    def people(self) -> int:
        return int(self.counts.sum())

    @property
    def levels(self) -> int:
        return len(self.distinct)

    @property
    def uniqueness(self) -> float:
        """1 where everyone has a value of their own."""
        return self.levels / max(self.people, 1)

    @property
    def rare_share(self) -> float:
        return self.share(self.counts < MIN_PEOPLE)

    @cached_property
    def whole(self) -> bool:
        return self.stored_as == "number" and bool((np.rint(self.distinct) == self.distinct).all())

    def share(self, matches: np.ndarray) -> float:
        """Of the people, given whether each distinct value matches."""
        return float(self.counts[matches].sum() / max(self.people, 1))

    def quantile(self, share: float) -> float:
        return float(self.distinct[self.counts.cumsum().searchsorted(share * self.people)])

    @cached_property
    def texts(self) -> pd.Series:
        """How many people hold each text. Of very many, an even spread stands for all."""
        step = -(-self.levels // _MOST_TEXTS) or 1
        return pd.Series(self.counts[::step], pd.Index(self.distinct[::step], dtype="str").str.strip())

    def share_matching(self, pattern: str) -> float:
        """Of the people whose text contains the pattern."""
        return float(self.texts[self.texts.index.str.contains(pattern)].sum() / max(self.texts.sum(), 1))
