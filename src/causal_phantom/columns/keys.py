"""Numbers and codes that are handed out one to a person: record numbers, accounts, devices, row numbers."""

import numpy as np

from causal_phantom.columns import names
from causal_phantom.columns.finding import Finding, suspected_identifier
from causal_phantom.columns.values import Values
from causal_phantom.core.small_cells import MIN_PEOPLE

_NAMED = {
    "a phone or fax number": "phone telephone mobile tel fax",
    "an email or web address": "email url website ip",
    "a social security number": "ssn security nino",
    "a record or health plan number": "mrn nhs hicn mbi record chart policy claim encounter accession",
    "an account, licence or certificate number": "account acct iban passport licence license drivers certificate npi",
    "a vehicle or device identifier": "vin plate serial udi imei",
    "a biometric identifier or photograph": "fingerprint voiceprint biometric photo photograph",
}
_HINTS = {kind: frozenset(words.split()) for kind, words in _NAMED.items()}
_BESIDE = names.QUALIFIERS | set("cell social medical device vehicle insurance card address implant health".split())
_BESIDE |= {word for hints in _HINTS.values() for word in hints}
_CLINICAL = names.CODE | set("diagnosis drug drugs medication medications product procedure condition test".split())
_DIAGNOSIS = r"^(?:[A-Z]\d[\dA-Z](?:\.?[\dA-Z]{1,4})?|\d{2,3}\.\d\d?|\d{1,3}|\d{3,5}-\d)$"


def key_finding(values: Values) -> Finding | None:
    if values.levels <= 2 or (values.stored_as == "number" and not values.whole):
        return None  # has_phone and serial_troponin
    return _by_name(values) or (_text_codes(values) if values.stored_as == "text" else _number_codes(values))


def _by_name(values: Values) -> Finding | None:
    name = values.name
    if names.names_a_person(name):
        return Finding("identifier", "its name suggests the patient's own number")
    if values.stored_as == "text":
        code_like = values.share_matching(r"\d") >= 0.8 and values.levels > 10
    else:
        code_like = values.uniqueness > 0.9 or (_same_length(values) and values.quantile(0.05) >= 1000)
    for kind, hints in _HINTS.items():
        if code_like and names.says_only(name, hints, _BESIDE):
            return Finding("identifier", f"its name suggests {kind}, and its values look like codes")
    # admission_type_id names a handful of categories; an identifier names far more.
    keyed = names.words(name)[-1:] in {("id",), ("identifier",), ("key",), ("uuid",), ("nbr",)}
    if keyed and values.uniqueness > 0.2 and not names.mentions(name, _CLINICAL):
        return Finding("identifier", "its name suggests an identifier, and few people share a value")
    return None


def _text_codes(values: Values) -> Finding | None:
    named, diagnoses = names.mentions(values.name, _CLINICAL), values.share_matching(_DIAGNOSIS) >= 0.9
    if named and diagnoses:
        return None
    # Clinical codes and scores have a long tail of rare values too. That tail is pooled later.
    long_tailed = named or diagnoses or values.share_matching(r"^\d+$") == 1
    if values.levels >= MIN_PEOPLE and values.rare_share >= 0.5 and values.uniqueness >= (0.9 if long_tailed else 0.2):
        return Finding("identifier", "its values look like names, free text or near-unique codes")
    return None


def _same_length(values: Values) -> bool:
    return len(str(int(values.quantile(0.15)))) == len(str(int(values.quantile(0.98))))


def _number_codes(values: Values) -> Finding | None:
    """Measurements collide and bunch. Codes are handed out so that they do not."""
    distinct = values.distinct
    if values.levels < MIN_PEOPLE or values.uniqueness < 0.9 or distinct[0] < 0:
        return None
    step = np.gcd.reduce(np.diff(distinct.clip(max=2.0**62)).astype(np.int64)) or 1
    # By the birthday problem, from how often neighbouring values lie one step apart.
    expected_ties = np.mean(np.diff(distinct) <= step) * len(distinct) / 2
    if values.people - values.levels <= expected_ties / 5 - 1:
        return Finding("identifier", "its values look like row numbers or other near-unique codes")
    even = np.linspace(distinct[0], distinct[-1], len(distinct))
    flat = np.abs(distinct - even).max() <= (0.05 + 1 / np.sqrt(len(distinct))) * (distinct[-1] - distinct[0])
    if (step > 1 and distinct[-1] < 2**53) or names.mentions(values.name, names.QUANTITY):
        return None
    if values.quantile(0.5) >= 1e6 and (flat or _same_length(values)):
        return Finding("identifier", "its values look like near-unique codes")
    if values.quantile(0.5) >= 10_000 and flat and _same_length(values):
        return suspected_identifier(values.name, "nearly everyone has a number of their own", "measurement")
    return None
