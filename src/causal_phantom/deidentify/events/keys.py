"""The ids that join tables, and the dummies that replace them."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from causal_phantom.columns import names
from causal_phantom.deidentify.events.layout import VISIT_KEYS
from causal_phantom.deidentify.events.people import People
from causal_phantom.deidentify.events.reading import as_label
from causal_phantom.deidentify.events.tables import PERSON, Table, literal, quoted

_ZERO_IS_NONE = {"visit_occurrence_id", "visit_detail_id"}


def find_links(people: People) -> list[str]:
    """The ids, besides the person's, that join tables. Each becomes text, so that it is alike in all of them."""
    shared = Counter(
        name for table in people.tables for name in table.types if name != table.key and name not in table.codes
    )
    links = [
        name
        for name, count in shared.items()
        if name in VISIT_KEYS
        or (count > 1 and name != "id" and names.mentions(name, {"id", "encounter"}) and _is_personal(people, name))
    ]
    for table in people.tables:
        labels = {name: as_label(quoted(name)) for name in links if name in table.types}
        labels |= {name: f"nullif({labels[name]}, '0')" for name in _ZERO_IS_NONE.intersection(labels)}
        if labels:
            replaced = ", ".join(f"{label} AS {quoted(name)}" for name, label in labels.items())
            table.source = f"(SELECT * REPLACE ({replaced}) FROM {table.source})"
    return links


def _is_personal(people: People, name: str) -> bool:
    """Whether it has values, and each belongs to one person."""
    owned = [
        people.work.row(
            f"SELECT bool_and(alone) FROM (SELECT min({PERSON}) = max({PERSON}) AS alone FROM {table.source} "
            f"WHERE {quoted(name)} IS NOT NULL GROUP BY {quoted(name)})"
        )[0]
        for table in people.tables
        if name in table.types
    ]
    return True in owned and False not in owned


def replace_ids(people: People, links: list[str], secret: np.random.Generator, crosswalk: Path) -> None:
    """Dummy ids are a secret order of the real ones, so only the crosswalk leads from one to the other."""
    work, dummies = people.work, pd.Series(secret.permutation(len(people.ids)) + 1, people.ids.index)
    lookups = {}
    for name in links:
        held = [f"SELECT {quoted(name)} AS real FROM {table.source}" for table in people.tables if name in table.types]
        distinct = f"SELECT DISTINCT real FROM ({' UNION ALL '.join(held)}) WHERE real IS NOT NULL"
        order = f"md5_number({literal(secret.bytes(16).hex())} || real)"
        lookups[name] = work.keep(f"SELECT real, row_number() OVER (ORDER BY {order}) AS dummy FROM ({distinct})")
    every = {people.patients.key: work.upload(pd.DataFrame({"real": people.ids, "dummy": dummies}))} | lookups
    rows = [f'SELECT {literal(name)} AS "column", real, dummy FROM {lookup}' for name, lookup in every.items()]
    work.write(" UNION ALL ".join(rows), crosswalk)
    beside = people.beside(dummy=dummies)
    for table in people.tables:
        _replace(table, beside, {name: lookup for name, lookup in lookups.items() if name in table.types})


def _replace(table: Table, beside: str, lookups: dict[str, str]) -> None:
    columns, joins = {table.key: "p.dummy"}, beside
    for number, (name, lookup) in enumerate(lookups.items()):
        columns[name] = f"l{number}.dummy"
        joins += f" LEFT JOIN {lookup} l{number} ON l{number}.real = t.{quoted(name)}"
    table.change(columns, joins)
