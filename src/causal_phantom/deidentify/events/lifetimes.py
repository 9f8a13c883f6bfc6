"""Records from childhood are left out, and nothing may show an age over 89."""

import pandas as pd

from causal_phantom.columns.ages import PER_YEAR
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.errors import InputError
from causal_phantom.deidentify import ages, times
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.events.people import NOBODY, People, counted, rows_left_out
from causal_phantom.deidentify.events.reading import AGE
from causal_phantom.deidentify.events.tables import PERSON, Table, listed, quoted
from causal_phantom.deidentify.rebuilt_ages import limit_rebuilt_ages

_BATCH_ROWS = 500_000


def limit_ages(people: People, links: list[str]) -> pd.Series:
    """Returns each person's anchor, which is known only once their childhood is gone."""
    patients, settings, births = people.patients, people.settings, _births(people)
    if births is not None:
        _keep_adult_records(people, births["latest"], links)
    anchors = _anchors(people)
    for table in people.tables:
        table.drop(table.having("birth_date", "birth_year"))
    if births is not None:
        born = births["earliest"].reindex(people.ids.index)
        # Age at the anchor plus elapsed time would show that someone passed 89 later on.
        old = times.years_between(born, people.first_and_last()["last"]) > ages.OLDEST
        age = times.years_between(born, anchors).mask(old, ages.POOLED).astype("Int64")
        patients.drop({"age"}.intersection(patients.types))
        patients.rewrite(f"SELECT t.*, p.age FROM {patients.source} t {people.beside(age=age)}")
        patients.plan.columns = {"age": AGE} | {
            name: its for name, its in patients.plan.columns.items() if name != "age"
        }
    elif column := ages.age_at_time_zero(patients.plan):
        stated = ages.as_numbers(people.traits([column]), patients.plan)[column]
        change = ages.remove_children(stated, patients.plan.columns[column], settings)
        people.decide(change, [stated.index[change.touched]])
    _limit_old_ages(people, anchors)
    return anchors


def _births(people: People) -> pd.DataFrame | None:
    """The earliest and the latest day on which each person may have been born."""
    patients = people.patients

    def part(field: str) -> pd.Series:
        columns = people.layout.mapped(patients.name, patients.types, field)
        if field == "birth_year" and not columns and not people.layout.mapped(patients.name, patients.types, "age"):
            columns = patients.having("birth_year")
        held = people.traits(columns[:1]).reindex(people.ids.index)
        return pd.to_numeric(held[columns[0]], errors="coerce").astype(float) if columns else gaps

    def day(year: pd.Series, month: pd.Series | int, of_month: pd.Series | int) -> pd.Series:
        codes, numbers = pd.factorize(year * 10_000 + month * 100 + of_month, use_na_sentinel=False)
        days = pd.to_datetime(numbers.astype("Int64").astype("str"), format="%Y%m%d", errors="coerce")
        return pd.Series(days.as_unit("us")[codes], year.index)

    gaps = pd.Series(float("nan"), people.ids.index)
    year, month = part("birth_year"), part("birth_month")
    # An age in a stated year holds for all of that year.
    exact = day(year, month, part("birth_day")).fillna(day(part("age_year") - part("age"), 1, 1))
    for name in patients.having("birth_date")[:1]:
        exact = people.traits([name])[name].reindex(exact.index).dt.normalize().fillna(exact)
    earliest = exact.fillna(day(year, month, 1)).fillna(day(year, 1, 1))
    latest = exact.fillna(day(year, month, 1) + pd.offsets.MonthEnd()).fillna(day(year, 12, 31))
    return pd.DataFrame({"earliest": earliest, "latest": latest}) if earliest.notna().any() else None


def _keep_adult_records(people: People, born: pd.Series, links: list[str]) -> None:
    youngest, last = people.settings.youngest, people.first_and_last()["last"]
    adult = born + pd.DateOffset(years=youngest)
    adult = adult.mask(times.years_between(born, adult) < youngest, adult + pd.Timedelta(days=1))  # 29 February
    cost = "Nothing can be learned about children."
    if youngest:
        action = f"People with no record from the age of {youngest} were removed."
        children = last.index[last.fillna(last.max()) < adult.reindex(last.index)]
        change = Change("Children", action, cost, NOBODY, removes=True)
        if unknown := int(born.isna().sum()):
            change.columns[f"{people.patients.name}.age"] = f"{counted(unknown)} people of unknown age were kept"
        people.decide(change, [children])
        action = f"Records from before the age of {youngest} were left out, and enrolment starts at that age."
        cost = "An illness that began in childhood is missing, unless it was recorded again."
        _cut_before(people, adult, links, Change("Childhood records", action, cost, NOBODY))
    if people.settings.times != "remove" and (years := ages.POOLED - youngest) > 0:
        # An open end such as 2099-12-31 is no day on which someone was seen.
        starts = [f"SELECT {_day(people, table)} AS day FROM {table.source} t" for table in people.tables]
        newest = people.work.row(f"SELECT max(day) + INTERVAL 1 YEAR FROM ({' UNION ALL '.join(starts)})")[0]
        earliest = people.first_and_last(newest)["last"] - pd.DateOffset(years=years)
        action = f"Records from over {years} years before a person's last were left out: they show an age over 90."
        change = Change("The longest records", action, "The early adult life of the oldest is missing.", NOBODY)
        if (people.first_and_last()["first"] < earliest).any():
            _cut_before(people, earliest, links, change)


def _day(people: People, table: Table) -> str:
    """When a row's event took place: its mapped date, or else its earliest."""
    dates = table.having("date")
    mapped = people.layout.mapped(table.name, dates, "date", "start")[:1]
    every = ", ".join([*(f"t.{quoted(name)}" for name in dates), "CAST(NULL AS TIMESTAMP)"])
    return f"coalesce(t.{quoted(mapped[0])}, least({every}))" if mapped else f"least({every})"


def _cut_before(people: People, starts: pd.Series, links: list[str], change: Change) -> None:
    beside, hit = people.beside(start=starts), []
    dated = [table for table in people.tables if table.having("date")]
    early = {table.name: f"{_day(people, table)} < p.start" for table in dated}
    for table in people.tables:
        # A row without a date, such as one of MIMIC's diagnoses, has that of its visit.
        for link in [] if table.name in early else [name for name in links if name in table.types]:
            visits = [
                f"SELECT t.{quoted(link)} FROM {other.source} t {beside} WHERE {early[other.name]}"
                for other in dated
                if link in other.types
            ]
            if visits:
                early[table.name] = f"t.{quoted(link)} IN (FROM {people.work.keep(' UNION '.join(visits))})"
    for table in [table for table in people.tables if table.name in early]:
        dates, gone = table.having("date"), early[table.name]
        spell = people.layout.spell(table.name, dates)
        if spell or table is people.patients:
            gone = f"t.{quoted(spell[1])} < p.start" if len(spell) == 2 else "false"
        before = {name: f"t.{quoted(name)} < p.start" for name in dates}
        touched = table.rows_by_person(" OR ".join([gone, *before.values()]), beside)
        if touched.empty:
            continue
        hit.append(touched.index)
        if rows := int(table.rows_by_person(gone, beside).sum()):
            change.columns[table.name] = f"{rows_left_out(rows)} ({change.name.lower()})"
        stays, moved = f"NOT coalesce({gone}, false)", {}
        for name, is_before in before.items():
            if count := int(table.rows_by_person(f"{is_before} AND {stays}", beside).sum()):
                instead, fate = ("p.start", "moved later") if name in spell[:1] else ("NULL", "emptied")
                change.columns[f"{table.name}.{name}"] = f"{counted(count)} dates {fate} ({change.name.lower()})"
                moved[name] = f"CASE WHEN {is_before} THEN {instead} ELSE t.{quoted(name)} END"
        table.change(moved, beside, stays)
    people.decide(change, hit)


def _anchors(people: People) -> pd.Series:
    """Each person's earliest date in `anchor` (table.column), or else in any table."""
    anchors, anchor = people.first_and_last()["first"], people.settings.anchor
    if not anchor:
        return anchors
    name, _, column = anchor.lower().partition(".")
    table = next((table for table in people.tables if table.name == name), None)
    if table is None or column not in table.having("date"):
        raise InputError(f"deidentify.anchor must be table.column, and '{anchor}' holds no dates.")
    own = people.work.frame(f"SELECT {PERSON}, min({quoted(column)}) AS day FROM {table.source} GROUP BY ALL")
    return own.set_index(PERSON)["day"].reindex(anchors.index).fillna(anchors)


def _limit_old_ages(people: People, anchors: pd.Series) -> None:
    """Few tables hold ages. Those that do get the rules for a table of patients, a batch of people at a time."""
    limits, work = people.first_and_last().assign(anchor=anchors), people.work
    found: dict[str, list[tuple[Table, Change, pd.Index]]] = {}
    for table in [table for table in people.tables if table.having("age", "age_band")]:
        plan = ColumnPlan(columns={name: its for name, its in table.plan.columns.items() if name not in table.codes})
        batches, done = work.row(f"SELECT count(*) FROM {table.source}")[0] // _BATCH_ROWS + 1, []
        for batch in range(batches):
            rows = work.frame(f"SELECT * FROM {table.source} WHERE {PERSON} % {batches} = {batch}")
            rows = true = ages.as_numbers(rows, plan)
            if people.settings.times != "remove":
                dated = [] if table is people.patients else table.having("date")
                rows = _pool_ages_that_time_takes_past_89(rows, plan, dated, limits)
            rows, old = ages.limit_old_ages(rows, plan, people.settings)
            rows, rebuilt = limit_rebuilt_ages(rows, true, plan)
            for change in (old, rebuilt) if rebuilt.touched.any() else (old,):
                found.setdefault(change.name, []).append((table, change, pd.Index(rows[PERSON][change.touched])))
            done.append(f"SELECT {listed(rows.columns)} FROM {work.upload(rows)}")
        table.rewrite(" UNION ALL ".join(done))
    for changes in found.values():
        values: dict[str, int] = {}
        for table, change, _ in changes:
            for name, count in change.values.items():
                values[f"{table.name}.{name}"] = values.get(f"{table.name}.{name}", 0) + count
        merged = changes[0][1]
        merged.values = values
        people.decide(merged, [hit for _, _, hit in changes])


def _pool_ages_that_time_takes_past_89(
    rows: pd.DataFrame, plan: ColumnPlan, dated: list[str], limits: pd.DataFrame
) -> pd.DataFrame:
    """The order and spacing of events are what these tables are for, so here the age gives way."""
    own, pooled = limits.reindex(rows[PERSON]).set_axis(rows.index), {}
    for column in rows.columns.intersection(plan.meaning("age", "age_band")):
        planned = plan.columns[column]
        then = own["anchor"] if planned.at_time_zero else own["first"]
        then = rows[dated].min(axis=1).fillna(then) if dated and planned.at_time_zero else then
        reached = ages.in_years(rows[column], planned)[0] + (own["last"] - then).dt.days / PER_YEAR["days"]
        if (old := reached >= ages.POOLED).any():
            pooled[column] = ages.pooled_at_90(rows[column], planned, old)
    return rows.assign(**pooled)
