"""What both designs need of the source: its people, its codes and its data-quality table."""

from pathlib import Path
from typing import NamedTuple

import duckdb
import pandas as pd

from causal_phantom.cohort.definitions import CodeSet
from causal_phantom.core.study import UNMATCHED

AGE = """year(zero) - year(birth_date)
    - (month(zero) * 100 + day(zero) < month(birth_date) * 100 + day(birth_date))::int"""
_PEOPLE = """
create temp table people as
select patient_id, start::date as start, "end"::date as stop, death_date::date as death, birth_date::date as birth_date
from patients join enrolment using (patient_id)
"""
_QUALITY = {
    "patients": """
        select count(*) - count(distinct patient_id) as "Repeated rows",
            count(*) - count(birth_date) as "No date of birth"
        from patients""",
    "enrolment": """
        select count(*) - count(distinct patient_id) as "Spells that overlap or adjoin another",
            count(*) filter (start is null or start > "end") as "Spells without a start, or that end before it"
        from enrolment""",
}
# With a bit for each code, a day with more events than bits has a repeat.
_EVENT_QUALITY = """
with days as (
    select patient_id, date::date as date, count(*) as events, bit_or(bit) as bits
    from {table} join {table}_codes using (code) group by all
)
select sum(events - bit_count(bits)) as "Repeated rows", sum(events) filter (date is null) as "No date",
    sum(events) filter (start is null) as "Of no known patient, or of one who opted out",
    sum(events) filter (date > death) as "After death",
    sum(events) filter (date not between start and stop) as "Outside enrolment"
from days left join people using (patient_id)
where events > bit_count(bits) or (date between start and least(stop, death)) is not true
"""


class Outputs(NamedTuple):
    cohort: pd.DataFrame
    removed: list[int]
    """By each criterion in turn."""
    quality: dict[tuple[str, str], int]
    """By table and problem."""
    codes: list[tuple[str, str, str, str, int, int]]
    """Table, code set, code, description, rows, and the number of controls who filled an unmatched drug."""


class Source:
    def __init__(self, folder: Path, memory: str, spill: str) -> None:
        self.sql = duckdb.connect(config={"memory_limit": memory, "temp_directory": spill})
        self.sql.execute("set enable_progress_bar = false; set preserve_insertion_order = false")
        for path in folder.glob("*.parquet"):
            self.sql.read_parquet(str(path)).to_view(path.stem)
        self.sql.execute(_PEOPLE)
        self.quality: dict[tuple[str, str], int] = {}
        self._codes: list[tuple[str, str, str, str, int]] = []
        for table, query in _QUALITY.items():
            self.count(table, query)

    def frame(self, query: str) -> pd.DataFrame:
        return self.sql.execute(query).to_arrow_table().to_pandas(split_blocks=True, self_destruct=True)

    def in_order(self, query: str) -> pd.DataFrame:
        """Of id. Arrow sorts wide rows faster than DuckDB does."""
        rows = self.sql.execute(query).to_arrow_table()
        return rows.sort_by("patient_id").to_pandas(split_blocks=True, self_destruct=True)

    def count(self, table: str, query: str) -> None:
        """Each column of the query is a line of the data-quality table."""
        row = self.sql.execute(query).df().fillna(0).iloc[0]
        self.quality |= {(table, problem): int(rows) for problem, rows in row.items()}

    def match(self, table: str, codes: pd.DataFrame, sets: dict[str, list[bool]], **columns: object) -> None:
        """Lists and checks the table. Those of its `codes` that are in a set become {table}_codes, with `columns`."""
        codes = codes.assign(name=codes.get("name", ""), **columns)
        matched = pd.DataFrame(sets, codes.index).any(axis=1)
        for name, chosen in (sets | {UNMATCHED: ~matched}).items():
            self._codes += [(table, name, *line) for line in codes.loc[chosen, ["code", "name", "rows"]].to_numpy()]
        self.quality[table, "In no code set of this cohort"] = int(codes["rows"][~matched].sum())
        if matched.any():
            lookup = codes[matched].assign(bit=[1 << place for place in range(matched.sum())])
            self.sql.from_df(lookup[["code", "bit", *columns]]).to_table(f"{table}_codes")
            self.count(table, _EVENT_QUALITY.format(table=table))

    def outputs(self, cohort: pd.DataFrame, removed: list[int], controls: str) -> Outputs:
        """`controls` is the condition that picks them from the table `kept`."""
        filled = self.sql.execute(f"""
            select code, count(distinct patient_id) from fills anti join fills_codes using (code)
            join kept using (patient_id) where {controls} and date::date - zero between 0 and 30 group by all""")
        people = dict(filled.fetchall())
        codes = [(*line, people.get(line[2], 0) if line[0] == "fills" else 0) for line in self._codes]
        return Outputs(cohort, removed, self.quality, codes)

    def removed(self, criteria: int) -> list[int]:
        counts = dict(self.sql.execute("select fails, count(*) from candidates group by all").fetchall())
        (everyone,) = self.sql.execute("select count(*) from patients").fetchall()[0]
        # The first criterion is to have a time zero, and only those who meet it are candidates.
        return [everyone - sum(counts.values()), *(counts.get(step, 0) for step in range(1, criteria))]


def has_icd10(codes: CodeSet, code: str) -> bool:
    spans = (entry.replace(".", "").partition("-") for entry in codes.icd10)
    plain = code.replace(".", "")
    return any(
        first <= plain[: len(first)] and plain[: len(last or first)] <= (last or first) for first, _, last in spans
    )


def first_unmet(criteria: list[str]) -> str:
    """Counted from 1."""
    return f"case {' '.join(f'when ({met}) is not true then {step}' for step, met in enumerate(criteria, 1))} end"
