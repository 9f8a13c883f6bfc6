"""Dates, however they are stored, and the parts of dates."""

import numpy as np
import pandas as pd

from causal_phantom.columns import names
from causal_phantom.columns.finding import Finding
from causal_phantom.columns.values import Values
from causal_phantom.core.errors import InputError
from causal_phantom.sources.cells import typed_column

_YEAR = {"year", "yr", "yob"}
_ADULT = pd.Timedelta(days=16 * 365)


def read_dates(column: pd.Series, values: Values) -> pd.Series | None:
    """As local clock time, also from text and from numbers like 20200131. None if the column holds no dates."""
    if values.stored_as == "date":
        return pd.to_datetime(column).dt.tz_localize(None)
    if not values.levels:
        return None
    if values.whole and values.distinct[0] >= 19000101 and values.distinct[-1] <= 22001231:
        dates = pd.to_datetime(column.astype("Int64").astype("str"), format="%Y%m%d", errors="coerce")
    elif values.stored_as == "text" and values.share_matching(r"\d{4}") >= 0.5:
        dates = _from_text(column.astype("str"), values)
    else:
        return None
    return dates if dates is not None and dates.count() >= (1 if values.whole else 0.5) * values.people else None


def _from_text(column: pd.Series, values: Values) -> pd.Series | None:
    if values.share_matching(r"^(?:19|20)\d{6}$") == 1:
        return pd.to_datetime(column, format="%Y%m%d", errors="coerce")
    try:
        typed = (
            typed_column(column) if values.share_matching(r"\d[-/. ]?[A-Za-z]{3}|\d[-/.]\d+[-/.]\d|\d, \d") else None
        )
    except InputError:  # unreadable dates stay text, and go as identifiers
        return None
    return typed if typed is not None and typed.dtype.kind == "M" else None


def date_finding(name: str) -> Finding:
    if names.mentions(name, names.BIRTH):
        return Finding("birth_date", "its values are dates, and its name suggests a birth")
    return Finding("date", "its values are dates")


def looks_like_birth(dates: pd.Series, later: pd.Series) -> bool:
    """Whatever its name: nearly always a childhood or more before another date, and by very different spans."""
    spans = (later - dates).dropna()
    if spans.empty:
        return False
    return spans.quantile(0.2) > _ADULT and spans.quantile(0.9) - spans.quantile(0.1) > _ADULT / 2


def date_in_numbers(values: Values) -> Finding | None:
    """Dates that cannot be read, since the day from which they count is unknown, and days or months of events."""
    name, low, high = values.name, values.quantile(0.01), values.quantile(0.99)
    if names.says_only(name, names.BIRTH, names.QUALIFIERS | _YEAR | names.DATE) and 1850 <= low <= high <= 2200:
        return Finding("birth_year", "its name suggests a birth, and its values are years")
    if values.whole and values.levels > 3 and 190001 <= low <= high <= 220012:
        months = values.distinct % 100
        if ((months >= 1) & (months <= 12)).all():
            return Finding("identifier", "its values look like years with months")
    if values.levels > 12 and _named_as_date(name) and _could_count_days(values, low, high):
        return Finding("identifier", "its name suggests a date, and its values could count days or seconds")
    for part, last in (("month", 12), ("day", 31)):
        named = names.mentions(name, names.EVENT) and names.says_only(name, {part}, names.EVENT | names.QUALIFIERS)
        # Days of a stay crowd at the start. Days of a month do not.
        fills_it = values.distinct[0] == 1 and last - 3 <= values.distinct[-1] <= last
        if named and values.whole and fills_it and values.quantile(0.5) > last / 3:
            return Finding("identifier", f"its name and values suggest the {part} of a date")
    return None


def _named_as_date(name: str) -> bool:
    words = names.words(name)
    to_date = "to" in words or names.mentions(name, names.QUANTITY - {"days"})
    ending = bool(words) and (
        words[-1].endswith(("date", "dt", "dtc", "dtm", "time")) or words[-1] in ("ts", "at", "on")
    )
    return not to_date and (ending or names.mentions(name, names.DATE | {"born", "birthday"}))


def _could_count_days(values: Values, low: float, high: float) -> bool:
    if names.mentions(values.name, names.BIRTH):
        return high - low > 2000 and np.abs([low, high]).max() < 60_000 * (1 if high < 1e6 else 1e8)
    decimal_years = not values.whole and 1900 <= low <= high <= 2200
    # SAS and Stata count days from 1960, R from 1970 and Excel from 1900. A duration would start near zero.
    days = 7000 <= low <= high <= 60_000
    return decimal_years or days or (low >= 5e8 and high < 4 * low)
