"""What each code set matched and what none did, so that an unmatched drug is never "untreated" without a trace."""

import logging
from collections.abc import Mapping, Sequence

import ibis
import numpy as np
import pandas as pd
from ibis import _

from causal_phantom.cohort.definitions import CodeSet
from causal_phantom.cohort.matching import Codebook
from causal_phantom.cohort.quality import commonest_unmatched
from causal_phantom.cohort.records import Matched, Records
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.study import UNMATCHED, CodeCount, code_set_totals, drugs_of_controls
from causal_phantom.sources.events.engines import Engine

logger = logging.getLogger(__name__)

_MOST_UNMATCHED, _ON_CONSOLE = 1000, 3
_LINE = ["code", "description"]
_SUPPLY_VOCABULARY = "Supply the vocabulary (events.vocabulary_namespace, if it is in another schema)"


def controls_by_key(engine: Engine, part: Matched, controls: ibis.Table, days: int) -> pd.Series:
    """For each unmatched key that `controls` have from their index_date to `days` later, how many have its code."""
    keys, codebook = part.stream.keys, part.codebook
    rows = part.stream.rows.join(controls.select(PATIENT_ID, "index_date").view(), PATIENT_ID)
    rows = rows.filter(_.date.delta(_.index_date, unit="day").between(0, days))
    rows = engine.keep(rows.select(PATIENT_ID, *keys).distinct())
    counts = engine.frame(rows.group_by(keys).agg(controls=_.count()))
    unmatched = codebook.keys[keys].assign(key=codebook.keys.index).drop(part.matches.index)
    seen = unmatched.merge(counts, on=keys).set_index("key")
    seen["line"] = _codes(codebook).loc[seen.index].groupby(_LINE).ngroup()
    # Someone who has one concept under several source values counts once.
    if len(shared := seen[seen["line"].duplicated(keep=False)]):
        lookup = engine.inline(shared, {key: rows[key].type() for key in keys} | {"line": "int32"})
        people = engine.frame(rows.join(lookup, keys).group_by("line").agg(controls=_[PATIENT_ID].nunique()))
        seen.loc[shared.index, "controls"] = shared["line"].map(people.set_index("line")["controls"])
    return seen["controls"]


def list_codes(kind: str, part: Matched, names: Sequence[str], controls: pd.Series | None = None) -> list[CodeCount]:
    """Every match of the code sets `names`, then the commonest other codes: first those that most `controls` have."""
    codes, listed = _codes(part.codebook), []
    for concept, name in enumerate(names):
        found = _summed(codes.loc[part.matches.index[part.matches["concept"] == concept]])
        listed += [CodeCount(kind, name, *line) for line in found.to_numpy(object)] or [CodeCount(kind, name)]
    unmatched = _summed(codes.drop(part.matches.index))
    if controls is not None:
        people = codes.loc[controls.index, _LINE].assign(controls=controls).drop_duplicates()
        unmatched = unmatched.merge(people, "left", _LINE).fillna({"controls": 0}).astype({"controls": int})
        unmatched = unmatched.sort_values("controls", ascending=False, kind="stable")
    return listed + [CodeCount(kind, UNMATCHED, *line) for line in unmatched.head(_MOST_UNMATCHED).to_numpy(object)]


def _codes(codebook: Codebook) -> pd.DataFrame:
    """By key. The code is the standard concept where there is one, since a source's own value may be anything."""
    code = codebook.titles
    if "concept_id" in codebook.stream.keys:
        code = code.where(codebook.unmapped, codebook.keys["concept_id"].astype("str"))
    return pd.DataFrame({"code": code, "description": codebook.descriptions, "rows": codebook.keys["rows"]})


def _summed(codes: pd.DataFrame) -> pd.DataFrame:
    return codes.groupby(_LINE, as_index=False)["rows"].sum().sort_values("rows", ascending=False, kind="stable")


def log_codes(codes: list[CodeCount]) -> None:
    tallies = [
        f"{(sets['rows'] > 0).sum()} of {len(sets)} in {table}"
        for table, sets in code_set_totals(codes).groupby("table")
    ]
    logger.info("Code sets with matches: %s. code_matches.csv lists the codes.", ", ".join(tallies))
    if common := drugs_of_controls(codes)[:_ON_CONSOLE]:
        named = "; ".join(f"{line.description or line.code} ({line.controls:,})" for line in common)
        logger.info("  Drugs in no code set that most controls filled: %s", named)


def refuse_blind_drugs(records: Records, disease: str) -> None:
    """Where no fill of a listed drug means untreated, the fills must be recognisable."""
    parts = records.matched["fills"]
    if not any(part.matched_rows for part in parts):
        raise InputError(
            f"No fill matches a drug of {disease}, so everybody would count as untreated. {_SUPPLY_VOCABULARY}, map "
            f"a column of drug names, or list the source's codes.\n{commonest_unmatched(records)}"
        )
    bare = sum(_unmatched_rows(part, part.codebook.is_bare) for part in parts)
    if bare > _rows(parts) / 2:
        logger.warning(
            "%s of %s fills match no drug, and have neither a description nor a place in concept_ancestor. If some "
            "are products of a listed drug, their users count as untreated. %s, or list their codes.",
            f"{bare:,}",
            f"{_rows(parts):,}",
            _SUPPLY_VOCABULARY,
        )


def refuse_blind_exclusions(parts: Sequence[Matched], exclusions: Mapping[str, CodeSet]) -> None:
    """An exclusion that finds nobody must have been able to: otherwise those whom it means stay in the cohort."""
    doubtful = {
        name: any(len(part.codebook.matches({name: codes})) for part in parts)
        for name, codes in exclusions.items()
        if _is_mostly_blind(parts, codes)
    }
    cause = (
        "most unmatched records have no description, no place in concept_ancestor and no code of an ICD that the "
        f"exclusion lists. {_SUPPLY_VOCABULARY}, or list the source's codes"
    )
    if blind := [name for name, has_matches in doubtful.items() if not has_matches]:
        raise InputError(
            f"These exclusions cannot be evaluated: {', '.join(blind)}. They match nothing, and {cause}. To do "
            "without an exclusion, set it to null."
        )
    if doubtful:
        logger.warning(
            "These exclusions may miss people: %s. They match some codes, but %s.", ", ".join(doubtful), cause
        )


def _is_mostly_blind(parts: Sequence[Matched], codes: CodeSet) -> bool:
    """Records in some code set are known, so the others decide, unless they are a few strays."""
    masks = [(part, part.codebook.judged(codes)) for part in parts]
    judged = sum(_unmatched_rows(part, mask) for part, mask in masks)
    unjudged = sum(_unmatched_rows(part, ~mask) for part, mask in masks)
    return unjudged > max(judged, _rows(parts) / 10)


def _unmatched_rows(part: Matched, keys: np.ndarray) -> int:
    return int(part.codebook.keys["rows"].where(keys, 0).drop(part.matches.index).sum())


def _rows(parts: Sequence[Matched]) -> int:
    return sum(int(part.codebook.keys["rows"].sum()) for part in parts)
