"""Released columns that no attack could use. Weak evidence is not safety: they could be copies."""

import numpy as np
import pandas as pd

from causal_phantom.audit.tables import Tables

_MOSTLY = 0.5


def uncovered_columns(synthetic: pd.DataFrame, tables: Tables) -> dict[str, str]:
    """For each such column of `synthetic`, the reason."""
    compared = {name.strip().casefold() for name in tables.columns}
    found = {
        name: "no real column has its name"
        for name, column in synthetic.items()
        if name.strip().casefold() not in compared and column.nunique() > 1 and not _numbers_the_rows(column)
    }
    for position, name in enumerate(tables.space.columns):
        train, holdout, made = (matrix[:, position] for matrix in tables.mixed)
        is_text = position in tables.text_positions
        # The holdout shows how many strange values an honest sample has, as it has many in a column of rare codes.
        if _share_strange(made, train, is_text) > _MOSTLY + _share_strange(holdout, train, is_text) / 2:
            found[name] = "its values are spelt in another way" if is_text else "its values are on another scale"
    return found


def _numbers_the_rows(column: pd.Series) -> bool:
    """Replicates each count from 1 again."""
    if column.dtype.kind not in "iu" or column.isna().any():
        return False
    numbers = column.to_numpy("int64")
    return bool(numbers[0] in (0, 1) and ((np.diff(numbers) == 1) | (numbers[1:] == numbers[0])).all())


def _share_strange(values: np.ndarray, real: np.ndarray, is_text: bool) -> float:
    values, real = values[~np.isnan(values)], real[~np.isnan(real)]
    if not len(values) or not len(real):
        return float(len(values) > 0)
    if is_text:
        return float(1 - np.isin(values, real).mean())
    low, high = np.quantile(real, [0.005, 0.995])
    return float(((values < low) | (values > high)).mean())
