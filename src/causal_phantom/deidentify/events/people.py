"""The people and their tables, and the account of what each decision did to them."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import Decision
from causal_phantom.deidentify.decision import Change, account, groups_of
from causal_phantom.deidentify.events import reading
from causal_phantom.deidentify.events.counted_dates import plan_counted_dates
from causal_phantom.deidentify.events.layout import DICTIONARIES, Layout
from causal_phantom.deidentify.events.tables import PERSON, Table, Workspace, listed, quoted
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.sources.events.mappings import SourceMapping

NOBODY = pd.Series(dtype=bool)


def counted(count: int) -> str:
    return f"{count:,}" if count >= MIN_PEOPLE else f"under {MIN_PEOPLE}"


def rows_left_out(count: int) -> str:
    return f"{counted(count)} rows left out"


class People:
    """Only what has one row for each person is held in memory."""

    def __init__(
        self,
        work: Workspace,
        found: dict[str, Table],
        mapping: SourceMapping,
        settings: DeidentifySettings,
        text_columns: Collection[str],
    ) -> None:
        self.work, self.settings = work, settings
        self.decisions: list[Decision] = []
        self.source_rows = {name: self._count(table) for name, table in found.items()}
        self.layout = layout = Layout(mapping, settings, found)
        if layout.patients not in found:
            raise InputError(
                "The event tables need one called 'patients', with one row for each person, or a `source` or "
                "`events.mapping` that names theirs."
            )
        self.patients = found[layout.patients]
        self.patients.source = f"(SELECT DISTINCT * FROM {self.patients.source})"
        joined = reading.join_places(self.patients, found, layout)
        for table in found.values():
            table.key = layout.key(table.name, table.types) or ""
            if not table.key and (table is self.patients or layout.mapped(table.name, table.types, "date", "code")):
                raise InputError(
                    f"The event table '{table.name}' has no column for the person. Check the mapping, or set "
                    "deidentify.patient_key."
                )
        self.tables = [table for table in found.values() if table.key]
        self.dictionaries = [
            table for name, table in found.items() if not table.key and {*DICTIONARIES.get(name, "?")} <= {*table.types}
        ]
        self.ids = self._read_ids()
        lost = dict.fromkeys(
            sorted(found.keys() - {table.name for table in [*self.tables, *self.dictionaries]}),
            "table left out: it has no column for the person",
        )
        lost |= self._tie_rows_to_people()
        for table in self.tables:
            reading.plan_and_type(table, layout, settings, [name.lower() for name in text_columns])
            plan_counted_dates(table)
            own = table is self.patients
            reading.plan_area_statistics(table, settings.area_columns if own else [], joined if own else [])
        if lost:
            action = f"Tables and rows that belong to nobody in '{layout.patients}' were left out."
            self.decide(Change("Records of nobody", action, "Whatever they held is lost.", NOBODY, lost), [])

    def _read_ids(self) -> pd.Series:
        key = self.patients.key
        ids = self.work.frame(f"SELECT {reading.as_label(quoted(key))} AS id FROM {self.patients.source} ORDER BY 1")
        if ids["id"].duplicated().any() or ids["id"].isna().any():
            raise InputError(f"'{self.patients.name}' has conflicting rows for one '{key}', or a row without one.")
        return ids["id"].rename(key).rename_axis(PERSON)

    def _tie_rows_to_people(self) -> dict[str, str]:
        known, lost = self.work.upload(self.ids.rename("id").reset_index()), {}
        for table in self.tables:
            before, label = self._count(table), reading.as_label(f"t.{quoted(table.key)}")
            table.rewrite(f"SELECT t.*, p.{PERSON} FROM {table.source} t JOIN {known} p ON p.id = {label}")
            if before and not self._count(table):
                raise InputError(f"No row of '{table.name}' belongs to anybody in '{self.patients.name}'.")
            if strangers := before - self._count(table):
                lost[table.name] = f"{rows_left_out(strangers)}: of no known person"
        return lost

    def _count(self, table: Table) -> int:
        return int(self.work.row(f"SELECT count(*) FROM {table.source}")[0])

    def traits(self, columns: list[str]) -> pd.DataFrame:
        return self.work.frame(f"SELECT {listed([PERSON, *columns])} FROM {self.patients.source}").set_index(PERSON)

    def beside(self, **columns: pd.Series) -> str:
        """A join that gives each row of `t` its person's values, as columns of `p`."""
        values = self.work.upload(pd.DataFrame(columns).reindex(self.ids.index).reset_index())
        return f"JOIN {values} p ON p.{PERSON} = t.{PERSON}"

    def decide(self, change: Change, hit: list[pd.Index]) -> None:
        """Counts the people who were `hit` in any table, and removes them from all if the decision says so."""
        touched = pd.Series(False, self.ids.index)
        for people in hit:
            touched |= touched.index.isin(people)
        columns, aged = (
            self.patients.having("sex", "demographic"),
            reading.is_number(self.patients.types.get("age", "")),
        )
        traits = self.traits([*columns, *["age"] * aged]).reindex(touched.index)
        groups = groups_of(traits, columns, traits["age"].astype(float) if aged else None)
        lost = {}
        if change.removes and touched.any():
            if touched.all():
                raise InputError(f"Nobody is left after the decision '{change.name}'.")
            self.ids = self.ids[~touched]
            staying = self.work.upload(self.ids.index.to_frame())
            for table in self.tables:
                before = self._count(table)
                table.change({}, where=f"{PERSON} IN (FROM {staying})")
                if gone := before - self._count(table):
                    lost[table.name] = f"{rows_left_out(gone)} with their people ({change.name.lower()})"
        self.decisions.append(account(replace(change, columns=change.columns | lost), touched, groups))

    def first_and_last(self, until: pd.Timestamp | None = None) -> pd.DataFrame:
        """Of each person's dates in all tables, but those of birth."""
        limit = f"WHERE day <= '{until}'" if until else ""
        days = [
            f"SELECT {PERSON}, {quoted(name)} AS day FROM {table.source}"
            for table in self.tables
            for name in table.having("date")
        ]
        every = " UNION ALL ".join([f"SELECT 0 AS {PERSON}, CAST(NULL AS TIMESTAMP) AS day", *days])
        query = f"SELECT {PERSON}, min(day) AS first, max(day) AS last FROM ({every}) {limit} GROUP BY ALL"
        return self.work.frame(query).set_index(PERSON).reindex(self.ids.index)
