"""All decisions for linked event tables. The output holds real people, and stays private."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causal_phantom.columns import names, places
from causal_phantom.columns.ages import PER_YEAR
from causal_phantom.columns.meanings import describe_column
from causal_phantom.columns.values import Values
from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import find_column
from causal_phantom.core.study import Decision, arm_labels
from causal_phantom.deidentify import ages, times
from causal_phantom.deidentify.decision import Change, account, groups_of
from causal_phantom.deidentify.geography import coarsen_geography
from causal_phantom.deidentify.identifiers import drop_identifiers
from causal_phantom.deidentify.opt_out import remove_opt_outs
from causal_phantom.deidentify.rare import hide_rare_concepts
from causal_phantom.deidentify.rebuilt_ages import limit_rebuilt_ages
from causal_phantom.deidentify.settings import DeidentifySettings

PATIENTS, AREAS = "patients", "areas"
Tables = dict[str, pd.DataFrame]
_AGE = PlannedColumn(type="number", meaning="age", at_time_zero=True)


def deidentify_events(
    source: Tables, settings: DeidentifySettings, secret: np.random.Generator
) -> tuple[Tables, pd.DataFrame, list[Decision]]:
    """The tables, the crosswalk from real to dummy ids, and the decisions."""
    run = _Deidentification(source, settings)
    if settings.opt_out:
        run.decide({PATIENTS: remove_opt_outs(run.tables[PATIENTS][run.key], settings.opt_out)})
    anchors = run.anchors()
    run.limit_ages(anchors)
    links = run.links()
    run.drop_identifiers_and_places(links)
    run.hide_times(anchors, secret)
    run.hide_rare_concepts(links)
    crosswalk = run.replace_ids(links, secret)
    return run.tables, crosswalk, run.decisions


class _Deidentification:
    def __init__(self, source: Tables, settings: DeidentifySettings) -> None:
        self.settings, self.key = settings, settings.patient_key.lower()
        if PATIENTS not in source:
            raise InputError(f"The event tables need one called '{PATIENTS}', with one row for each person.")
        self.tables: Tables = {}
        for name, table in source.items():
            if self.key in table:
                self.tables[name] = table.assign(**{self.key: arm_labels(table[self.key])})
            elif name != AREAS:
                raise InputError(f"The event table '{name}' has no column '{self.key}' (deidentify.patient_key).")
        patients = self.tables[PATIENTS].drop_duplicates()
        if patients[self.key].duplicated().any() or patients[self.key].isna().any():
            raise InputError(f"'{PATIENTS}' has conflicting rows for one '{self.key}', or a row without one.")
        if AREAS in source and "zip" in patients and "zip" in source[AREAS]:
            areas = source[AREAS].drop_duplicates("zip").set_index("zip").add_prefix("area_")
            patients = patients.join(areas, on="zip")
            statistics = [*settings.area_columns, *areas.select_dtypes("number")]
            self.settings = settings.model_copy(update={"area_columns": statistics})
        self.tables[PATIENTS] = patients
        for name, table in self.tables.items():
            if not table[self.key].isin(patients[self.key]).all():
                row = int((~table[self.key].isin(patients[self.key])).argmax()) + 1
                raise InputError(f"Row {row} of '{name}' belongs to nobody in '{PATIENTS}'.")
        self.plans = {name: self._plan(name, table) for name, table in self.tables.items()}
        for name, plan in self.plans.items():
            self.tables[name] = ages.as_numbers(times.as_dates(self.tables[name], plan), plan)
        self.decisions: list[Decision] = []

    def _plan(self, name: str, table: pd.DataFrame) -> ColumnPlan:
        """Nothing is trained on these tables, so a column in doubt simply gets its safe reading."""
        settings, plan = self.settings, ColumnPlan()
        kept = {"code", *(column.lower().removeprefix(f"{name}.") for column in settings.keep)}
        for column in table.columns.drop(self.key):
            # An identifier repeats on each of a person's rows, which would hide that it is unique to them.
            held = table[[self.key, column]].drop_duplicates()[column]
            plan.columns[column] = describe_column(held, Values.of(held), column in kept)[0]
        if (zip_column := (settings.zip_column or "").lower()) in table:
            plan.columns[zip_column] = PlannedColumn(type="category", meaning="zip")
        if name == PATIENTS and settings.age_column:
            plan.columns[find_column(settings.age_column, table.columns)] = _AGE
        numbers = [column for column in plan.meaning("clinical") if table[column].dtype.kind in "iuf"]
        statistics = [found for key in plan.meaning("zip") for found in places.area_statistics(table, key, numbers)]
        statistics += [find_column(column, table.columns) for column in settings.area_columns if name == PATIENTS]
        plan.columns |= dict.fromkeys(statistics, PlannedColumn(type="number", meaning="area_statistic"))
        return plan

    def decide(self, changes: dict[str, Change]) -> None:
        """Count one decision's people across tables, and remove them from all if it says so."""
        patients = self.tables[PATIENTS].set_index(self.key)
        hit = pd.concat([self.tables[name][self.key][change.touched] for name, change in changes.items()])
        touched = pd.Series(patients.index.isin(hit), patients.index)
        merged = replace(
            next(iter(changes.values())),
            columns={
                f"{name}.{column}": why for name, change in changes.items() for column, why in change.columns.items()
            },
            values={
                f"{name}.{column}": count for name, change in changes.items() for column, count in change.values.items()
            },
            unnamed=[f"{name}.{column}" for name, change in changes.items() for column in change.unnamed],
        )
        years = patients["age"].astype(float) if "age" in patients.select_dtypes("number") else None
        demographics = self.plans[PATIENTS].meaning("sex", "demographic")
        groups = groups_of(patients, [column for column in demographics if column in patients], years)
        self.decisions.append(account(merged, touched, groups))
        if merged.removes:
            self.tables = {name: table[~table[self.key].isin(hit)] for name, table in self.tables.items()}
        if self.tables[PATIENTS].empty:
            raise InputError(f"Nobody is left after the decision '{merged.name}'.")

    def _dates(self) -> pd.Series:
        """Every date but those of birth, by person."""
        columns = [
            table.set_index(self.key)[column].dropna()
            for name, table in self.tables.items()
            for column in times.date_columns(table)
            if column not in self.plans[name].meaning("birth_date")
        ]
        return pd.concat(columns) if columns else pd.Series(dtype="datetime64[us]")

    def anchors(self) -> pd.Series:
        """Each person's earliest date in `anchor` (table.column), or else in any table."""
        anchors = self._dates().groupby(level=0).min()
        if self.settings.anchor:
            name, _, column = self.settings.anchor.lower().partition(".")
            if name not in self.tables or column not in times.date_columns(self.tables[name]):
                raise InputError(
                    f"deidentify.anchor must be table.column, and '{self.settings.anchor}' holds no dates."
                )
            anchors = self.tables[name].groupby(self.key)[column].min().combine_first(anchors)
        return anchors

    def limit_ages(self, anchors: pd.Series) -> None:
        patients, plan, settings = self.tables[PATIENTS], self.plans[PATIENTS], self.settings
        if born := next(iter(plan.meaning("birth_date")), None):
            first, last = (
                dates.reindex(patients[self.key]).set_axis(patients.index)
                for dates in (anchors, self._dates().groupby(level=0).max())
            )
            age = times.years_between(patients[born], first)
            # Age at the anchor plus elapsed time would show that someone passed 89 later on.
            age = age.mask(
                (times.years_between(patients[born], last) > ages.OLDEST) & (age >= settings.youngest), ages.POOLED
            )
            self.tables[PATIENTS] = patients = patients.assign(age=age.astype("Int64"))
            plan.columns = {"age": _AGE} | {column: its for column, its in plan.columns.items() if column != "age"}
        for name, table in self.tables.items():
            self.tables[name] = table.drop(columns=self.plans[name].meaning("birth_date", "birth_year"))
        if column := ages.age_at_time_zero(plan):
            self.decide({PATIENTS: ages.remove_children(patients[column], plan.columns[column], settings)})
        unpooled, changes = dict(self.tables), {}
        if settings.times != "remove":
            self._pool_ages_that_time_takes_past_89(anchors)
        for name, table in self.tables.items():
            self.tables[name], changes[name] = ages.limit_old_ages(table, self.plans[name], settings)
        self.decide(changes)
        for name, table in self.tables.items():
            self.tables[name], changes[name] = limit_rebuilt_ages(table, unpooled[name], self.plans[name])
        if any(change.touched.any() for change in changes.values()):
            self.decide(changes)

    def _pool_ages_that_time_takes_past_89(self, anchors: pd.Series) -> None:
        """The order and spacing of events are what these tables are for, so here the age gives way."""
        if (dates := self._dates()).empty:
            return
        limits = dates.groupby(level=0).min(), dates.groupby(level=0).max()
        for name, table in self.tables.items():
            plan, pooled = self.plans[name], {}
            anchor, first, last = (days.reindex(table[self.key]).set_axis(table.index) for days in (anchors, *limits))
            dated = times.date_columns(table) if name != PATIENTS else []
            for column in table.columns.intersection(plan.meaning("age", "age_band")):
                planned = plan.columns[column]
                then = anchor if planned.at_time_zero else first
                then = table[dated].min(axis=1).fillna(then) if dated and planned.at_time_zero else then
                reached = ages.in_years(table[column], planned)[0] + (last - then).dt.days / PER_YEAR["days"]
                if (old := reached >= ages.POOLED).any():
                    pooled[column] = ages.pooled_at_90(table[column], planned, old)
            self.tables[name] = table.assign(**pooled)

    def links(self) -> list[str]:
        """The patient's key, and other ids that join tables, such as an encounter's."""
        columns = pd.Series([column for table in self.tables.values() for column in table.columns])
        shared = columns[columns.duplicated()].unique()
        owned = [
            column
            for column in shared
            if names.mentions(column, {"id", "encounter"})
            and all(
                table.groupby(column)[self.key].nunique().max() <= 1
                for table in self.tables.values()
                if column in table and len(table)
            )
        ]
        return list(dict.fromkeys([self.key, *owned]))

    def drop_identifiers_and_places(self, links: list[str]) -> None:
        dropped, coarsened = {}, {}
        for name, plan in self.plans.items():
            found = {
                column: plan.columns[column].evidence for column in plan.meaning("identifier") if column not in links
            }
            table, dropped[name] = drop_identifiers(self.tables[name], found)
            self.tables[name], coarsened[name] = coarsen_geography(table, table[self.key], plan, self.settings)
        self.decide(dropped)
        self.decide(coarsened)

    def hide_times(self, anchors: pd.Series, secret: np.random.Generator) -> None:
        ids, dates, changes = self.tables[PATIENTS][self.key], self._dates(), {}
        shifts = pd.Series(secret.integers(1, self.settings.most_shift_days + 1, len(ids)), ids)
        for name, table in self.tables.items():
            own = [values.reindex(table[self.key]).set_axis(table.index) for values in (anchors, shifts)]
            self.tables[name], changes[name], _ = times.hide_times(
                table, own[0], own[1], (dates.min(), dates.max()), self.settings, True
            )
        self.decide(changes)
        if self.settings.times == "shift_and_truncate":
            for name, change in changes.items():
                if name != PATIENTS and change.columns:
                    table = self.tables[name]
                    self.tables[name] = table[table[list(change.columns)].notna().any(axis=1) | ~change.touched]

    def hide_rare_concepts(self, links: list[str]) -> None:
        while True:  # removing people can leave other concepts rare
            changes = {}
            for name, table in self.tables.items():
                flags = {column for column in table if column.endswith(("_weekend", "_night", "_minutes"))}
                self.tables[name], changes[name] = hide_rare_concepts(
                    table, table[self.key], self.plans[name], self.settings, {*links, *flags}
                )
            self.decide(changes)
            if self.settings.rare == "code" or not self.decisions[-1].people:
                return

    def replace_ids(self, links: list[str], secret: np.random.Generator) -> pd.DataFrame:
        """Dummy ids are a random order of the real ones, so no computation leads from one to the other."""
        crosswalk = []
        for column in links:
            labels = {name: arm_labels(table[column]) for name, table in self.tables.items() if column in table}
            real = pd.concat(labels.values()).dropna().unique()
            dummies = pd.Series(secret.permutation(len(real)) + 1, real, dtype="Int64")
            for name, values in labels.items():
                self.tables[name] = self.tables[name].assign(**{column: values.map(dummies)})
            crosswalk.append(pd.DataFrame({"column": column, "real": real, "dummy": dummies.array}))
        # The source's order of people would undo the shuffle.
        self.tables = {
            name: table.sort_values(self.key, kind="stable", ignore_index=True) for name, table in self.tables.items()
        }
        return pd.concat(crosswalk, ignore_index=True)
