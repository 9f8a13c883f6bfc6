"""The systems that codes come in: how each is told apart, spelt and compared with a code set."""

import re

import numpy as np
import pandas as pd

from causal_phantom.cohort.definitions import CodeSet
from causal_phantom.sources.events.model import WHOLE_NUMBER

_EXACT = ("snomed", "rxnorm", "ndc", "loinc", "omop", "local")
UNSTATED, OTHER = "", "other"
_SYSTEMS = {"9": "icd9", "09": "icd9", "10": "icd10", "icd9cm": "icd9", "icd10cm": "icd10", "snomedct": "snomed"}
# ICD-9's V and E codes can look like ICD-10's. ICD-10-CM's own V codes, for traffic accidents, are longer.
SHAPES = {
    "icd9": r"\d{3,5}|\d{1,3}\.\d{0,2}|V\d\d\.?\d{0,2}|E\d{3}\.\d?|E9\d{2,3}",
    "icd10": r"[A-Z]\d[\dA-Z]\.?[\dA-Z]{0,4}",
}


def systems_of(keys: pd.DataFrame, declared: str | None, diagnoses: bool) -> pd.Series:
    """As a key's own column says, or else the mapping, or else the shape of a diagnosis code."""
    stated = keys["system_column"].str.casefold().str.replace(r"[^a-z\d]", "", regex=True).replace(_SYSTEMS)
    stated = stated.mask(stated.str.contains("snomed"), "snomed")
    systems = stated.where(stated.isin([*SHAPES, *_EXACT]), declared or UNSTATED)
    for system, shape in SHAPES.items() if diagnoses else ():
        systems = systems.mask((systems == UNSTATED) & keys["code"].str.upper().str.fullmatch(shape), system)
    return systems


def normal(codes: pd.Series, system: str) -> pd.Series:
    codes = codes.str.upper()
    if system == "icd9":  # the dot shows where a spreadsheet has dropped zeros: 38.9 is 038.9
        codes = codes.str.replace(r"^(\d)\.", r"0\1.", regex=True).str.replace(r"^(\d\d)\.", r"0\1.", regex=True)
    if system in SHAPES:
        return codes.str.replace(".", "")
    codes = codes.str.replace(*WHOLE_NUMBER, regex=True)
    return codes.str.replace(r"^(\d+)-(\d+)-(\d+)$", _eleven_digits, regex=True)


def _eleven_digits(ndc: re.Match[str]) -> str:
    return f"{ndc[1]:0>5}{ndc[2]:0>4}{ndc[3]:0>2}"


def belongs(found: pd.Series, system: str, codes: CodeSet) -> np.ndarray:
    if system in SHAPES:
        matched = np.zeros(len(found), bool)
        for entry in getattr(codes, system):
            first, _, last = entry.replace(".", "").upper().partition("-")
            last = last or first
            inside = (found.str[: len(first)] >= first) & (found.str[: len(last)] <= last)
            if first[2:3].isdigit() and not last[2:3].isalpha():
                # C7A sorts after C79 but stands among the C70s, so only a range with all of those takes it in.
                inside &= ~found.str[2:3].str.isalpha() | (found.str[:2] + "0" >= first)
            matched |= (inside & (found.str.len() >= min(len(first), len(last)))).to_numpy(bool)
        return matched
    if system == OTHER:
        lists = ["local", "ndc"]
    elif system == UNSTATED:
        # Concept ids are plain numbers too, so they match only where a source says that it holds them.
        lists = [name for name in _EXACT if name != "omop"]
    else:
        lists = [system] if system in _EXACT else []
    listed = [code for name in lists for code in getattr(codes, name)]
    if not listed:
        return np.zeros(len(found), bool)
    return found.isin(normal(pd.Series(listed, dtype="str"), system)).to_numpy(bool)
