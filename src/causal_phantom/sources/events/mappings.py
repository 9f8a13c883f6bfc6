"""Which table and column of a source holds what. OMOP and Synthea are mappings like any other.

A table or column is named in any letter case. `a|b` takes the first that exists, and `a?` may be absent.
"""

from collections.abc import Collection, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, RootModel, model_validator

from causal_phantom.core.errors import InputError
from causal_phantom.core.settings import Settings

System = Literal["icd9", "icd10", "snomed", "rxnorm", "ndc", "loinc", "omop", "local"]
REST = "rest"
_NO_COLUMNS = {"table", "join", "where", "translate", "traits", "system"}


def spellings(name: str) -> list[str]:
    return [option.strip().lower() for option in name.removesuffix("?").split("|")]


def present(name: str | None, among: Collection[str], missing: str) -> str | None:
    """The spelling of `name` that exists. `missing` starts the message for one that is needed and absent."""
    if name is None:
        return None
    found = next((option for option in spellings(name) if option in among), None)
    if found is None and not name.endswith("?"):
        raise InputError(f"{missing} '{' or '.join(spellings(name))}'.")
    return found


class Part(Settings):
    """Rows of one source table."""

    table: str
    join: dict[str, str] = {}
    """Further tables to take columns from, each with the column that it shares with this one."""
    where: dict[str, list[str]] = {}
    """Only rows with one of these values in each of these columns."""
    translate: dict[str, dict[str, str]] = {}
    """For a field such as `code` or `sex`, what the source's values stand for."""

    def fields(self) -> dict[str, str]:
        """Each field of the event model, with its column."""
        return self.model_dump(exclude=_NO_COLUMNS, exclude_none=True)

    def columns(self) -> set[str]:
        named = [*self.fields().values(), *self.join.values(), *self.where]
        return {option for name in named for option in spellings(name)}

    @property
    def takes_the_rest(self) -> bool:
        return False


class PatientsPart(Part):
    patient_id: str
    birth_date: str | None = None
    birth_year: str | None = None
    birth_month: str | None = None
    birth_day: str | None = None
    age: str | None = None
    age_year: str | None = None
    """The year in which the person had that age."""
    death_date: str | None = None
    traits: dict[str, str] | Literal["rest"] = {}
    """Covariates such as sex and zip. `rest` takes every other column under its own name."""

    @model_validator(mode="after")
    def _has_a_birth(self) -> Self:
        if not (self.birth_date or self.birth_year or (self.age and self.age_year)):
            raise ValueError("give birth_date, birth_year, or age with age_year")
        if (self.birth_date or self.birth_year or self.age or "").endswith("?"):
            raise ValueError("the column that gives the age cannot be optional")
        return self

    def fields(self) -> dict[str, str]:
        return super().fields() | (self.traits if isinstance(self.traits, dict) else {})

    @property
    def takes_the_rest(self) -> bool:
        return self.traits == REST


class Areas(Part):
    zip: str

    @property
    def takes_the_rest(self) -> bool:
        return True


class Dated(Part):
    patient_id: str
    date: str


class Spells(Part):
    patient_id: str
    start: str
    end: str | None = None


class Coded(Dated):
    code: str | None = None
    name: str | None = None
    system: System | None = None
    system_column: str | None = None
    concept_id: str | None = None
    source_concept_id: str | None = None

    @model_validator(mode="after")
    def _has_a_code(self) -> Self:
        if not (self.code or self.name or self.concept_id):
            raise ValueError("give code, name or concept_id")
        return self


class Filled(Coded):
    end: str | None = None
    days_supply: str | None = None
    """For where `end` is empty."""


class CohortTable(Spells):
    """People whom another tool has already selected."""

    cohort_id: str


class Measured(Coded):
    value: str
    text: str | None = None
    """The result as it was written, for where `value` is empty."""
    unit: str | None = None
    unit_concept_id: str | None = None
    operator_concept_id: str | None = None


def _as_list(parts: Any) -> Any:
    return [parts] if isinstance(parts, dict) else parts


class SourceMapping(Settings):
    title: str = "Event tables"
    patients: PatientsPart
    deaths: Dated | None = None
    enrolment: Spells | None = None
    diagnoses: Annotated[list[Coded], BeforeValidator(_as_list)]
    fills: Annotated[list[Filled], BeforeValidator(_as_list)]
    labs: Annotated[list[Measured], BeforeValidator(_as_list)] = []
    procedures: Annotated[list[Coded], BeforeValidator(_as_list)] = []
    cohorts: CohortTable | None = None
    areas: Areas | None = None
    concept: str | None = None
    concept_ancestor: str | None = None
    local_diagnosis_dates: bool = False
    """Diagnoses have local dates, while the other events have times in UTC."""

    def parts(self) -> Iterator[Part]:
        single = (self.patients, self.deaths, self.enrolment, self.areas, self.cohorts)
        yield from (*filter(None, single), *self.diagnoses, *self.fills, *self.labs, *self.procedures)


class SourceMappings(RootModel[dict[str, SourceMapping]]):
    def named(self, name: str) -> SourceMapping:
        if name not in self.root:
            raise InputError(f"Unknown mapping '{name}'. Choose from: {', '.join(self.root)}.")
        return self.root[name]
