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


def covariate_flags(events: Events, entries: Entries, people: ibis.Table, ids: pa.Array) -> pd.DataFrame:
    """One row for each of `ids`. The engine hands over only the pairs of a person and a covariate that exist."""
    barred = {
        concept: definition
        for concept, (name, definition) in enumerate(entries.definitions.items())
        if name.partition(".")[0] in _NO_COVARIATES
    }
    holders: dict[str, np.ndarray] = {}
    rare = 0
    for domain, kind in KINDS.items():
        if kind not in entries.matched:
            continue
        parts, last_day = entries.matched[kind], 0
        if any(given.domain == domain and not given.has_codes for given in barred.values()):
            # On time zero itself, any code could be the treatment or the outcome.
            logger.info("  Covariates: %ss count up to day -1, since a ready-made cohort's codes are unknown.", domain)
            last_day = -1
        keys = pd.concat([_titled(events, part, list(barred)) for part in parts], keys=range(len(parts)))
        numbers, _codes = pd.factorize(keys["identity"], sort=True)
        keys = keys.assign(covariate=numbers)
        pairs = events.engine.fetch(_pairs(events, parts, keys, people, last_day))
        person = pc.index_in(pairs[PATIENT_ID], ids).to_numpy()
        covariate, day = pairs["covariate"].to_numpy(), pairs["day"].to_numpy()
        titles = _distinct_titles(keys)
        for window, length in WINDOWS.items():
            within = day >= -length
            for number, rows in pd.Series(person[within]).groupby(covariate[within]):
                if len(rows) >= LEAST_SHARE * len(ids):
                    holders[f"{domain}_{window}_{titles[number]}"] = rows.to_numpy()
                else:
                    rare += 1
    logger.info(
        "  Covariates: %s flags kept, and %s left out that under %s of people have.",
        *(f"{len(holders):,}", f"{rare:,}", f"{LEAST_SHARE:.1%}"),
    )
    names, flags = sorted(holders), np.zeros((len(holders), len(ids)), np.int8)
    for place, name in enumerate(names):
        flags[place, holders[name]] = 1
    return pd.DataFrame(flags.T, columns=names, copy=False)


def _titled(events: Events, part: Matched, barred: list[int]) -> pd.DataFrame:
    """The keys that may be covariates. Keys of one `identity` are one covariate: a concept, else a code or a name."""
    keys = part.codebook.keys
    text = keys.reindex(columns=["concept_id", "code", "name", "system_column"], fill_value="").astype("str")
    text = text.apply(lambda column: column.str.strip()).replace("", np.nan).astype("str")
    concept = text["concept_id"].mask(text["concept_id"] == "0")
    code = text["code"].mask(text["code"] == "0")
    in_system = (text["system_column"].fillna("") + " " + code.str.replace(".", "").str.upper()).str.strip()
    identity = ("omop " + concept).fillna(in_system).fillna(text["name"].str.casefold())
    named = concept.map(events.vocabulary.concepts(concept.dropna().unique())["name"]).astype("str")
    titled = pd.DataFrame({"identity": identity, "title": named.fillna(text["name"]).fillna(identity)})
    # A study drug may be matched by only one of the spellings of its code or name.
    of_the_study = identity[part.matches.index[part.matches["concept"].isin(barred)]]
    return titled[identity.notna() & ~identity.isin(of_the_study)]


def _distinct_titles(keys: pd.DataFrame) -> pd.Series:
    """By covariate, in words that any table format accepts as a column name."""

    def words(text: str) -> str:
        plain = re.sub(r"[\W_]+", " ", text.casefold())
        return "_".join(textwrap.wrap(plain, _LONGEST_TITLE)[:1]).replace(" ", "_").strip("_")

    first = keys.sort_values(["covariate", "title"]).drop_duplicates("covariate").set_index("covariate")
    titles = first["title"].astype(object).map(words)
    titles = titles.mask(titles.duplicated(keep=False), titles + "_" + first["identity"].astype(object).map(words))
    return titles.mask(titles.duplicated(keep=False), titles + "_" + titles.index.astype(str).astype(object))


def _pairs(events: Events, parts: list[Matched], keys: pd.DataFrame, people: ibis.Table, last_day: int) -> ibis.Table:
    """patient_id, covariate, and the last `day` on which the person had it."""
    found = []
    for place, part in enumerate(parts):
        rows, columns = part.stream.rows, part.stream.keys
        own = keys["covariate"][keys.index.get_level_values(0) == place].droplevel(0)
        schema = {column: rows[column].type() for column in columns} | {"covariate": "int32"}
        lookup = events.engine.inline(part.codebook.keys.join(own, how="inner"), schema)
        recent = in_days(rows.select(PATIENT_ID, "date", *columns), people)
        recent = recent.filter(_.day.between(-max(WINDOWS.values()), last_day))
        found.append(recent.join(lookup, columns).select(PATIENT_ID, "covariate", "day"))
    return ibis.union(*found, distinct=False).group_by(PATIENT_ID, "covariate").agg(day=_.day.max())
