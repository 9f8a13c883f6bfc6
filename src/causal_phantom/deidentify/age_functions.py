"""Columns that age alone decides, such as its square. Beside a pooled age they would give it back."""

import numpy as np
import pandas as pd

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.deidentify.ages import POOLED
from causal_phantom.stats.flags import flag_matrix

_MOST_UNEXPLAINED = 0.01


def pool_functions_of_age(numbers: pd.DataFrame, true_years: pd.Series, pooled: pd.Series) -> dict[str, pd.Series]:
    """The columns in which the `pooled` people now have the value of a 90-year-old."""
    years, changed = np.floor(true_years), {}
    for name, column in numbers.items():
        known = column.notna() & years.notna()
        # The product of an age and a flag is a function of age wherever it is not zero.
        for rows in (known, known & (column != 0)):
            if (rows & pooled).any() and _follows(column[rows], years[rows]):
                younger = years[rows & (years <= POOLED)]
                like = younger.index[younger == younger.max()] if len(younger) else years.index[rows]
                changed[str(name)] = column.mask(rows & pooled, column[like].quantile(0.5, interpolation="lower"))
                break
    return changed


def flags_unrelated_to_age(table: pd.DataFrame, flags: list[str], ages: pd.DataFrame) -> list[str]:
    """Those that every one of the `ages`, in years, is far from deciding. They need no closer look."""
    if not flags:
        return []
    matrix, unrelated = flag_matrix(table, flags), np.ones(len(flags), bool)
    for _, years in np.floor(ages).items():
        rows_by_year = years.groupby(years).indices.values()
        if not rows_by_year:
            continue
        people = np.array([[len(rows)] for rows in rows_by_year])
        holders = np.array([matrix[rows].sum(axis=0) for rows in rows_by_year], float)
        within = (holders * (1 - holders / people)).sum(0)
        unrelated &= within >= _MOST_UNEXPLAINED * holders.sum(0) * (1 - holders.sum(0) / people.sum())
    return [name for name, passed in zip(flags, unrelated, strict=True) if passed]


def _follows(values: pd.Series, years: pd.Series) -> bool:
    freedom = len(values) - years.nunique()
    if freedom < MIN_PEOPLE:
        return False
    unexplained = ((values - values.groupby(years).transform("mean")) ** 2).sum() / freedom
    return bool(unexplained < _MOST_UNEXPLAINED * values.var())
