"""Concepts that few people have. One patient with fifty claims for a diagnosis is still one person."""

import pandas as pd

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.small_cells import OTHER
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.stats.flags import is_flag

NO = {"0", "0.0", "no", "n", "false"}


def hide_rare_concepts(
    table: pd.DataFrame, people: pd.Series, plan: ColumnPlan, settings: DeidentifySettings, spared: set[str]
) -> tuple[pd.DataFrame, Change]:
    """`people` says whose each row is."""
    touched, one_row_each = pd.Series(False, table.index), people.is_unique
    pooled, flags = {}, []
    for name in table.columns.difference(list(spared), sort=False):
        column, planned = table[name], plan.get(name)
        if one_row_each and is_flag(column):  # the usual cases, quickly, since a table can have thousands
            held = column.to_numpy(bool)
            if not held.any() or min(held.sum(), (~held).sum()) >= settings.fewest_people:
                continue
            if (~held).sum() >= settings.fewest_people:
                touched |= held
                flags.append(name)
                continue
        text, levels = ColumnType.of(column).kind == "text", column.nunique()
        if not (planned.type == "category" if planned else text) and (levels > 2 or column.dtype.kind in "mM"):
            continue
        rare = people.groupby(column, observed=True).transform("nunique").lt(settings.fewest_people) & column.notna()
        if not rare.any():
            continue
        touched |= rare
        rest = set(column[~rare].dropna().astype("str").str.lower().unique())
        if levels <= 2 and rest <= NO:
            flags.append(name)  # a flag for a rare diagnosis names that diagnosis
        else:
            pooled[name] = column.astype("str").mask(rare, OTHER) if text else _with_gaps(column, rare)
    change = rare_concepts_change(settings, touched)
    change.unnamed = flags
    if change.removes:
        return table.drop(columns=flags), change
    change.columns = dict.fromkeys(pooled, "rare values pooled")
    change.count_changes(table, pooled)
    return table.assign(**pooled).drop(columns=flags), change


def rare_concepts_change(settings: DeidentifySettings, touched: pd.Series) -> Change:
    fewest = settings.fewest_people
    if settings.rare == "patient":
        action = f"People with a code or category that fewer than {fewest} people have were removed."
        cost = "The sickest and most unusual patients are absent, so the data look healthier than the source."
        return Change("Rare concepts", action, cost, touched, removes=True)
    action = (
        f"Codes and categories that fewer than {fewest} people have became '{OTHER}', or a gap where they are numbers."
    )
    cost = "Rare diseases and small minorities cannot be studied, and their confounding cannot be adjusted for."
    return Change("Rare concepts", action, cost, touched)


def _with_gaps(codes: pd.Series, rare: pd.Series) -> pd.Series:
    """Whole numbers stay whole, since a float would change a long code."""
    return (
        codes.convert_dtypes().mask(rare)
        if codes.dtype.kind in "iu"
        else codes.astype("Float64").mask(rare).astype(float)
    )
