"""Concepts that few people have, hidden in every column that carries them."""

from causal_phantom.columns.personal_text import looks_personal
from causal_phantom.core.small_cells import OTHER
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.events.layout import GIVEAWAYS, RANGES
from causal_phantom.deidentify.events.people import NOBODY, People
from causal_phantom.deidentify.events.reading import is_number
from causal_phantom.deidentify.events.tables import PERSON, Table, literal, quoted
from causal_phantom.deidentify.rare import NO, rare_concepts_change

# Such as 7.2, <5, 120/80, 1-2 or 3+. A longer number, unless it is round, could be a ZIP code, a phone's or a record's.
_MEASUREMENT = (
    r"^[<>]?=? ?-?(\d{1,4}|[1-9]\d{2,3}00|\d{1,3},\d{3}|\d{0,6}\.\d+|\d{1,4},\d\d?|\d{1,3}[/-]\d{1,3}) ?[%+]?$"
)


def hide_rare_concepts(people: People, links: list[str]) -> None:
    while True:  # removing people can leave other concepts rare
        change, hit = rare_concepts_change(people.settings, NOBODY), []
        for table in people.tables:
            # A row's other columns are counted afterwards, since hiding a concept takes holders from them.
            for find in (_rows_of_rare_concepts, _rare_values):
                rare = find(people, table, links, change)
                counts = {name: table.rows_by_person(condition) for name, condition in rare.items()}
                rare = {name: condition for name, condition in rare.items() if len(counts[name])}
                hit += [counts[name].index for name in rare]
                flags = [name for name in rare if f"{table.name}.{name}" in change.unnamed]
                table.drop(flags)
                if pooled := [] if change.removes else [name for name in rare if name not in flags]:
                    table.change({name: _hidden(table, name, rare[name]) for name in pooled})
                for name in pooled:
                    label = f"{table.name}.{name}"
                    change.columns[label] = "rare values pooled"
                    change.values[label] = change.values.get(label, 0) + int(counts[name].sum())
        people.decide(change, hit)
        if not change.removes or not people.decisions[-1].people:
            return


def _hidden(table: Table, name: str, rare: str) -> str:
    return (
        f"CASE WHEN {rare} THEN {literal(OTHER) if table.types[name] == 'VARCHAR' else 'NULL'} ELSE {quoted(name)} END"
    )


def _common(people: People, table: Table, value: str, where: str = "true") -> str:
    """One patient with fifty claims for a diagnosis is still one person."""
    held = f"SELECT DISTINCT {value} AS v, {PERSON} FROM {table.source} WHERE {value} IS NOT NULL AND {where}"
    return people.work.keep(f"SELECT v FROM ({held}) GROUP BY v HAVING count(*) >= {people.settings.fewest_people}")


def _rows_of_rare_concepts(people: People, table: Table, _links: list[str], _change: Change) -> dict[str, str]:
    """For each column that carries the concept which a row is about, the condition that it is rare."""
    types = table.types
    concept = people.layout.concept(table.name, types)
    if not concept:
        return {}
    # The same code can mean different things in ICD-9 and ICD-10.
    system = [quoted(name) for name in people.layout.mapped(table.name, types, "system_column")[:1]]
    value = f"CAST({quoted(concept[0])} AS VARCHAR) || concat('|', {', '.join(system) or 'NULL'})"
    rare = f"{value} IS NOT NULL AND {value} NOT IN (FROM {_common(people, table, value)})"
    carriers = [*concept, *sorted((GIVEAWAYS | RANGES).intersection(types))]
    return {name: f"{quoted(name)} IS NOT NULL AND {rare}" for name in carriers}


def _rare_values(people: People, table: Table, links: list[str], change: Change) -> dict[str, str]:
    found, work = {}, people.work
    for name, kind in table.types.items():
        column, planned, text = quoted(name), table.plan.get(name), kind == "VARCHAR"
        if not planned or planned.type == "date" or name in links:
            continue
        if is_number(kind) and planned.type != "category":
            # A whole number of seven digits that is not round is seldom a measurement, and often a date or a phone's.
            number = f"CAST({column} AS DOUBLE)"
            found[name] = f"abs({number}) >= 1e6 AND {number} = round({number}) AND {number} % 1000 != 0"
            if name in table.measured:
                continue
        limits = f"(SELECT min({column}) AS _low, max({column}) AS _high FROM {table.source})"
        two_levels = work.row(f"SELECT bool_and({column} IN (_low, _high)) FROM {table.source}, {limits}")[0]
        if two_levels is None or not (text or two_levels or planned.type == "category"):
            continue
        judged = f"{column} IS NOT NULL" + (f" AND {column} != {literal(OTHER)}" if text else "")
        if text and (name in table.measured or (planned.type == "number" and planned.meaning == "clinical")):
            judged += f" AND NOT regexp_matches({column}, '{_MEASUREMENT}')"
        common = _common(people, table, column, judged)
        # Many people can share a clinician's name or a date. A code system's name can be a web address.
        if text and name not in people.layout.mapped(table.name, [name], "system_column"):
            texts = work.frame(f"FROM {common}")["v"].astype("str")
            common = work.upload(texts[~looks_personal(texts)].to_frame())
        found[name] = f"{judged} AND {column} NOT IN (FROM {common})"
        if two_levels and name not in table.codes | table.measured:
            rest = {str(value).lower() for value in work.frame(f"FROM {common}")["v"]}
            if rest <= NO and len(table.rows_by_person(found[name])):
                change.unnamed.append(f"{table.name}.{name}")  # a flag for a rare diagnosis names that diagnosis
    return found
