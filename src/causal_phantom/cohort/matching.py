"""Code sets, matched once against the distinct codes of a table. Codes are text throughout."""

import re
import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from ibis import _

from causal_phantom.cohort.definitions import CodeSet
from causal_phantom.core.errors import InputError
from causal_phantom.sources.events.model import KEYS, WHOLE_NUMBER, Events, Stream

_EXACT = ("snomed", "rxnorm", "ndc", "loinc", "omop", "local")
_UNSTATED = ""
_MOST_CODES = 3_000_000
_SYSTEMS = {"9": "icd9", "09": "icd9", "10": "icd10", "icd9cm": "icd9", "icd10cm": "icd10", "snomedct": "snomed"}
# ICD-9's V and E codes can look like ICD-10's. ICD-10-CM's own V codes, for traffic accidents, are longer.
_SHAPES = {
    "icd9": r"\d{3,5}|\d{1,3}\.\d{0,2}|V\d\d\.?\d{0,2}|E\d{3}\.\d?|E9\d{2,3}",
    "icd10": r"[A-Z]\d[\dA-Z]\.?[\dA-Z]{0,4}",
}


class Codebook:
    """The distinct keys of a stream, and every code and name that each is known by."""

    def __init__(self, events: Events, stream: Stream, diagnoses: bool = False) -> None:
        self.stream = stream
        self.keys = _distinct_keys(events, stream)
        text = _as_translated_text(self.keys, stream)

        ancestors = events.vocabulary.ancestors(text["concept_id"])
        ids = pd.concat([text["concept_id"], text["source_concept_id"], text["unit_concept_id"], ancestors])
        concepts = events.vocabulary.concepts(ids.unique())
        standard, source, unit = (
            concepts.reindex(text[key]).set_axis(text.index)
            for key in ("concept_id", "source_concept_id", "unit_concept_id")
        )
        in_hierarchy = text["concept_id"].isin(ancestors.index)

        stated = pd.DataFrame({"system": self._systems(text, diagnoses), "code": text["code"]})
        stated = stated[
            source["code"].isna() & ~in_hierarchy
        ]  # a guess from its shape must not overrule the vocabulary
        self._labels = _by_system(pd.concat([stated, _vocabulary_codes(text, ancestors, concepts)]))
        # A key with a place in the vocabulary's hierarchy or in an ICD is matched by code, and never by name.
        self._placed = in_hierarchy
        for system in _SHAPES:
            self._placed |= text.index.isin(self._labels.get(system, text[:0]).index)

        # A description may stand where a code should, as in a column of product names.
        names = text["name"] + " | " + standard["name"].fillna(source["name"]).fillna("") + " | " + text["code"]
        self.names: pd.Series = names.astype("str").str.casefold()
        self.units: pd.Series = unit["code"].fillna(text["unit"]).astype("str")
        self.unmapped: pd.Series = text["concept_id"].isin(["", "0"]) & ("concept_id" in stream.keys)
        self.titles: pd.Series = (
            text["code"].mask(text["code"] == "", text["name"]).mask(lambda title: title == "", text["concept_id"])
        )

    def _systems(self, text: pd.DataFrame, diagnoses: bool) -> pd.Series:
        stated = text["system_column"].str.casefold().str.replace(r"[^a-z\d]", "", regex=True).replace(_SYSTEMS)
        stated = stated.mask(stated.str.contains("snomed"), "snomed")
        systems = stated.where(stated.isin([*_SHAPES, *_EXACT]), self.stream.part.system or _UNSTATED)
        for system, shape in _SHAPES.items() if diagnoses else ():
            systems = systems.mask((systems == _UNSTATED) & text["code"].str.upper().str.fullmatch(shape), system)
        return systems

    def matches(self, code_sets: Mapping[str, CodeSet], unless: str | None = None) -> pd.DataFrame:
        """One row for each key and each code set that it belongs to. The index is the key's; `concept` the set's."""
        names = self.names[~self._placed]
        if unless:
            names = names[~_has_words(names, unless)]
        pairs = []
        for concept, codes in enumerate(code_sets.values()):
            hits = [names.index[_has_words(names, codes.names)]] if codes.names else []
            for system, found in self._labels.items():
                hits.append(found.index[_belongs(found, system, codes)])
            pairs += [(key, concept) for key in sorted({key for index in hits for key in index})]
        found = pd.DataFrame(pairs, columns=["key", "concept"], dtype=int)
        return self.keys.loc[found["key"]].assign(concept=found["concept"].to_numpy())


def _distinct_keys(events: Events, stream: Stream) -> pd.DataFrame:
    """Each combination of the stream's key columns, with its number of `rows`."""
    counted = stream.rows.group_by(stream.keys).agg(rows=_.count()).limit(_MOST_CODES + 1)
    keys = events.engine.frame(counted).sort_values(stream.keys, ignore_index=True)
    if len(keys) > _MOST_CODES:
        raise InputError(f"The table '{stream.name}' has over {_MOST_CODES:,} distinct codes. Check the mapping.")
    return keys


def _as_translated_text(keys: pd.DataFrame, stream: Stream) -> pd.DataFrame:
    """All of KEYS, empty where the source has none, with the mapping's translations applied."""
    text = keys.reindex(columns=list(KEYS), fill_value="").astype("str").apply(lambda key: key.str.strip())
    for column, meanings in stream.part.translate.items():
        if column in text:
            folded = {value.casefold(): meaning for value, meaning in meanings.items()}
            text[column] = text[column].str.casefold().map(folded).fillna(text[column]).astype("str")
    return text


def _vocabulary_codes(text: pd.DataFrame, ancestors: pd.Series, concepts: pd.DataFrame) -> pd.DataFrame:
    """The system and code of each key's concepts and their ancestors: as OMOP ids, and in their own vocabularies."""
    above = text[["concept_id"]].join(ancestors, on="concept_id", how="inner")[ancestors.name]
    ids = pd.concat([text["concept_id"], text["source_concept_id"], above])
    own_codes = concepts.reindex(ids).set_axis(ids.index)[["system", "code"]].dropna()
    return pd.concat([pd.DataFrame({"system": "omop", "code": ids}), own_codes])


def _by_system(labels: pd.DataFrame) -> dict[str, pd.Series]:
    groups = labels.query("code != ''").groupby("system")
    return {str(system): _normal(group["code"].astype("str"), str(system)) for system, group in groups}


def _has_words(names: pd.Series, pattern: str) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # pandas remarks on a pattern with groups
        return names.str.contains(rf"(?i)(?:^|[^a-z])(?:{pattern})(?:$|[^a-z])").to_numpy(bool)


def _normal(codes: pd.Series, system: str) -> pd.Series:
    codes = codes.str.upper()
    if system == "icd9":  # the dot shows where a spreadsheet has dropped zeros: 38.9 is 038.9
        codes = codes.str.replace(r"^(\d)\.", r"0\1.", regex=True).str.replace(r"^(\d\d)\.", r"0\1.", regex=True)
    if system in _SHAPES:
        return codes.str.replace(".", "")
    codes = codes.str.replace(*WHOLE_NUMBER, regex=True)
    return codes.str.replace(r"^(\d+)-(\d+)-(\d+)$", _eleven_digits, regex=True)


def _eleven_digits(ndc: re.Match[str]) -> str:
    return f"{ndc[1]:0>5}{ndc[2]:0>4}{ndc[3]:0>2}"


def _belongs(found: pd.Series, system: str, codes: CodeSet) -> np.ndarray:
    if system in _SHAPES:
        matched = np.zeros(len(found), bool)
        for entry in getattr(codes, system):
            first, _, last = entry.replace(".", "").upper().partition("-")
            last = last or first
            inside = (found.str[: len(first)] >= first) & (found.str[: len(last)] <= last)
            matched |= (inside & (found.str.len() >= min(len(first), len(last)))).to_numpy(bool)
        return matched
    if system == "other":
        lists = ["local"]
    elif system == _UNSTATED:
        # Concept ids are plain numbers too, so they match only where a source says that it holds them.
        lists = [name for name in _EXACT if name != "omop"]
    else:
        lists = [system] if system in _EXACT else []
    listed = [code for name in lists for code in getattr(codes, name)]
    if not listed:
        return np.zeros(len(found), bool)
    return found.isin(_normal(pd.Series(listed, dtype="str"), system)).to_numpy(bool)
