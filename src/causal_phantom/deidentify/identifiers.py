"""Safe Harbor's identifiers, found by role, by name and by content."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from causal_phantom.deidentify.decision import Change, words
from causal_phantom.deidentify.identifying_values import identifying_content

_PLACE = "a place smaller than a state"
# Kind of identifier: words that name it, whole or run together ("firstname").
_NAMED = {
    "a name": "surname forename firstname lastname fullname middlename maiden fname lname nickname initials",
    _PLACE: "address addr street city town county village precinct tract fips geocode "
    "latitude longitude lat lon lng postcode neighborhood neighbourhood",
    "a phone or fax number": "phone telephone mobile tel fax",
    "an email address": "email",
    "a social security number": "ssn socialsecurity nino",
    "a record or health plan number": "mrn nhsnumber medicalrecord hicn mbi",
    "an account, licence or certificate number": "iban passport licence license drivers certificate npi",
    "a vehicle or device identifier": "vin plate serial udi imei",
    "a web or IP address": "url website ip ipaddress",
    "a biometric identifier or photograph": "fingerprint voiceprint biometric photo photograph selfie",
    "a date": "dob dod birthdate birthday deathdate birthyear yob dateofbirth",
}
_KINDS = {word: kind for kind, names in _NAMED.items() for word in names.split()}
_CODE_WORDS = {"id", "identifier", "nbr", "key", "uuid", "guid", "seqn", "account", "acct"}
_PERSON_WORDS = {"patient", "person", "subject", "member", "participant", "pt", "beneficiary", "subscriber"}
_OWNER_WORDS = _PERSON_WORDS | {
    "record",
    "policy",
    "plan",
    "claim",
    "card",
    "chart",
    "device",
    "vehicle",
    "insurance",
    "nhs",
}
_NAME_WORDS = _PERSON_WORDS | {"name", "first", "last", "given", "family", "middle", "full", "mother", "father", "kin"}
_NAME_WORDS |= {"doctor", "physician", "provider", "contact", "spouse", "guardian", "employer", "nurse"}
_EVENT_WORDS = {"birth", "death", "admission", "admit", "discharge", "visit"}


def names_a_person(name: str) -> bool:
    """Whether a column is, by its name, the patient's own key."""
    parts = words(name)
    joined = name.lower() in {f"{owner}id" for owner in _PERSON_WORDS} | {"mrn", "ssn"}
    return joined or bool(parts & _PERSON_WORDS and parts & {"id", "nbr", "number", "key"})


def identifying_name(name: str, values: pd.Series) -> str | None:
    parts, distinct = words(name), values.nunique()
    numeric = pd.api.types.is_numeric_dtype(values)
    if distinct <= 2 and (numeric or set(values.astype("str").str.lower()) <= {"yes", "no", "y", "n", "true", "false"}):
        return None  # has_phone and the like
    fractional = numeric and bool((values % 1 != 0).any())
    many = distinct > min(100, 0.2 * len(values))
    for word in sorted(parts | {"".join(filter(str.isalpha, name.lower()))}):
        if word not in _KINDS:
            continue
        # serial_troponin and ip_visits are measurements, but latitude and county_code are places.
        alone = parts <= {word, "home", "geo", *_PERSON_WORDS} or word not in parts
        if alone or not numeric or (not fractional and (many or _KINDS[word] == _PLACE)):
            return _KINDS[word]
    if not numeric and parts and parts <= _NAME_WORDS and (parts & {"name", "first", "last"}):
        return "a name"
    if "date" in parts or (parts & _EVENT_WORDS and parts & {"month", "day"}) or {"birth", "year"} <= parts:
        return "a date"
    coded = parts & _CODE_WORDS or (parts & _OWNER_WORDS and parts & {"number", "no", "num"}) or names_a_person(name)
    # admission_type_id names a handful of categories; an identifier names far more.
    if coded and not fractional and (many or names_a_person(name)):
        return "an identifying number or code"
    return None


def find_identifiers(table: pd.DataFrame, spared: Collection[str]) -> dict[str, str]:
    found = {}
    for name in table.columns.difference(list(spared), sort=False):
        values = table[name].dropna()
        if values.empty:
            continue
        if kind := identifying_name(name, values):
            found[name] = f"dropped: its name suggests {kind}"
        elif kind := identifying_content(values):
            found[name] = f"dropped: its values look like {kind}"
    return found


def drop_identifiers(table: pd.DataFrame, reasons: dict[str, str]) -> tuple[pd.DataFrame, Change]:
    change = Change(
        name="Identifiers",
        action="Columns that identify people, by their role, name or content, were dropped.",
        cost="Rows cannot be linked to other data, and whatever free text held is lost.",
        touched=pd.Series(np.asarray(table[list(reasons)].notna().any(axis=1), bool), table.index),
        columns=reasons,
    )
    return table.drop(columns=list(reasons)), change
