"""Columns that are computed from others once those are drawn, so that they agree in every row."""

from collections.abc import Collection
from graphlib import TopologicalSorter
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.band_search import find_bands
from causal_phantom.encoding.bands import Band
from causal_phantom.encoding.categorical import Level, as_level, take_levels
from causal_phantom.encoding.formula_search import find_formulas
from causal_phantom.encoding.formulas import Formula, with_gaps


class Computed(BaseModel):
    rule: Formula | Band
    otherwise: Level
    """The value where the rule gives none, because a parent is missing."""
    own_gaps: bool
    """Whether the column can be missing where the rule gives a value."""
    drawn: bool
    """Whether the column also has a variable, for its own gaps or for the rows where the rule gives no value."""
    missing_codes: list[float]

    @classmethod
    def fit(cls, rule: Formula | Band, values: np.ndarray, columns: dict[str, np.ndarray], kind: ColumnType) -> Self:
        made, applies = rule.compute(columns)
        codes = kind.missing_codes if isinstance(rule, Formula) else []  # to a band, a code is one more level
        own_gaps = bool((applies & pd.isna(with_gaps(values, codes)) & ~pd.isna(made)).sum() >= MIN_PEOPLE)
        counts = pd.Series(values[~applies], dtype=values.dtype).value_counts(dropna=False)
        if len(counts) and counts.iloc[0] >= MIN_PEOPLE:
            otherwise, others = as_level(counts.index[0]), counts.iloc[1:].sum()
        else:
            otherwise = rule.steps[0].levels[0] if isinstance(rule, Band) else rule.codec.bounds[0]
            others = counts.sum()
        drawn = own_gaps or bool(others >= MIN_PEOPLE)
        return cls(rule=rule, otherwise=otherwise, own_gaps=own_gaps, drawn=drawn, missing_codes=codes)

    def values(self, columns: dict[str, np.ndarray], own: np.ndarray | None) -> np.ndarray:
        """`own` is what the column's variable gave, if it has one."""
        made, applies = self.rule.compute(columns)
        if own is None:
            return np.where(applies, made, take_levels([self.otherwise], np.zeros(1, int), made.dtype == object))
        return np.where(applies & ~(self.own_gaps & pd.isna(with_gaps(own, self.missing_codes))), made, own)


def find_computed(
    columns: dict[str, np.ndarray], types: dict[str, ColumnType], apart: Collection[str], rng: np.random.Generator
) -> dict[str, Computed]:
    """Parents before the columns that they give. The columns in `apart` are neither: that would end overlap."""
    columns = {name: values for name, values in columns.items() if name not in apart}
    rules: dict[str, Formula | Band] = {**find_formulas(columns, types, rng)}
    rules |= find_bands(columns, types, {name: rule.parents for name, rule in rules.items()}, rng)
    order = TopologicalSorter({name: rule.parents for name, rule in rules.items()}).static_order()
    return {name: Computed.fit(rules[name], columns[name], columns, types[name]) for name in order if name in rules}
