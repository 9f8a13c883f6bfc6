"""Dates and times: made relative to an anchor, removed, or shifted (the options of the CONCERN study)."""

import pandas as pd

from causal_phantom.columns.dates import read_dates
from causal_phantom.columns.values import Values
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.errors import InputError
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.settings import DeidentifySettings

FLAGS = ("_weekend", "_night")
DAY_HOURS = (7, 18)
_DAY = pd.Timedelta(days=1)
ACTIONS = {
    "relative": (
        "Dates became time since each person's anchor event, with weekend and night flags.",
        "Seasons, calendar trends and policy changes cannot be studied.",
    ),
    "remove": (
        "All dates and times were removed.",
        "Nothing that needs the order or spacing of events can be studied.",
    ),
    "shift": (
        "Each person's dates were moved by a secret number of days.",
        "Seasons and weekdays are lost, and dates near the end of the data still hint at the shift.",
    ),
    "shift_and_truncate": (
        "Each person's dates were moved by a secret number of days, and dates near either end of the "
        "data were removed.",
        "Seasons and weekdays are lost, and the earliest and latest events are under-represented.",
    ),
}


def as_dates(table: pd.DataFrame, plan: ColumnPlan) -> pd.DataFrame:
    dated = plan.meaning("date", "birth_date")
    return table.assign(**{name: read_dates(table[name], Values.of(table[name])) for name in dated})


def date_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if table[name].dtype.kind == "M"]


def years_between(born: pd.Series, then: pd.Series) -> pd.Series:
    early = then.dt.month * 100 + then.dt.day < born.dt.month * 100 + born.dt.day
    return then.dt.year - born.dt.year - early


def hide_times(
    table: pd.DataFrame,
    anchors: pd.Series,
    shifts: pd.Series,
    span: tuple[pd.Timestamp, pd.Timestamp],
    settings: DeidentifySettings,
) -> tuple[pd.DataFrame, Change, dict[str, list[str]]]:
    """`anchors` and `shifts` (days) have a value for each row. Also returns what each date column became."""
    columns, became = {}, {}
    for name, column in table.items():
        if column.dtype.kind != "M":
            columns[name] = column
            continue
        made = {}
        if settings.times == "relative":
            made = _relative(column, anchors)
        elif settings.times != "remove":
            shifted = column + shifts * _DAY
            # Hripcsak's shift and truncate: keep only the dates that any shift could have produced.
            inside = shifted.between(span[0] + settings.most_shift_days * _DAY, span[1])
            made = {str(name): shifted if settings.times == "shift" else shifted.where(inside)}
        if clash := set(made) & set(table.columns) - {name}:
            raise InputError(
                f"The date column '{name}' would become '{clash.pop()}', which exists already. Rename one."
            )
        columns |= made
        became[str(name)] = list(made)
    outcomes = {name: f"became {', '.join(made)}" if made else "dropped: a date" for name, made in became.items()}
    touched = table[list(became)].notna().any(axis=1).astype(bool)
    return (
        pd.DataFrame(columns, table.index) if became else table,
        Change("Dates", *ACTIONS[settings.times], touched, outcomes),
        became,
    )


def _relative(column: pd.Series, anchors: pd.Series) -> dict[str, pd.Series]:
    def has_clock(times: pd.Series) -> bool:
        return bool((times.dropna() != times.dropna().dt.normalize()).any())

    made = {}
    if has_clock(column) or has_clock(anchors):
        made[f"{column.name}_minutes"] = ((column - anchors) // pd.Timedelta(minutes=1)).astype("Int64")
    else:
        made[f"{column.name}_days"] = ((column - anchors) // _DAY).astype("Int64")
    if column.name == anchors.name:
        made.clear()  # the anchor is zero for everyone
    flags = {"weekend": column.dt.day_of_week >= 5}
    if has_clock(column):
        flags["night"] = ~column.dt.hour.between(*DAY_HOURS)
    return made | {f"{column.name}_{flag}": held.astype("Int8").where(column.notna()) for flag, held in flags.items()}
