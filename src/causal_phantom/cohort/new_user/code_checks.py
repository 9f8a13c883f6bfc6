"""Whether the code sets of a new-user study find what they were meant to, and the list of what they found."""

import logging
import re

import ibis

from causal_phantom.cohort import code_report
from causal_phantom.cohort.definitions import CodeSet
from causal_phantom.cohort.new_user.entries import KINDS, Entries
from causal_phantom.cohort.new_user.settings import Definition, Domain
from causal_phantom.cohort.records import Matched
from causal_phantom.core.errors import InputError
from causal_phantom.core.study import CodeCount
from causal_phantom.sources.events.model import Events

logger = logging.getLogger(__name__)

_FIRST_DAYS = 30
"""The drugs that controls fill this soon are listed first, since one of them may belong in an arm."""


def check_code_sets(events: Events, entries: Entries) -> None:
    for domain, kind in KINDS.items():
        code_sets, parts = _code_sets(entries, domain), entries.matched.get(kind, [])
        unmatched = [name for name in code_sets if not any(len(_keys(entries, name, part)) for part in parts)]
        for name in unmatched:
            _refuse_the_wrong_domain(entries, name)
        exclusions = {name: codes for name, codes in code_sets.items() if name.startswith("exclusions.")}
        code_report.refuse_blind_exclusions(parts, exclusions)
        for name in unmatched:
            logger.warning("  cohort.%s matches no code in the source.", name)
        for name, codes in code_sets.items():
            _warn_of_the_other_icd(name, codes, parts)
            if name.startswith("arms."):
                _warn_of_namesakes(entries, name, parts)
    has_concepts = any("concept_id" in stream.keys for stream in (*events.diagnoses, *events.fills))
    if has_concepts and events.vocabulary.ancestor is None and any(own.omop for own in entries.definitions.values()):
        logger.warning("  The source has no concept_ancestor, so an OMOP id does not take in its descendants.")


def listed_codes(events: Events, entries: Entries, controls: ibis.Table) -> list[CodeCount]:
    listed = []
    for domain, kind in KINDS.items():
        own = {*_code_sets(entries, domain), code_report.UNMATCHED}
        for part in entries.matched.get(kind, []):
            among = code_report.controls_by_key(events.engine, part, controls, _FIRST_DAYS) if kind == "fills" else None
            lines = code_report.list_codes(kind, part, list(entries.definitions), among)
            listed += [line for line in lines if line.code_set in own]
    if any(codes.has_codes for codes in entries.definitions.values()):
        code_report.log_codes(listed)
    return listed


def _code_sets(entries: Entries, domain: Domain) -> dict[str, Definition]:
    return {name: codes for name, codes in entries.definitions.items() if codes.has_codes and codes.domain == domain}


def _keys(entries: Entries, name: str, part: Matched) -> list[int]:
    """Those of the part's codebook that the setting `name` matches."""
    return list(part.matches.index[part.matches["concept"] == list(entries.definitions).index(name)])


def _refuse_the_wrong_domain(entries: Entries, name: str) -> None:
    """A code set that matches nothing may only have been looked for in the wrong place."""
    codes = entries.definitions[name]
    for domain, kind in KINDS.items():
        parts = entries.matched.get(kind, [])
        if domain == codes.domain and not parts:
            raise InputError(f"cohort.{name} is a {domain}, but the source has no such table.")
        if domain != codes.domain and any(len(part.codebook.matches({name: codes})) for part in parts):
            raise InputError(
                f"cohort.{name} matches no {codes.domain}, but it does match a {domain}. If that is meant, give it "
                f"'domain: {domain}'."
            )


def _warn_of_the_other_icd(name: str, codes: CodeSet, parts: list[Matched]) -> None:
    """Claims that span a change of edition have both, and a code set of one is blind to the other's years."""
    if bool(codes.icd9) == bool(codes.icd10):
        return
    other = "icd9" if codes.icd10 else "icd10"
    both = codes.model_copy(update={other: ["any"]})
    books = [part.codebook for part in parts]
    if unseen := sum(book.keys["rows"][book.judged(both) & ~book.judged(codes)].sum() for book in books):
        logger.warning("  cohort.%s lists no %s codes, so it cannot see %s records.", name, other, f"{unseen:,}")


def _warn_of_namesakes(entries: Entries, name: str, parts: list[Matched]) -> None:
    """Who takes a product that the arm misses would count as new on a later day, or as no user at all."""
    words = name.removeprefix("arms.").replace("_", " ")
    if not re.search(r"[^\W\d]{4}", words):  # no drug's name
        return
    by_name = {name: CodeSet(names=re.escape(words))}
    missed = sum(
        part.codebook.matches(by_name)["rows"].drop(_keys(entries, name, part), errors="ignore").sum() for part in parts
    )
    if missed:
        logger.warning(
            "  %s records are described as '%s' but are not in cohort.%s. To take them in, give it 'names: %s'.",
            *(f"{missed:,}", words, name, words),
        )
