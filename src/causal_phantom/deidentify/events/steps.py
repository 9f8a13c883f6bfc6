"""All decisions for event tables, in order."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from causal_phantom.core.study import Decision
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.events.concepts import hide_rare_concepts
from causal_phantom.deidentify.events.dates import hide_times
from causal_phantom.deidentify.events.keys import find_links, replace_ids
from causal_phantom.deidentify.events.layout import DICTIONARIES
from causal_phantom.deidentify.events.lifetimes import limit_ages
from causal_phantom.deidentify.events.people import NOBODY, People, rows_left_out
from causal_phantom.deidentify.events.reading import as_label, open_tables
from causal_phantom.deidentify.events.tables import PERSON, Workspace, any_known, listed, quoted
from causal_phantom.deidentify.geography import coarsen_geography
from causal_phantom.deidentify.identifiers import drop_identifiers
from causal_phantom.deidentify.opt_out import remove_opt_outs
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.sources.events.engines import open_duckdb
from causal_phantom.sources.events.mappings import SourceMapping
from causal_phantom.sources.settings import EventSettings


def deidentify_events(
    source: Path,
    target: Path,
    crosswalk: Path,
    mapping: SourceMapping,
    events: EventSettings,
    settings: DeidentifySettings,
    secret: np.random.Generator,
) -> tuple[list[Decision], dict[str, tuple[int, int]]]:
    """From a folder of Parquet tables, or the DuckDB file of `events`, to a folder and a crosswalk's file.

    Returns the decisions, and each table's number of rows before and after.
    """
    file = events.database_file
    with (
        TemporaryDirectory(prefix="phantom-") as scratch,
        open_duckdb(events, None if file else source, file) as engine,
    ):
        work = Workspace(engine.connection.con, Path(scratch))
        people = People(work, open_tables(work, engine), mapping, settings, events.text_columns)
        if settings.opt_out:
            change = remove_opt_outs(people.ids, settings.opt_out)
            people.decide(change, [people.ids.index[change.touched]])
        links = find_links(people)
        anchors = limit_ages(people, links)
        _drop_identifiers(people, links)
        _coarsen_geography(people)
        hide_times(people, anchors, secret)
        hide_rare_concepts(people, links)
        replace_ids(people, links, secret, crosswalk)
        for table in people.tables:
            # The source's order of rows would undo the shuffle.
            columns = listed(table.types)
            times = [*table.having("date"), *(name for name in table.types if name.endswith("_minutes"))]
            query = f"SELECT {columns} FROM {table.source} ORDER BY {listed([table.key, *times[:1]])}, hash({columns})"
            work.write(query, target / f"{table.name}.parquet")
        _write_dictionaries(people, target)
    written = {path.stem: pq.read_metadata(path).num_rows for path in target.glob("*.parquet")}
    return people.decisions, {name: (rows, written.get(name, 0)) for name, rows in people.source_rows.items()}


def _drop_identifiers(people: People, links: Collection[str]) -> None:
    evidence: dict[str, str] = {}
    hit = []
    for table in people.tables:
        found = [name for name in table.having("identifier") if name not in links]
        evidence |= {f"{table.name}.{name}": table.plan.columns[name].evidence for name in found}
        hit.append(table.rows_by_person(any_known(found)).index)
        table.drop(found)
    people.decide(drop_identifiers(pd.DataFrame(columns=list(evidence)), evidence)[1], hit)


def _coarsen_geography(people: People) -> None:
    """There are few places, so the distinct ones are coarsened in memory and then joined to the rows."""
    columns: dict[str, str] = {}
    changes, hit = [], []
    for table in people.tables:
        if not (places := table.having("zip", "area_statistic")):
            continue
        # So many people of each place are enough to tell whether its area is rare.
        distinct = f"SELECT DISTINCT {listed([PERSON, *places])} FROM {table.source}"
        some = f"SELECT {listed(places)}, min({PERSON}, {people.settings.fewest_people}) AS _people FROM ({distinct})"
        numbered = people.work.keep(f"SELECT *, row_number() OVER () AS _place FROM ({some} GROUP BY ALL)")
        rows = people.work.frame(
            f"SELECT * EXCLUDE (_people), unnest(_people) AS {PERSON} FROM {numbered} ORDER BY ALL"
        )
        coarse, change = coarsen_geography(rows, rows[PERSON], table.plan, people.settings)
        lookup = people.work.upload(coarse.drop_duplicates("_place").drop(columns=PERSON))
        same = " AND ".join(f"t.{quoted(name)} IS NOT DISTINCT FROM o.{quoted(name)}" for name in places)
        hit.append(table.rows_by_person(any_known(places)).index)
        joins = f"JOIN {numbered} o ON {same} JOIN {lookup} c ON c._place = o._place"
        table.change({name: f"c.{quoted(name)}" for name in places}, joins)
        changes.append(change)
        columns |= {f"{table.name}.{name}": why for name, why in change.columns.items()}
    if changes:
        people.decide(replace(changes[0], columns=columns), hit)


def _write_dictionaries(people: People, target: Path) -> None:
    """A dictionary that was cut down to the source's codes would list the rare ones, so it keeps only those in use."""
    lost = {}
    for dictionary in people.dictionaries:
        keys = DICTIONARIES[dictionary.name]
        used = ["SELECT ''"]
        for table in people.tables:
            referring = [[name] for name in table.codes if name.endswith("_concept_id")] if "concept_id" in keys else []
            for columns in [*referring, keys]:
                if set(columns) <= table.types.keys():
                    used.append(
                        f"SELECT {_joined(columns)} FROM (SELECT DISTINCT {listed(columns)} FROM {table.source})"
                    )
        query = f"SELECT * FROM {dictionary.source} WHERE {_joined(keys)} IN ({' UNION '.join(used)}) ORDER BY ALL"
        kept = people.work.write(query, target / f"{dictionary.name}.parquet")
        if rows := people.work.row(f"SELECT count(*) - (SELECT count(*) FROM {kept}) FROM {dictionary.source}")[0]:
            lost[dictionary.name] = f"{rows_left_out(rows)}: codes that the tables do not show"
    if lost:
        action = "Dictionaries keep only the codes that the de-identified tables show."
        people.decide(Change("Dictionaries", action, "Other codes must be looked up elsewhere.", NOBODY, lost), [])


def _joined(columns: list[str]) -> str:
    return " || '|' || ".join(as_label(quoted(name)) for name in columns)
