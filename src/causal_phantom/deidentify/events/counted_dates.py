"""Numbers that are a date of their own row in disguise, such as `gap_days` in OHDSI's GiBleed."""

import pandas as pd

from causal_phantom.core.column_plan import PlannedColumn
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.deidentify.events.reading import is_number
from causal_phantom.deidentify.events.tables import PERSON, Table, listed

_SAMPLE = 5_000
_UNITS = ("D", "s", "ms")


def plan_counted_dates(table: Table) -> None:
    types, dates = table.types, table.having("date", "birth_date")
    numbers = [name for name in table.having("clinical") if is_number(types[name]) and name not in table.codes]
    if not (dates and numbers):
        return
    columns = listed([*dates, *numbers])
    rows = table.work.frame(f"SELECT {columns} FROM {table.source} ORDER BY hash({PERSON}, {columns}) LIMIT {_SAMPLE}")
    for name in numbers:
        if date := next((date for date in dates if _counts(rows[name], rows[date])), None):
            evidence = f"its values count the time from a fixed day to '{date}'"
            table.plan.columns[name] = PlannedColumn(type="number", meaning="identifier", evidence=evidence)


def _counts(numbers: pd.Series, dates: pd.Series) -> bool:
    """Whether many of its distinct pairs lead back to one day of origin."""
    pairs = pd.DataFrame({"number": numbers.astype(float), "date": dates}).dropna().drop_duplicates()
    for unit in _UNITS if len(pairs) else ():
        elapsed = (pairs["date"] - pd.Timestamp(0).as_unit("us")) // pd.Timedelta(1, unit).as_unit("us")
        origins = elapsed - pairs["number"] // 1
        if pairs["number"][origins == origins.mode()[0]].nunique() >= max(MIN_PEOPLE, len(pairs) / 4):
            return True
    return False
