"""What a codec cannot give back because under 11 people hold it, as the rows that lose their value."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from causal_phantom.encoding.categorical import CategoricalCodec, Level, as_level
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


def level_losses(name: str, values: np.ndarray, levels: list[Level], pooled: bool = False) -> Iterator[Loss]:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    known = set(levels)
    rare = np.array([as_level(value) not in known for value in distinct], bool)[codes]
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
        snapped, (low, high) = codec.marginals[0].grid.snap(values), codec.bounds
        yield PULLED_IN, name, ((snapped < low) | (snapped > high)) & ~blanked & ~np.isin(values, codec.spikes)
        yield FILLED, name, missing & ~blanked
        yield BLANKED, name, blanked & ~missing
