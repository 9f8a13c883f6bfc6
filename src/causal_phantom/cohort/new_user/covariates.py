"""A flag for every condition, drug and procedure in the year and the month up to time zero."""

import logging
import re
import textwrap

import ibis
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from ibis import _

from causal_phantom.cohort.new_user.entries import KINDS, Entries
from causal_phantom.cohort.new_user.follow_up import in_days
from causal_phantom.cohort.records import Matched
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.model import Events

logger = logging.getLogger(__name__)

WINDOWS = {"year": 365, "month": 30}
LEAST_SHARE = 0.001
_LONGEST_TITLE = 60
_NO_COVARIATES = ("arms", "outcome", "negative_controls", "not_covariates")


def covariate_flags(
    events: Events, entries: Entries, people: ibis.Table, ids: pa.Array, declared: list[str] | None = None
) -> pd.DataFrame:
    """One row for each of `ids`. The engine hands over only the pairs of a person and a covariate that exist.

    With `declared`, the flags are those that it names, however many people have them.
    """
    barred = {
        concept: definition
        for concept, (name, definition) in enumerate(entries.definitions.items())
        if name.partition(".")[0] in _NO_COVARIATES
    }
    fewest = LEAST_SHARE * len(ids) if declared is None else 0
    tables, rare = [pd.DataFrame(index=range(len(ids)))], 0
    for domain, kind in KINDS.items():
        if kind not in entries.matched:
            continue
        parts, last_day = entries.matched[kind], 0
        if any(given.domain == domain and not given.has_codes for given in barred.values()):
            # On time zero itself, any code could be the treatment or the outcome.
            logger.info("  Covariates: %ss count up to day -1, since a ready-made cohort's codes are unknown.", domain)
            last_day = -1
        keys = pd.concat(
            [_titled(events, part, list(barred), declared is not None) for part in parts], keys=range(len(parts))
        )
        numbers, _codes = pd.factorize(keys["identity"], sort=True)
        keys = keys.assign(covariate=numbers)
        pairs = events.engine.fetch(_pairs(events, parts, keys, people, last_day))
        titles = _distinct_titles(keys)
        person = pc.index_in(pairs[PATIENT_ID], ids).to_numpy()
        for window, length in sorted(WINDOWS.items()):
            within = pairs["day"].to_numpy() >= -length
            covariate, names = pairs["covariate"].to_numpy()[within], f"{domain}_{window}_" + titles
            records = np.bincount(covariate, minlength=len(names))
            wanted = (records > 0) & (records >= fewest) if declared is None else names.isin(declared).to_numpy()
            flags = _flags(person[within], covariate, names[wanted].sort_values(), len(ids), fewest)
            tables.append(flags)
            rare += int(np.count_nonzero(records[~names.isin(flags.columns)]))
    flags = pd.concat(tables, axis=1)
    why = f"under {LEAST_SHARE:.1%} of people have" if declared is None else "privacy.domain does not name"
    logger.info("  Covariates: %s flags kept, and %s left out that %s.", f"{flags.shape[1]:,}", f"{rare:,}", why)
    return flags if declared is None else _as_declared(flags, declared)


def _flags(person: np.ndarray, covariate: np.ndarray, names: pd.Series, people: int, fewest: float) -> pd.DataFrame:
    """`names` are by covariate. The records of any other covariate are written to a last row, which is dropped."""
    row_of = np.full(max(covariate.max(initial=0), names.index.to_numpy().max(initial=0)) + 1, len(names))
    row_of[names.index] = np.arange(len(names))
    cells = np.zeros((len(names) + 1, people), np.int8)
    cells[row_of[covariate], person] = 1
    common = np.array([np.count_nonzero(row) >= fewest for row in cells[:-1]], bool)
    return pd.DataFrame((cells[:-1] if common.all() else cells[:-1][common]).T, columns=list(names[common]), copy=False)


def _as_declared(flags: pd.DataFrame, declared: list[str]) -> pd.DataFrame:
    starts = tuple(f"{domain}_{window}_" for domain in KINDS for window in WINDOWS)
    flags = flags.reindex(columns=[name for name in declared if name.startswith(starts)], fill_value=0).astype("int8")
    if empty := [name for name in flags if not flags[name].any()]:
        logger.warning("  Nobody has these flags. Check their spelling: %s", ", ".join(empty))
    return flags


def _titled(events: Events, part: Matched, barred: list[int], alone: bool) -> pd.DataFrame:
    """The keys that may be covariates. Keys of one `identity` are one covariate: a concept, else a code or a name.

    If each key is judged `alone`, its title is its identity, so that no other record can rename it or rule it out.
    """
    keys = part.codebook.keys
    text = keys.reindex(columns=["concept_id", "code", "name", "system_column"], fill_value="").astype("str")
    text = text.apply(lambda column: column.str.strip()).replace("", np.nan).astype("str")
    concept = text["concept_id"].mask(text["concept_id"] == "0")
    code = text["code"].mask(text["code"] == "0")
    in_system = (text["system_column"].fillna("") + " " + code.str.replace(".", "").str.upper()).str.strip()
    identity = ("omop " + concept).fillna(in_system).fillna(text["name"].str.casefold())
    named = concept.map(events.vocabulary.concepts(concept.dropna().unique())["name"]).astype("str")
    titled = pd.DataFrame({"identity": identity, "title": named.fillna(text["name"]).fillna(identity)})
    of_the_study = part.matches.index[part.matches["concept"].isin(barred)]
    if alone:
        titled = titled[identity.notna() & ~identity.index.isin(of_the_study)]
        return titled.assign(identity=titled["title"].astype(object).map(_words))
    # A study drug may be matched by only one of the spellings of its code or name.
    return titled[identity.notna() & ~identity.isin(identity[of_the_study])]


def _words(text: str) -> str:
    """As any table format accepts them in a column name."""
    plain = re.sub(r"[\W_]+", " ", text.casefold())
    return "_".join(textwrap.wrap(plain, _LONGEST_TITLE)[:1]).replace(" ", "_").strip("_")


def _distinct_titles(keys: pd.DataFrame) -> pd.Series:
    """By covariate."""
    first = keys.sort_values(["covariate", "title"]).drop_duplicates("covariate").set_index("covariate")
    titles = first["title"].astype(object).map(_words)
    titles = titles.mask(titles.duplicated(keep=False), titles + "_" + first["identity"].astype(object).map(_words))
    return titles.mask(titles.duplicated(keep=False), titles + "_" + titles.index.astype(str).astype(object)).astype(
        "str"
    )


def _pairs(events: Events, parts: list[Matched], keys: pd.DataFrame, people: ibis.Table, last_day: int) -> ibis.Table:
    """patient_id, covariate, and the `day` of each record. Grouping them would cost more than it saves."""
    found = []
    for place, part in enumerate(parts):
        rows, columns = part.stream.rows, part.stream.keys
        own = keys["covariate"][keys.index.get_level_values(0) == place].droplevel(0)
        schema = {column: rows[column].type() for column in columns} | {"covariate": "int32"}
        lookup = events.engine.inline(part.codebook.keys.join(own, how="inner"), schema)
        recent = in_days(rows.select(PATIENT_ID, "date", *columns), people)
        recent = recent.filter(_.day.between(-max(WINDOWS.values()), last_day))
        found.append(recent.join(lookup, columns).select(PATIENT_ID, "covariate", day=_.day.cast("int16")))
    return ibis.union(*found, distinct=False)
