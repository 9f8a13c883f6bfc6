"""What a codec cannot give back because under 11 people hold it, as the rows that lose their value."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from causal_phantom.encoding.categorical import CategoricalCodec, Level, as_level
from causal_phantom.encoding.computed import Computed
from causal_phantom.encoding.formulas import Formula
from causal_phantom.encoding.missingness import GapPatterns
from causal_phantom.encoding.numeric import NumericCodec

DEALT_OUT = "rare levels dealt out to common ones"
POOLED = "rare levels pooled as Other"
PULLED_IN = "extremes pulled in"
FILLED = "rare gaps filled"
BLANKED = "values blanked to match a common pattern of gaps"
CORRECTED = "values corrected to follow the columns that fix them"

Loss = tuple[str, str, np.ndarray]
"""The kind of loss, the column, and for each row whether it is affected."""


def lacking(values: np.ndarray, levels: list[Level]) -> np.ndarray:
    """The rows whose value is none of `levels`."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    known = set(levels)
    return np.array([as_level(value) not in known for value in distinct], bool)[codes]


def level_losses(name: str, values: np.ndarray, levels: list[Level], pooled: bool = False) -> Iterator[Loss]:
    rare = lacking(values, levels)
    yield POOLED if pooled else DEALT_OUT, name, rare & ~pd.isna(values)
    yield FILLED, name, rare & pd.isna(values)


def categorical_losses(columns: dict[str, np.ndarray], codecs: dict[str, CategoricalCodec]) -> Iterator[Loss]:
    for name, codec in codecs.items():
        yield from level_losses(name, columns[name], codec.levels, codec.pool is not None)


def numeric_losses(
    columns: dict[str, np.ndarray], codecs: dict[str, NumericCodec], gaps: list[GapPatterns]
) -> Iterator[Loss]:
    blank: dict[str, np.ndarray] = {}
    for group in gaps:
        blank |= dict(zip(group.columns, np.array(group.patterns)[group.encode(columns)].T, strict=True))
    for name, codec in codecs.items():
        values = columns[name]
        missing, blanked = np.isnan(values), blank.get(name, np.zeros(len(values), bool))
        yield PULLED_IN, name, _beyond(values, codec) & ~blanked
        yield FILLED, name, missing & ~blanked
        yield BLANKED, name, blanked & ~missing


def computed_losses(name: str, columns: dict[str, np.ndarray], column: Computed) -> Iterator[Loss]:
    real = columns[name]
    made = column.values(columns, real if column.drawn else None)
    if isinstance(column.rule, Formula):
        # A half may be rounded either way.
        same = np.isclose(made, real, rtol=1e-9, atol=1e-5 * np.nanstd(real) + _rounding(column.rule), equal_nan=True)
        if not column.drawn:  # or else its own codec has counted them
            yield PULLED_IN, name, _beyond(real, column.rule.codec) & same & ~np.isin(real, column.missing_codes)
    else:
        same = (made == real) | (pd.isna(made) & pd.isna(real))
    # A rare gap in a parent is filled, and counted there.
    yield CORRECTED, name, ~same & column.rule.compute(columns)[1]


def _rounding(formula: Formula) -> float:
    whole = not formula.terms.product and all(weight.is_integer() for weight in formula.terms.weights)
    return 0.0 if whole else formula.codec.marginals[0].grid.step


def _beyond(values: np.ndarray, codec: NumericCodec) -> np.ndarray:
    snapped, (low, high) = codec.snap(values), codec.bounds
    return ((snapped < low) | (snapped > high)) & ~np.isin(values, codec.spikes)
