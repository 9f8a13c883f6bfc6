"""Dates, however a source types or spells them, as calendar days."""

import re

import ibis
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.sources.cells import read_dates
from causal_phantom.sources.events.engines import Engine

OFFSET = ":[0-9.]+ ?(Z|UTC|[+-][0-9][0-9](:?[0-9][0-9])?)$"
_CLOCK = "[T :] *[0-9]?[0-9]:[0-9][0-9].*$"
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def with_day(engine: Engine, table: ibis.Table, field: str, label: str, zone: str | None) -> ibis.Table:
    """`field` as a date. A time counts on the day that is written, unless it has an offset and `zone` is given."""
    column = table[field]
    if column.type().is_date() or column.type().is_timestamp() or column.type().is_null():
        return table.mutate(**{field: column.cast("date")})  # each engine's session is in `zone`

    text = (column.cast("int64") if column.type().is_numeric() else column).cast("string").nullif("")
    days = _distinct(engine, table, text.substr(0, 10))
    if days.str.fullmatch(_ISO).all() and pd.to_datetime(days, format="%Y-%m-%d", errors="coerce").notna().all():
        day = text.substr(0, 10).cast("date")
        if zone:
            day = text.re_search(OFFSET).ifelse(text.cast("timestamp('UTC')").cast("date"), day)
        return table.mutate(**{field: day})

    # Few distinct days occur in any number of events, so they are read as a column of a small file would be.
    table = table.mutate(spelling=text.re_replace(_CLOCK, ""))
    spelt = _distinct(engine, table, table.spelling)
    dates = read_dates(spelt.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True), label)
    if dates is None:
        raise InputError(f"Column '{label}' does not hold dates. Use YYYY-MM-DD.")
    lookup = pd.DataFrame({"spelt": spelt, "iso": dates.dt.strftime("%Y-%m-%d")})
    known = engine.inline(lookup, {"spelt": "string", "iso": "string"})
    table = table.left_join(known, table.spelling == known.spelt)
    return table.mutate(**{field: table.iso.cast("date")}).drop("spelling", "spelt", "iso")


def _distinct(engine: Engine, table: ibis.Table, text: ibis.Value) -> pd.Series:
    return engine.frame(table.select(text=text).distinct())["text"].dropna().astype("str").reset_index(drop=True)
