"""Code sets, matched once against the distinct codes of a table. Codes are text throughout."""

import re
from collections.abc import Callable, Mapping

import ibis
import pandas as pd

Matcher = Callable[[pd.Series, str, list[str]], pd.Series]


def by_prefix(found: pd.Series, _: str, codes: list[str]) -> pd.Series:
    """ICD codes, with or without dots: 'I15' takes in 'I15.0', and 'I60-I69' is a range."""
    bare = found.str.replace(".", "").str.strip().str.upper()
    matched = pd.Series(False, found.index)
    for code in codes:
        first, _, last = code.replace(".", "").upper().partition("-")
        matched |= bare.str[: len(first)].between(first, last or first) & (bare.str.len() >= len(first))
    return matched


def exactly(found: pd.Series, _: str, codes: list[str]) -> pd.Series:
    return found.str.strip().isin(codes)


def by_ingredient(found: pd.Series, name: str, codes: list[str]) -> pd.Series:
    """A listed code, or a product name that holds the ingredient. A two-ingredient pill matches both."""
    return exactly(found, name, codes) | found.str.contains(rf"\b{re.escape(name)}\b", case=False)


def with_concepts(events: ibis.Table, code_sets: Mapping[str, list[str]], matcher: Matcher) -> ibis.Table:
    """One row for each event and each code set that it belongs to, named in `concept`."""
    found = events.select("code").distinct().to_pandas()["code"].dropna().astype("str")
    pairs = [(code, name) for name, codes in code_sets.items() for code in found[matcher(found, name, codes)]]
    mapping = ibis.memtable(
        pd.DataFrame(pairs, columns=["code", "concept"]), schema={"code": "string", "concept": "string"}
    )
    return events.join(mapping, "code").drop("code")
