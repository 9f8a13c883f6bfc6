"""Each arm, outcome and criterion as one table of entries: patient_id, date and end."""

from pathlib import Path
from typing import NamedTuple

import ibis
from ibis import _

from causal_phantom.cohort.matching import Codebook
from causal_phantom.cohort.new_user.atlas import atlas_cohort
from causal_phantom.cohort.new_user.settings import Definition, Domain
from causal_phantom.cohort.records import Matched, _joined
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.model import Events

KINDS: dict[Domain, str] = {"condition": "diagnoses", "drug": "fills", "procedure": "procedures"}
"""The event model's name for each domain."""


class Entries(NamedTuple):
    definitions: dict[str, Definition]
    """By the name of the setting, such as arms.celecoxib. Each has its domain filled in."""
    matched: dict[str, list[Matched]]
    """By kind of event. A `concept` is a position among the definitions."""
    tables: dict[str, ibis.Table]
    """By the name of the setting. `end` is the last day of an exposure, and is empty where it is not known."""


def find_entries(events: Events, settings: CohortSettings, not_diagnoses: str | None) -> Entries:
    definitions = settings.definitions()
    matched = {
        kind: [_match(events, book, domain, definitions, not_diagnoses) for book in books]
        for domain, kind in KINDS.items()
        if (books := [Codebook(events, stream, diagnoses=domain == "condition") for stream in getattr(events, kind)])
    }
    # One pass over the events serves all code sets.
    coded = [_with_end(part.rows) for parts in matched.values() for part in parts]
    in_code_sets = events.engine.keep(ibis.union(*coded, distinct=False))
    tables = {}
    for concept, (name, definition) in enumerate(definitions.items()):
        if definition.has_codes:
            rows = in_code_sets.filter(_.concept == concept)
        elif definition.atlas is not None:
            rows = atlas_cohort(events.engine, Path(definition.atlas)).mutate(date=_.start)
            rows = rows.cast({PATIENT_ID: events.patients[PATIENT_ID].type()})
        else:
            rows = _of_cohort_table(events, name, definition)
        tables[name] = rows.select(PATIENT_ID, "date", "end").filter(_.date.notnull())
    return Entries(definitions, matched, tables)


def _match(
    events: Events, book: Codebook, domain: Domain, definitions: dict[str, Definition], not_diagnoses: str | None
) -> Matched:
    matches = book.matches(definitions, not_diagnoses if domain == "condition" else None)
    own = [concept for concept, definition in enumerate(definitions.values()) if definition.domain == domain]
    matches = matches[matches["concept"].isin(own)]
    return Matched(book, matches, _joined(events.engine, book, matches, {}))


def _with_end(rows: ibis.Table) -> ibis.Table:
    end = rows.end if "end" in rows.columns else ibis.null("date")
    if "days_supply" in rows.columns:
        days = rows.days_supply.cast("float64").cast("int32")
        end = end.fill_null((rows.date + (days > 0).ifelse(days - 1, None).as_interval("D")).cast("date"))
    return rows.select(PATIENT_ID, "concept", "date", end=end)


def _of_cohort_table(events: Events, name: str, definition: Definition) -> ibis.Table:
    if events.cohorts is None:
        raise InputError(f"cohort.{name} has a cohort_id, but the source has no cohort table. Check the mapping.")
    rows = events.cohorts.filter(_.cohort_id.cast("int64") == definition.cohort_id)
    if not events.engine.totals(rows, {"rows": rows.count()})["rows"]:
        raise InputError(f"The cohort table has no rows for cohort.{name}, whose cohort_id is {definition.cohort_id}.")
    return rows.mutate(date=_.start, end=_.end if "end" in rows.columns else ibis.null("date"))
