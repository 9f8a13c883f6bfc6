"""Code sets, matched once against the distinct codes of a table. Codes are text throughout."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from ibis import _

from causal_phantom.cohort.code_systems import OTHER, SHAPES, UNSTATED, belongs, normal, systems_of
from causal_phantom.cohort.definitions import CodeSet
from causal_phantom.core.errors import InputError
from causal_phantom.sources.events.model import KEYS, Events, Stream
from causal_phantom.sources.events.vocabulary import unit_codes

_MOST_CODES = 3_000_000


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

        stated = pd.DataFrame({"system": systems_of(text, stream.part.system, diagnoses), "code": text["code"]})
        # A guess from its shape must not overrule the vocabulary, but a code of the user's own still counts.
        stated["system"] = stated["system"].mask(source["code"].notna() | in_hierarchy, OTHER)
        above = text[["concept_id"]].join(ancestors, on="concept_id", how="inner")[ancestors.name]
        self._labels = _by_system(pd.concat([stated, _vocabulary_codes(text, above, concepts)]))
        self._ancestor_names = concepts["name"].reindex(above).set_axis(above.index).dropna().astype("str")
        self._in_hierarchy = in_hierarchy.to_numpy(bool)
        self._has_hierarchy = events.vocabulary.ancestor is not None
        self._has_concepts = events.vocabulary.concept is not None
        self._holds_drugs = any(stream is fills for fills in events.fills)

        # A description may stand where a code should, as in a column of product names.
        names = text["name"] + " | " + standard["name"].fillna(source["name"]).fillna("") + " | " + text["code"]
        self.descriptions: pd.Series = standard["name"].fillna(source["name"]).fillna(text["name"]).astype("str")
        self.names: pd.Series = names.astype("str").str.casefold()
        self._described = self.names.str.contains("[a-z]{3}").to_numpy(bool)
        self.is_bare: np.ndarray = ~self._described & ~self._in_hierarchy
        """Nothing is known of these keys but their own codes."""
        self.units: pd.Series = unit["code"].fillna(unit_codes(text["unit_concept_id"], text["unit"])).astype("str")
        self.unmapped: pd.Series = text["concept_id"].isin(["", "0"]) & ("concept_id" in stream.keys)
        self.titles: pd.Series = (
            text["code"].mask(text["code"] == "", text["name"]).mask(lambda title: title == "", text["concept_id"])
        )

    def matches(self, code_sets: Mapping[str, CodeSet], unless: str | None = None) -> pd.DataFrame:
        """One row for each key and each code set that it belongs to. The index is the key's; `concept` the set's."""
        names = self.names[~_has_words(self.names, unless)] if unless else self.names
        pairs = []
        for concept, codes in enumerate(code_sets.values()):
            hits = [self._named(names, codes)]
            for system, found in self._labels.items():
                hits.append(found.index[belongs(found, system, codes)])
            pairs += [(key, concept) for key in sorted({key for index in hits for key in index})]
        found = pd.DataFrame(pairs, columns=["key", "concept"], dtype=int)
        return self.keys.loc[found["key"]].assign(concept=found["concept"].to_numpy())

    def drug_matches(self, drugs: Mapping[str, CodeSet], unless: str | None = None) -> pd.DataFrame:
        """As `matches`, but a drug's own name counts too, and `unless` rules a product out whatever its code."""
        named = {
            name: codes.model_copy(update={"names": "|".join(filter(None, [name.replace("_", " "), codes.names]))})
            for name, codes in drugs.items()
        }
        found = self.matches(named)
        return found[~_has_words(self.names[found.index], unless)] if unless else found

    def judged(self, codes: CodeSet) -> np.ndarray:
        """The keys of which the code set can tell whether they belong to it."""
        judged = self._placed(codes)
        if self._has_hierarchy and self._lists_concepts(codes):
            judged |= ~self.unmapped.to_numpy(bool) & ("concept_id" in self.stream.keys)
        if codes.names:
            judged |= self._described
        if codes.local:
            judged |= self._in_systems("local", OTHER, UNSTATED)
        return judged

    def _named(self, names: pd.Series, codes: CodeSet) -> pd.Index:
        if not codes.names:
            return names.index[:0]
        if not self._holds_drugs:
            # The words of a diagnosis mislead more often than its code, so they count only where the code cannot.
            return names.index[_has_words(names, codes.names) & ~self._placed(codes)[names.index]]
        # A brand's description may lack its ingredient, which the hierarchy then names.
        ingredients = self._ancestor_names[self._ancestor_names.str.fullmatch(f"(?:{codes.names})", case=False)]
        return names.index[_has_words(names, codes.names) | names.index.isin(ingredients.index)]

    def _placed(self, codes: CodeSet) -> np.ndarray:
        """The keys that have a place in an ICD or a hierarchy in which the code set lists codes."""
        in_icd = self._in_systems(*(system for system in SHAPES if getattr(codes, system)))
        return in_icd | (self._in_hierarchy & self._lists_concepts(codes))

    def _lists_concepts(self, codes: CodeSet) -> bool:
        return bool(codes.omop or (self._has_concepts and (codes.snomed or codes.rxnorm or codes.loinc)))

    def _in_systems(self, *systems: str) -> np.ndarray:
        found = np.zeros(len(self.keys), bool)
        for system in self._labels.keys() & systems:
            found[self._labels[system].index] = True
        return found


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


def _vocabulary_codes(text: pd.DataFrame, above: pd.Series, concepts: pd.DataFrame) -> pd.DataFrame:
    """The system and code of each key's concepts and their ancestors: as OMOP ids, and in their own vocabularies."""
    ids = pd.concat([text["concept_id"], text["source_concept_id"], above])
    own_codes = concepts.reindex(ids).set_axis(ids.index)[["system", "code"]].dropna()
    return pd.concat([pd.DataFrame({"system": "omop", "code": ids}), own_codes])


def _by_system(labels: pd.DataFrame) -> dict[str, pd.Series]:
    groups = labels.query("code != ''").groupby("system")
    return {str(system): normal(group["code"].astype("str"), str(system)) for system, group in groups}


def _has_words(names: pd.Series, pattern: str) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # pandas remarks on a pattern with groups
        return names.str.contains(rf"(?i)(?:^|[^a-z])(?:{pattern})(?:$|[^a-z])").to_numpy(bool)
