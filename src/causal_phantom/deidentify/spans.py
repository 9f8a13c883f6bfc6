"""The columns that hold a length of time which, added to an age, gives another age."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from causal_phantom.columns import names
from causal_phantom.columns.ages import PER_YEAR

_UNITS = {
    "years": {"years", "yrs"},
    "months": {"months", "mos", "mths"},
    "weeks": {"weeks", "wks"},
    "days": {"days"},
}
_ONWARDS = {"follow", "followup", "followed", "fu", "futime", "survival", "surv", "survived", "to", "until", "os"}
_SO_FAR = {"since", "from", "after", "ago", "duration", "dur", "with", "on", "smoked", "smoking"}
_TIME_ZERO = {"baseline", "index", "entry", "enrolment", "enrollment", "randomisation", "randomization"}
_NO_SPAN = {"per", "pack", "packs"}


class Span(NamedTuple):
    per_year: float
    onwards: bool
    """Whether it starts at time zero. Otherwise it ends there."""


def find_spans(numbers: pd.DataFrame, gaps: list[pd.Series], later: Collection[str]) -> dict[str, Span]:
    """`gaps` are the years from time zero to each other age. The `later` columns were measured after time zero."""
    found = {name: _by_values(numbers[name], gaps) or _by_name(name, name in later) for name in numbers}
    return {name: span for name, span in found.items() if span and numbers[name].nunique() > 2}


def _by_name(name: str, later: bool) -> Span | None:
    unit = next((unit for unit, words in _UNITS.items() if names.mentions(name, words)), None)
    if unit is None or names.mentions(name, _NO_SPAN):
        return None
    if later or names.mentions(name, _ONWARDS):
        return Span(PER_YEAR[unit], True)
    if names.mentions(name, _SO_FAR):
        return Span(PER_YEAR[unit], names.mentions(name, _TIME_ZERO) and names.mentions(name, {"since", "from"}))
    return Span(PER_YEAR[unit], True) if names.mentions(name, {"time", "death"}) else None


def _by_values(column: pd.Series, gaps: list[pd.Series]) -> Span | None:
    """The difference of two ages, under any name. Each age may have been rounded by a year."""
    for gap in gaps:
        telling = gap[(gap.abs() > 2) & column.notna()]
        for per_year in PER_YEAR.values():
            if telling.nunique() > 3 and (column[telling.index] / per_year - telling.abs()).abs().le(1).mean() > 0.9:
                return Span(per_year, bool(telling.median() > 0))
    return None
