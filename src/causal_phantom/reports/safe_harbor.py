"""The 18 identifiers of 45 CFR 164.514(b)(2), each with what a run did about it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import pandas as pd

from causal_phantom.columns.names import names_a_person, words
from causal_phantom.columns.planning import plan_or_describe
from causal_phantom.core.study import Study
from causal_phantom.deidentify.settings import DeidentifySettings

Status = Literal["NOT met", "To check", "Coarsened", "Dropped", "None found", "Not recorded"]

_WORST_FIRST: tuple[Status, ...] = ("NOT met", "To check", "Coarsened", "Dropped")
_MOST_ROWS_READ = 20_000
_MOST_NAMED = 6
_POOLED_AGE = 90
_PLACES, _DATES, _RECORD_NUMBERS, _ANY_OTHER = "B", "C", "H", "R"


class _Kind(NamedTuple):
    title: str
    evidence: str
    """A pattern for the column plan's reason to drop such a column."""
    names: str
    """Words in a column's name. They place a column whose reason does not, such as one that the user declared."""


# By the rule's own letters.
_KINDS = {
    "A": _Kind("Names", r"people's names|could be names", "name surname forename initials"),
    "B": _Kind("Places smaller than a state", r"place|street|postcode|coordinates", "zip address city county town"),
    "C": _Kind("Dates finer than a year; ages over 89", r"\bdates?\b|months", "date dob birthdate"),
    "D": _Kind("Telephone numbers", r"phone", "phone telephone mobile tel"),
    "E": _Kind("Fax numbers", r"fax", "fax"),
    "F": _Kind("Email addresses", r"email", "email"),
    "G": _Kind("Social security numbers", r"social security", "ssn"),
    "H": _Kind("Medical record numbers", r"record or", "mrn chart"),
    "I": _Kind("Health plan numbers", r"health plan", "hicn mbi member beneficiary policy"),
    "J": _Kind("Account numbers", r"account", "account acct iban"),
    "K": _Kind("Certificate and licence numbers", r"licence", "licence license certificate passport"),
    "L": _Kind("Vehicle identifiers", r"vehicle", "vin plate"),
    "M": _Kind("Device identifiers", r"device", "device serial udi imei"),
    "N": _Kind("Web addresses", r"web address", "url website"),
    "O": _Kind("IP addresses", r"IP address", "ip"),
    "P": _Kind("Biometric identifiers", r"biometric", "fingerprint voiceprint biometric"),
    "Q": _Kind("Photographs of the face", r"photograph", "photo photograph"),
    "R": _Kind("Any other unique number, trait or code", r"free text|notes", ""),
}


class Item(NamedTuple):
    letter: str
    title: str
    status: Status
    details: list[str]


class _Fact(NamedTuple):
    letter: str
    status: Status
    column: str
    what: str


def checklist(study: Study, patients: pd.DataFrame) -> list[Item]:
    """`patients` is the table that would leave."""
    facts = [*_dropped(study), *_coarsened(study), *_still_too_fine(study, patients), *_left_in(study, patients)]
    # Without a plan, nothing shows that the columns were searched.
    otherwise: Status = "None found" if study.plan.columns else "Not recorded"
    items = []
    for letter, kind in _KINDS.items():
        own = sorted((fact for fact in facts if fact.letter == letter), key=lambda f: _WORST_FIRST.index(f.status))
        items.append(Item(letter, kind.title, own[0].status if own else otherwise, _details(own)))
    return items


def _letters(column: str, evidence: str) -> list[str]:
    by_evidence = [letter for letter, kind in _KINDS.items() if re.search(kind.evidence, evidence)]
    by_name = [letter for letter, kind in _KINDS.items() if set(words(column)) & set(kind.names.split())]
    otherwise = [_RECORD_NUMBERS if names_a_person(column) else _ANY_OTHER]
    return [letter for letter in by_evidence if letter in by_name] or by_evidence or by_name or otherwise


def _columns_of(study: Study, name: str) -> dict[str, str]:
    return {c: what for decision in study.decisions if decision.name == name for c, what in decision.columns.items()}


def _dropped(study: Study) -> Iterator[_Fact]:
    for column, why in _columns_of(study, "Identifiers").items():
        letters = _letters(column, why)
        if letters != [_ANY_OTHER] or "user's request" not in why:  # --drop takes clinical columns too
            yield from (_Fact(letter, "Dropped", column, "dropped") for letter in letters)


def _coarsened(study: Study) -> Iterator[_Fact]:
    dropped, plan = _columns_of(study, "Identifiers"), study.plan
    for column, what in _columns_of(study, "Geography").items():
        if column in plan.meaning("area_statistic"):
            yield _Fact(_PLACES, "To check", column, f"{what}; the rule does not provide for statistics of an area")
        elif column not in dropped:
            yield _Fact(_PLACES, "Coarsened", column, what)
    for column, what in _columns_of(study, "Dates").items():
        if column in study.columns:
            yield _Fact(_DATES, "NOT met", column, "shifted, but still a full date")
        elif what.startswith("dropped"):
            yield _Fact(_DATES, "Dropped", column, "dropped")
        else:
            yield _Fact(_DATES, "Coarsened", column, "calendar date removed, time between events kept")
    for column in plan.meaning("date_flag"):
        yield _Fact(_DATES, "To check", column, "whether a date was a weekend or a night")
    old = [decision.action.rstrip(".") for decision in study.decisions if decision.name == "Ages over 89"]
    yield from (_Fact(_DATES, "Coarsened", "", action) for action in old)


def _still_too_fine(study: Study, patients: pd.DataFrame) -> Iterator[_Fact]:
    """Whether the coarsening holds in the table itself."""
    for name, planned in study.plan.columns.items():
        if name not in patients:
            continue
        if planned.meaning == "zip" and patients[name].astype("str").isin(DeidentifySettings().restricted_zips).any():
            yield _Fact(_PLACES, "NOT met", name, "names a thinly settled three-digit ZIP area")
        if planned.meaning == "age":
            ages = pd.to_numeric(patients[name], errors="coerce")
            if (ages[~ages.isin(planned.missing_codes)] / planned.per_year >= _POOLED_AGE + 1).any():
                yield _Fact(_DATES, "NOT met", name, f"holds ages over {_POOLED_AGE}")


def _left_in(study: Study, patients: pd.DataFrame) -> Iterator[_Fact]:
    """The table is read afresh, without the user's settings, so that whatever they overruled shows."""
    treated = {*_columns_of(study, "Geography"), *_columns_of(study, "Dates"), study.roles.outcome}
    plain = study.plan.meaning("clinical") if study.plan.columns else study.columns
    names = [name for name in plain if name in patients and name not in treated]
    for name, seen in plan_or_describe(patients.head(_MOST_ROWS_READ)[names], None).columns.items():
        planned = study.plan.get(name)
        kept = f"kept, though {seen.evidence or 'it looks like one'}"
        if name == study.roles.treatment and seen.meaning != "identifier":
            continue
        if seen.meaning == "identifier":
            yield from (_Fact(letter, "NOT met", name, kept) for letter in _letters(name, seen.evidence))
        elif seen.meaning == "zip":
            yield _Fact(_PLACES, "NOT met", name, kept)
        elif seen.meaning in ("date", "birth_date"):
            yield _Fact(_DATES, "NOT met", name, kept)
        elif planned and seen.meaning in ("age", "age_band", "birth_year"):
            yield _Fact(_DATES, "To check", name, "looks like an age or a year of birth, and was not limited to 89")
        elif planned and planned.evidence.startswith("declared"):
            yield _Fact(_ANY_OTHER, "To check", name, "kept on the user's word")


def _details(facts: list[_Fact]) -> list[str]:
    """One line for all the columns that had the same fate."""
    columns: dict[str, list[str]] = defaultdict(list)
    for fact in facts:
        columns[fact.what] += filter(None, [fact.column])
    lines = []
    for what, names in columns.items():
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        lines.append(f"{', '.join(names[:_MOST_NAMED])}{more}: {what}" if names else what)
    return lines


def titles() -> list[str]:
    return [kind.title for kind in _KINDS.values()]
