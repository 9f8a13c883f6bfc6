"""A column of blood pressures, such as 120/80, as its two numbers."""

import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.sources.numerals import first_row

_PAIR = r"(?i)^(?P<systolic>\d{2,3}) ?/ ?(?P<diastolic>\d{1,3})(?: ?mm ?hg)?$"


def split_pressures(column: pd.Series) -> dict[str, pd.Series]:
    """Nothing for other text, or for other pairs: a visual acuity of 20/40, a dose of 160/25."""
    if not column.str.contains("/", regex=False).any():
        return {}
    codes, distinct = pd.factorize(column)
    pairs = pd.Series(distinct, dtype="str").str.extract(_PAIR).astype(float)
    odd = pairs["systolic"].isna()
    pairs = pairs.reindex(codes).set_axis(column.index)
    high, low = pairs["systolic"], pairs["diastolic"]
    plausible = high.between(50, 300) & low.between(30, 200) & (high > low) & (high < 4 * low)
    if plausible.sum() < 0.8 * column.count():
        return {}
    if odd.any():
        raise InputError(
            f"Column '{column.name}' holds blood pressures, but row {first_row(codes, odd)} is not one. Correct it, "
            "or list the column under table.text_columns."
        )
    return {f"{column.name}_{part}": half if half.hasnans else half.astype("int64") for part, half in pairs.items()}
