"""The baseline table: each covariate by arm, with its standardised difference from the control."""

import numpy as np
import pandas as pd

from causal_phantom.cohort.arms import arm_sizes
from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import arm_labels
from causal_phantom.stats.flags import flag_matrix, many_flags

_MOST_LEVELS = 12
COLUMNS = ["variable", "arm", "people", "is_share", "mean", "sd", "standardised_difference"]


def baseline_table(cohort: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """One row for each variable and arm, the control first. `people` have the variable recorded.

    The difference is over the root of the two arms' mean variance; for a share p, the variance is p(1 - p).
    """
    arms = arm_labels(cohort[roles.treatment])
    order = list(arm_sizes(arms, roles.control).index)
    groups, parts = pd.Categorical(arms, order), []
    covariates = roles.covariates(cohort.columns)
    flags = pd.Index(many_flags(cohort)).intersection(covariates, sort=False)
    for name in pd.Index(covariates).difference(flags, sort=False):
        for label, values in _as_numbers(cohort[name]).items():
            part = values.groupby(groups, observed=False).agg(people="count", mean="mean", sd="std")
            is_share = bool(((values == 0) | (values == 1) | values.isna()).all())
            variance = part["mean"] * (1 - part["mean"]) if is_share else part["sd"] ** 2
            spread = np.sqrt((variance + variance.iloc[0]) / 2)
            difference = (part["mean"] - part["mean"].iloc[0]) / spread.where(spread > 0)
            parts.append(part.assign(variable=label, arm=order, is_share=is_share, standardised_difference=difference))
    if len(flags):
        parts.append(_of_flags(cohort, list(flags), groups))
    table = pd.concat(parts, ignore_index=True)[COLUMNS] if parts else pd.DataFrame(columns=COLUMNS)
    return table.assign(standardised_difference=table["standardised_difference"].mask(table["arm"] == order[0]))


def _of_flags(cohort: pd.DataFrame, names: list[str], groups: pd.Categorical) -> pd.DataFrame:
    """The same figures for all flags of a wide table at once. They come last."""
    flags = flag_matrix(cohort, names)
    members = [groups.codes == code for code in range(len(groups.categories))]
    people, holders = np.sum(members, 1), np.column_stack([rows.astype(float) @ flags for rows in members])
    held = holders.any(1)
    shares = holders[held] / people
    variances = shares * (1 - shares)
    spreads = np.sqrt((variances + variances[:, :1]) / 2)
    figures = {
        "people": np.broadcast_to(people, shares.shape),
        "mean": shares,
        "sd": np.sqrt(variances * people / np.where(people > 1, people - 1, np.nan)),
        "standardised_difference": (shares - shares[:, :1]) / np.where(spreads > 0, spreads, np.nan),
    }
    rows = pd.MultiIndex.from_product([pd.Index(names)[held], groups.categories], names=["variable", "arm"])
    return (
        pd.DataFrame({name: cells.ravel() for name, cells in figures.items()}, rows).reset_index().assign(is_share=True)
    )


def _as_numbers(column: pd.Series) -> dict[str, pd.Series]:
    """This comes before de-identification, so a column with many levels, which may be names, is left out."""
    if pd.api.types.is_numeric_dtype(column):
        return {str(column.name): column.astype(float)} if column.any() else {}
    if column.dtype.kind != "O":
        return {}
    counts = column.value_counts()
    levels = sorted(counts.index[counts >= MIN_PEOPLE], key=str) if len(counts) <= _MOST_LEVELS else []
    return {f"{column.name}: {level}": (column == level).astype(float).where(column.notna()) for level in levels}
