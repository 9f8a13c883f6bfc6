"""Children are left out, and ages over 89 are pooled or removed."""

import pandas as pd

from causal_phantom.columns.ages import age_band
from causal_phantom.core.censored import read_censored
from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.settings import DeidentifySettings

OLDEST = 89
POOLED = OLDEST + 1


def as_numbers(table: pd.DataFrame, plan: ColumnPlan) -> pd.DataFrame:
    """Ages that were stored as text. Otherwise the oldest would slip through."""
    converted = {}
    for name in plan.meaning("age", "birth_year"):
        if name in table and table[name].dtype.kind == "O":
            text = table[name].astype("str")
            beyond_limit = text.str.match(r">(?!=)").astype(int) - text.str.match(r"<(?!=)").astype(int)
            converted[name] = pd.to_numeric(read_censored(text) + beyond_limit, downcast="integer")
    return table.assign(**converted)


def age_at_time_zero(plan: ColumnPlan) -> str | None:
    """The patient's own age, as opposed to an age at some diagnosis. A number is better than a band."""
    return next(
        (name for name in plan.meaning("age") + plan.meaning("age_band") if plan.columns[name].at_time_zero), None
    )


def in_years(column: pd.Series, planned: PlannedColumn) -> tuple[pd.Series, pd.Series]:
    """The least and the most that each person's age can be."""
    if planned.meaning == "age":
        years = column.astype(float).mask(column.isin(planned.missing_codes)) / planned.per_year
        return years, years
    bands = {label: band for label in column.dropna().unique() if (band := age_band(str(label)))}
    least = column.astype(object).map({label: band[0] for label, band in bands.items()}).astype(float)
    return least, column.astype(object).map({label: band[1] - 1 for label, band in bands.items()}).astype(float)


def remove_children(column: pd.Series, planned: PlannedColumn, settings: DeidentifySettings) -> Change:
    in_bands = " A band that also holds older people was kept." * (planned.meaning == "age_band")
    return Change(
        name="Children",
        action=f"People under {settings.youngest} were removed.{in_bands}",
        cost="Nothing can be learned about children.",
        touched=in_years(column, planned)[1] < settings.youngest,
        removes=True,
    )


def limit_old_ages(table: pd.DataFrame, plan: ColumnPlan, settings: DeidentifySettings) -> tuple[pd.DataFrame, Change]:
    names = [name for name in plan.meaning("age", "age_band") if name in table]
    old = pd.DataFrame({name: in_years(table[name], plan.columns[name])[0] >= POOLED for name in names}, table.index)
    touched = old.any(axis=1).astype(bool)
    if settings.over_89 == "remove":
        cost = "The oldest, who are also the frailest, are absent: outcomes look better than they are."
        return table, Change("Ages over 89", "People over 89 were removed.", cost, touched, removes=True)
    pooled = {name: pooled_at_90(table[name], plan.columns[name], old[name]) for name in names if old[name].any()}
    cost = "Trends with age cannot be followed past 89, and mean ages are slightly too low."
    change = Change("Ages over 89", "Ages over 89 were all set to 90.", cost, touched)
    change.count_changes(table, pooled)
    return table.assign(**pooled), change


def pooled_at_90(column: pd.Series, planned: PlannedColumn, old: pd.Series) -> pd.Series:
    if planned.meaning == "age":
        return column.mask(
            old & column.notna() & ~column.isin(planned.missing_codes), -int(-POOLED * planned.per_year // 1)
        )
    least, most = in_years(column, planned)
    # Beside a band of 95 and over, one of 85 to 94 would show who is under 95.
    top = most >= POOLED
    lowest = min(POOLED, least[top].min())
    return column.astype("str").mask(top | (old & least.notna()), f"{lowest:.0f}+")
