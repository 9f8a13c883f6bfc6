"""Children are left out, and ages over 89 are pooled or removed."""

import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import find_column
from causal_phantom.deidentify.decision import Change, words
from causal_phantom.deidentify.settings import DeidentifySettings

OLDEST = 89
_CURRENT = {
    "age",
    "years",
    "year",
    "yrs",
    "in",
    "at",
    "patient",
    "pt",
    "index",
    "baseline",
    "admission",
    "anchor",
    "entry",
}


def parse_ages(table: pd.DataFrame) -> pd.DataFrame:
    """Ages that a database stored as text, as numbers: otherwise the oldest would slip through."""
    text = [name for name in table if "age" in words(name) and table[name].dtype.kind == "O"]
    numbers = {name: pd.to_numeric(table[name].astype("str"), errors="coerce") for name in text}
    return table.assign(**{name: ages for name, ages in numbers.items() if ages.count() == table[name].count()})


def ages_in_years(table: pd.DataFrame, settings: DeidentifySettings) -> list[str]:
    numbers = table.select_dtypes("number")
    found = [
        name
        for name in numbers
        if "age" in words(name) and not words(name) & {"days", "weeks", "months", "x", "sq", "squared"}
    ]
    declared = [find_column(settings.age_column, table.columns)] if settings.age_column else []
    if declared and declared[0] not in numbers:
        raise InputError(f"The age column '{declared[0]}' must hold numbers.")
    return list(dict.fromkeys([*declared, *found]))


def current_age(table: pd.DataFrame, settings: DeidentifySettings) -> str | None:
    """The patient's age at time zero, as opposed to an age at some diagnosis."""
    return next(
        (name for name in ages_in_years(table, settings) if settings.age_column or words(name) <= _CURRENT), None
    )


def remove_children(ages: pd.Series, settings: DeidentifySettings) -> Change:
    return Change(
        name="Children",
        action=f"People under {settings.youngest} were removed.",
        cost="Nothing can be learned about children.",
        touched=(ages < settings.youngest).fillna(False).astype(bool),
        removes=True,
    )


def limit_old_ages(table: pd.DataFrame, settings: DeidentifySettings) -> tuple[pd.DataFrame, Change]:
    names = ages_in_years(table, settings)
    touched = (table[names] >= OLDEST + 1).any(axis=1).astype(bool)
    if settings.over_89 == "remove":
        cost = "The oldest, who are also the frailest, are absent: outcomes look better than they are."
        return table, Change("Ages over 89", "People over 89 were removed.", cost, touched, removes=True)
    cost = "Trends with age cannot be followed past 89, and mean ages are slightly too low."
    change = Change("Ages over 89", "Ages over 89 were all set to 90.", cost, touched)
    return table.assign(**{name: table[name].clip(upper=OLDEST + 1) for name in names}), change
