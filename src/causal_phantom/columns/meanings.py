"""One column's type and meaning, from its name and its values alone."""

import pandas as pd

from causal_phantom.columns import dates, names, places
from causal_phantom.columns.ages import age_finding
from causal_phantom.columns.finding import Finding
from causal_phantom.columns.keys import key_finding
from causal_phantom.columns.personal_text import personal_text_finding
from causal_phantom.columns.types import find_type
from causal_phantom.columns.values import Values
from causal_phantom.core.column_plan import Doubt, PlannedColumn


def describe_column(column: pd.Series, values: Values, kept: bool = False) -> tuple[PlannedColumn, Doubt | None]:
    """A column that is `kept` is no identifier, whatever it looks like."""
    if dates.read_dates(column, values) is not None:
        found = dates.date_finding(values.name)
        return PlannedColumn(type="date", meaning=found.meaning, evidence=found.evidence), None
    planned, readable = find_type(column, values)
    finding = _first_finding(values, readable) if readable.levels else None
    if finding is None:
        return planned, None
    if kept and finding.meaning == "identifier":
        return planned.model_copy(update={"evidence": f"declared no identifier, though {finding.evidence}"}), None
    changes: dict[str, object] = {
        "meaning": finding.meaning,
        "per_year": finding.per_year,
        "at_time_zero": finding.at_time_zero,
    }
    if finding.meaning in ("age", "birth_year"):
        changes["type"] = "number"
    return planned.model_copy(update=changes | {"evidence": finding.evidence or planned.evidence}), finding.doubt


def _first_finding(stored: Values, readable: Values) -> Finding | None:
    """The tests go from the most particular to the most general."""
    text = readable.stored_as == "text"
    finding = (
        places.zip_finding(stored)
        or age_finding(readable)
        or (personal_text_finding(readable) if text else dates.date_in_numbers(readable))
        or places.place_finding(readable)
        or key_finding(readable)
        or _demographic_finding(readable)
    )
    # Text that nearly nobody shares needs no question.
    return (key_finding(readable) or finding) if text and finding and finding.doubt else finding


def _demographic_finding(values: Values) -> Finding | None:
    """What a neighbour would know. It stays, and the audit's attacker is given it."""
    if values.levels <= 2 and names.RECORD.intersection(names.words(values.name)[:1]):
        return None  # such as condition_year_male_infertility
    if names.mentions(values.name, names.SEX) and values.levels <= 6:
        return Finding("sex", "")
    if names.mentions(values.name, names.DEMOGRAPHIC) and values.uniqueness <= 0.2:
        return Finding("demographic", "")
    return None
