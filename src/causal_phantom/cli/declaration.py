"""A draft of the public declaration, for `phantom plan --epsilon`. It comes from real rows: a person must check it."""

import numpy as np
import pandas as pd

from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.trees import Tree
from causal_phantom.deidentify.ages import age_at_time_zero
from causal_phantom.encoding.grid import Grid
from causal_phantom.privacy_budget.settings import MOST_DECIMALS
from causal_phantom.privacy_budget.values import as_numbers
from causal_phantom.stats.features import shared_range

NOTICE = (
    "Everything under privacy.domain is published without noise, and this draft was made from the real rows. Keep only "
    "bounds and levels that you could have written down without seeing them. The rest is then found with noise."
)
_LEFT_OUT = ("identifier", "birth_date", "birth_year", "date", "zip", "area_statistic")
_AGES = {1: "age", 12: "age_in_months", 52: "age_in_weeks", 365: "age_in_days"}
_FEW_VALUES = 2


def draft_declaration(cohort: pd.DataFrame, roles: Roles, plan: ColumnPlan) -> Tree:
    """The column plan's findings as settings, since a run under differential privacy acts on settings alone."""
    named = {roles.id, *roles.identifiers, *roles.drop}
    dropped = [name for name in plan.meaning(*_LEFT_OUT) if name not in roles.named_columns()]  # type: ignore[arg-type]
    kept = {
        name: column
        for name, column in plan.columns.items()
        if name not in {*named, *dropped} and column.type != "date"
    }
    ages = {name: _AGES.get(round(kept[name].per_year), "age") for name in plan.meaning("age") if name in kept}
    draft: Tree = {"privacy": {"domain": {name: _domain(cohort[name], column) for name, column in kept.items()}}}
    if dropped:
        draft["table"] = {"roles": {"drop": dropped}}
    missing = {name: column.missing_codes for name, column in kept.items() if column.missing_codes}
    draft["columns"] = {"missing": missing, "meanings": ages}
    if age := age_at_time_zero(plan):
        draft["deidentify"] = {"age_column": age}
    return draft


def _domain(values: pd.Series, planned: PlannedColumn) -> Tree:
    """Nothing in it is held by under 11 people, and bounds are round."""
    counts = values.value_counts()
    if planned.type == "category" or ColumnType.of(values).kind == "boolean" or len(counts) <= _FEW_VALUES:
        levels = counts.index[counts >= MIN_PEOPLE].tolist()
        return {"levels": sorted(levels, key=lambda level: (str(type(level)), level))} if levels else {}
    numbers = as_numbers(values)
    numbers = numbers[~np.isnan(numbers) & ~np.isin(numbers, planned.missing_codes)]
    if len(numbers) < 2 * MIN_PEOPLE:
        return {}
    low, high = shared_range(numbers)
    digits = -int(np.floor(np.log10((high - low) / 2 or 1)))
    # A value at which many people heap is a real limit, and stays as it is.
    lower = low if (numbers == low).mean() > 0.02 else round(np.floor(low * 10.0**digits) / 10.0**digits, digits)
    upper = high if (numbers == high).mean() > 0.02 else round(np.ceil(high * 10.0**digits) / 10.0**digits, digits)
    grid = Grid.of(numbers)
    decimals = min(grid.decimals if grid.step else max(digits + 3, 0), MOST_DECIMALS)
    return {"lower": float(lower), "upper": float(upper), "decimals": decimals}
