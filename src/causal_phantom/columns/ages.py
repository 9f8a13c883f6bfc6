"""Ages in any unit, and bands of ages."""

import math
import re

from causal_phantom.columns import names
from causal_phantom.columns.finding import Finding, declaring
from causal_phantom.columns.values import Values
from causal_phantom.core.column_plan import Doubt

PER_YEAR = {"years": 1.0, "months": 12.0, "weeks": 365.25 / 7, "days": 365.25}
_UNIT_WORDS = {
    "months": {"months", "month", "mo", "mos", "mths", "mon", "mn", "m"},
    "weeks": {"weeks", "week", "wks", "wk"},
    "days": {"days", "day", "d"},
    "years": {"years", "year", "yrs", "yr", "y"},
}
_BANDED = {"group", "grp", "gr", "band", "cat", "category", "class", "bracket", "range", "decade", "bin", "code"}
_TRANSFORMED = {"x", "sq", "squared", "z", "std", "log", "centered", "centred", "adjusted", "adj", "diff", "gap"}
_AT_TIME_ZERO = {
    *names.PERSON,
    *_BANDED,
    *(word for unit in _UNIT_WORDS.values() for word in unit),
    *"in at of on index baseline base bl admission admit adm anchor entry enrolment enrollment enrol screening "
    "randomisation randomization rand consent visit exam start inclusion recruitment current".split(),
}
_OLDEST_EVER = 125
_MIMIC_OLDEST = (299, 312)  # MIMIC-III moves the births of those over 89 back by 300 years


def age_finding(values: Values) -> Finding | None:
    name = values.name
    if not names.mentions(name, names.AGE) or names.mentions(name, _TRANSFORMED):
        return None
    at_time_zero = names.says_only(name, names.AGE, _AT_TIME_ZERO)
    if values.stored_as == "text":
        banded = values.levels > 1 and sum(count for text, count in values.texts.items() if age_band(text))
        evidence = "its name suggests an age, and its values are bands"
        return Finding("age_band", evidence, at_time_zero=at_time_zero) if banded >= 0.8 * values.texts.sum() else None
    numbered_bands = names.mentions(name, _BANDED) and values.levels <= 25 and values.distinct[-1] <= 25
    if (values.levels <= 2 and values.distinct[-1] <= 2) or numbered_bands or values.quantile(0.05) < 0:
        return None  # a flag such as age75, or a centred age

    unit = next((unit for unit, words in _UNIT_WORDS.items() if names.mentions(name, words)), None)
    years = values.distinct / PER_YEAR[unit or "years"]
    impossible = (years > _OLDEST_EVER) & ~((years >= _MIMIC_OLDEST[0]) & (years <= _MIMIC_OLDEST[1]))
    if values.share(impossible) <= 0.02:
        evidence = f"its name suggests an age, and its values fit one in {unit or 'years'}"
        return Finding("age", evidence, per_year=PER_YEAR[unit or "years"], at_time_zero=at_time_zero)
    if not at_time_zero or re.search(r"age_?\^?[23]$", name.lower()):
        return None  # a power of age, or the age of something else
    return _of_unknown_unit(name, values.quantile(0.98))


def _of_unknown_unit(name: str, highest: float) -> Finding:
    units = [unit for unit in ("months", "days") if highest <= _OLDEST_EVER * PER_YEAR[unit]]
    choices = [declaring(name, f"age_in_{unit}", f"If it is an age in {unit}") for unit in units]
    evidence = "its name suggests an age, but its values are too large for one"
    doubt = Doubt(
        question=f"'{name}': {evidence}.", choices=[*choices, declaring(name, "measurement", "If it is no age")]
    )
    return Finding("age", evidence, doubt, PER_YEAR[units[0] if units else "days"])


def age_band(label: str) -> tuple[float, float] | None:
    """The youngest age in a band such as [10-20), 18 to 24, <18 or 85+, and the first age above it."""
    text = label.casefold()
    ends = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", text)]
    if not ends or len(ends) > 2 or max(ends) > 200 or re.search("month|week|day", text):
        return (0, 2) if ends and re.search("month|week|day", text) else None
    excludes_top = bool(re.search(r"<(?!=)|under|less|below|younger than|\d\s*\)", text))
    if len(ends) == 2:
        return ends[0] + text.startswith("("), ends[1] + (not excludes_top)
    if re.search(r"<|≤|under|less|below|younger|up to", text):
        return 0, ends[0] + (not excludes_top or "and under" in text)
    if re.search(r">|≥|\+|over|older|above|more|plus|inf", text):
        return ends[0] + bool(re.match(r">(?!=)|over|above", text)), math.inf
    return (ends[0], ends[0] + 10) if re.fullmatch(r"\d+0'?s", text) else None
