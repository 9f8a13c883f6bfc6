"""The baseline table: each covariate by arm, with its standardised difference from the control."""

import numpy as np
import pandas as pd

from causal_phantom.cohort.arms import arm_sizes
from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import arm_labels

_MOST_LEVELS = 12
COLUMNS = ["variable", "arm", "people", "is_share", "mean", "sd", "standardised_difference"]


def baseline_table(cohort: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """One row for each variable and arm, the control first. `people` have the variable recorded.

    The difference is over the root of the two arms' mean variance; for a share p, the variance is p(1 - p).
    """
    arms = arm_labels(cohort[roles.treatment])
    order = list(arm_sizes(arms, roles.control).index)
    groups, parts = pd.Categorical(arms, order), []
    for name in roles.covariates(cohort.columns):
        for label, values in _as_numbers(cohort[name]).items():
            part = values.groupby(groups, observed=False).agg(people="count", mean="mean", sd="std")
            is_share = bool(((values == 0) | (values == 1) | values.isna()).all())
            variance = part["mean"] * (1 - part["mean"]) if is_share else part["sd"] ** 2
            spread = np.sqrt((variance + variance.iloc[0]) / 2)
            difference = (part["mean"] - part["mean"].iloc[0]) / spread.where(spread > 0)
            parts.append(part.assign(variable=label, arm=order, is_share=is_share, standardised_difference=difference))
    table = pd.concat(parts, ignore_index=True)[COLUMNS] if parts else pd.DataFrame(columns=COLUMNS)
    return table.assign(standardised_difference=table["standardised_difference"].mask(table["arm"] == order[0]))


def _as_numbers(column: pd.Series) -> dict[str, pd.Series]:
    """This comes before de-identification, so a column with many levels, which may be names, is left out."""
    if pd.api.types.is_numeric_dtype(column):
        return {str(column.name): column.astype(float)} if column.any() else {}
    if column.dtype.kind != "O":
        return {}
    counts = column.value_counts()
    levels = sorted(counts.index[counts >= MIN_PEOPLE], key=str) if len(counts) <= _MOST_LEVELS else []
    return {f"{column.name}: {level}": (column == level).astype(float).where(column.notna()) for level in levels}
