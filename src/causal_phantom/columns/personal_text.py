"""Text that names or describes people: contact details, names and notes."""

import re

import pandas as pd

from causal_phantom.columns import names
from causal_phantom.columns.common_names import COMMON_NAMES
from causal_phantom.columns.finding import Finding, suspected_identifier
from causal_phantom.columns.values import Values
from causal_phantom.core.small_cells import MIN_PEOPLE

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MONTH_EXACTLY = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|"
    "nov(?:ember)?|dec(?:ember)?)"
)
_PATTERNS = {
    "email addresses": r"[\w.+-]+@[\w-]+\.[\w.]+",
    "social security numbers": r"\b\d{3}-\d\d-\d{4}\b",
    "phone numbers": r"(?:\(\d{3}\) ?|\b\d{3}[-. ])\d{3}[-. ]\d{4}\b|\+\d[\d -]{8,}",
    "web addresses": r"https?://|\bwww\.",
    "IP addresses": r"\b\d{1,3}(?:\.\d{1,3}){3}\b",
    "street addresses": r"(?i)^\d+ [\w .]+ (?:st|street|ave|avenue|rd|road|lane|ln|drive|blvd|way)\b",
    "dates": r"\b\d{4}[-/]\d\d?[-/]\d\d?(?:\b|T)|\b\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}\b",
    "dates or months": rf"(?i)\b\d*{_MONTH}[-, ]*\d{{2,4}}\b",
    "random keys": r"(?i)^[\da-f-]{24,}$",
    "people's names": r"\b(?:Dr|DR|Mr|Mrs|MRS|Ms|Miss|Prof)\.? +\w\w|\w, ?(?:MD|M\.D\.|RN|NP|DO|PA-C|PhD)\b",
}
_DATE_IN_DIGITS = r"^(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d$"
_YEAR_AND_MONTH = r"^(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])$"
_NAME_PARTS = frozenset("name surname forename maiden fname lname nickname initials".split())
_BESIDE_NAME = names.PERSON | names.STAFF | set("first last given family middle full mother father next of".split())
_BESIDE_STAFF = names.QUALIFIERS | names.EVENT | set("next referring admitting ordering treating lead by".split())
_PROPER_NOUNS = r"^[A-ZÀ-Þ][^\s\d]*[^\W\d_]\d*[.,]?(?: [^\s\d]+\d*){0,3}$"
_INITIALS = r"^(?:[A-Z]\. ?)+[A-Z][a-z]{2}|^[A-Z][a-z'-]+, [A-Z]\.?$"
# Diseases, tests and hospitals are named after people too.
_EPONYMS = re.compile(
    r"disease|syndrome|fracture|level|procedure|test|hospital|clinic|cent(er|re)|medical|health|ward|\bst\b|saint|&"
)
_ABOUT_SOMEONE = (
    r"(?i)\b(?:he|she|his|her|him|they|pt|told|called|call|ring|phoned?|asked|said|says|wants|withheld|please|spoke|"
    r"discussed|sister|brother|daughter|son|wife|husband|neighbou?r)\b"
)


def personal_text_finding(values: Values) -> Finding | None:
    # A stray phone number among real categories is a rare category, and is pooled as one.
    for kind, pattern in _PATTERNS.items():
        common = values.texts[values.texts >= MIN_PEOPLE].index.str.contains(pattern).any()
        if (common and not kind.startswith("dates")) or values.share_matching(pattern) >= 0.2:
            return Finding("identifier", f"its values look like {kind}")
    if values.share_matching(_YEAR_AND_MONTH) >= 0.8 and not _are_study_cycles(values):
        return Finding("identifier", "its values look like years with months")
    if names.says_only(values.name, names.DATE, names.QUALIFIERS | names.EVENT) and values.levels > 12:
        return Finding("identifier", "its name suggests dates, and it has as many values")
    return _names_finding(values) or _notes_finding(values)


def looks_personal(texts: pd.Series) -> pd.Series:
    """Which of these texts hold a contact detail, a date or a person's name."""
    # One text is judged alone, so "Augmentin 875" must not pass for a month.
    patterns = [pattern.replace(_MONTH, _MONTH_EXACTLY) for pattern in [*_PATTERNS.values(), _DATE_IN_DIGITS]]
    named = [len(words := text.casefold().split()) > 1 and COMMON_NAMES.issuperset(words) for text in texts]
    found = [texts.str.contains(pattern) for pattern in patterns]
    return pd.concat([*found, pd.Series(named, texts.index, bool)], axis=1).any(axis=1)


def _are_study_cycles(values: Values) -> bool:
    """Such as 2009-10."""
    return all(text[-2:] == f"{(int(text[:4]) + 1) % 100:02d}" for text in values.texts.index if text[:4].isdigit())


def _names_finding(values: Values) -> Finding | None:
    name, proper = values.name, values.texts.index[values.texts.index.str.contains(_PROPER_NOUNS)]
    capitalised = len(proper) >= 0.6 * len(values.texts)
    known = sum(_is_a_common_name(text) for text in values.texts.index)
    if known >= max(2, 0.2 * len(values.texts)) or known >= 10:
        return Finding("identifier", "its values look like people's names")
    if names.says_only(name, _NAME_PARTS, _BESIDE_NAME) and values.levels > 2:
        return Finding("identifier", "its name suggests people's names")
    if names.says_only(name, {"first", "last", "middle"}, set()) and capitalised and values.levels > 10:
        return Finding("identifier", "its name suggests people's names")
    signed = names.words(name)[-1:] == ("by",)
    if (signed or names.says_only(name, names.STAFF, _BESIDE_STAFF)) and capitalised and not _are_roles(values):
        if known:
            return Finding("identifier", "its name and values suggest people's names")
        return suspected_identifier(name, "its name suggests a person, and its values could be names")
    if values.share_matching(_INITIALS) >= 0.5 or (known and values.share_matching(r"^[A-Z]\S+ [A-Z]\S+$") == 1):
        return suspected_identifier(name, "its values are written like people's names")
    return None


def _is_a_common_name(text: str) -> bool:
    parts = re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", text.casefold())
    return len(parts) <= 4 and not COMMON_NAMES.isdisjoint(parts) and not _EPONYMS.search(text.casefold())


def _are_roles(values: Values) -> bool:
    """A column called caregiver often says what they are, not who."""
    roles = (
        r"(?i)^(?:yes|no|none|other|unknown|self|spouse|partner|child|parent|friend|family|nurse|physician|doctor)\b"
    )
    return values.share_matching(rf"{roles}|ology$|ist$|ics$|medic|surg|practi|^\w?\d*$|^\w+ [A-Z\d]+$") >= 0.5


def _notes_finding(values: Values) -> Finding | None:
    texts, name = values.texts, values.name
    lengths = texts.index.str.count(r"\S+")
    described = names.mentions(
        name, names.CODE | {"description", "desc", "diagnosis", "display", "term", "label", "drug"}
    )
    if (
        names.mentions(name, names.NOTES)
        and names.words(name)[-1] in names.NOTES
        and not described
        and lengths.max() >= 3
    ):
        return Finding("identifier", "its name and values suggest notes")
    if values.rare_share >= 0.2 and texts[lengths >= 6].sum() >= 0.5 * texts.sum() and not described:
        return Finding("identifier", "its values look like free text")
    sentences = texts[(lengths >= 5) & (texts >= MIN_PEOPLE)].index
    if sentences.str.contains(_ABOUT_SOMEONE).any():
        return suspected_identifier(name, "some of its values read like notes about a person")
    return None
