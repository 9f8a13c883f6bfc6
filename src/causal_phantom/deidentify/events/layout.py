"""What a source's mapping, and the naming habits of OMOP, Synthea and MIMIC, say about its tables."""

import re
from collections.abc import Collection

from causal_phantom.columns import names
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.sources.events.mappings import Coded, Measured, Part, SourceMapping, Spells, spellings

VISIT_KEYS = {"visit_occurrence_id", "visit_detail_id", "encounter", "hadm_id", "stay_id"}
DICTIONARIES = {
    "concept": ["concept_id"],
    "d_icd_diagnoses": ["icd_code", "icd_version"],
    "d_icd_procedures": ["icd_code", "icd_version"],
    "d_labitems": ["itemid"],
}
"""Reference tables, with the columns by which events refer to them."""
GIVEAWAYS = {"formulary_drug_cd", "gsn", "ndc", "prod_strength"}
"""They tell which drug a row is about, though no mapping needs them."""
RANGES = {"range_low", "range_high", "ref_range_lower", "ref_range_upper"}
_RESULTS = {"value", "valuenum", "value_as_number", "value_as_string", "value_source_value", "dose_val_rx"}
_IDENTIFIERS = re.compile(
    r"(person|visit|visit_detail|provider|care_site|location)_source_value|(month|day)_of_birth|measurement_time"
    r"|sig|lot_number|comments|note_text|note_title|poe_seq|udi"
)
_KINDS = {"concept", "type", "status", "source", "disposition", "diagnosis", "drug", "procedure", "test", "item"}
_CODE = re.compile(r".*(_id|code|_cd|description|_source_value)|itemid")


def _among(name: str | None, columns: Collection[str]) -> list[str]:
    return [option for option in spellings(name) if option in columns][:1] if name else []


def is_identifier(column: str) -> bool:
    """A sample cannot tell a clinic's or a clinician's number from a category, since many people share it."""
    words = names.words(column)
    a_key = words[-1:] == ("id",) and not _KINDS.intersection(words[-2:])
    return a_key or bool(_IDENTIFIERS.fullmatch(column))


def is_code(column: str) -> bool:
    return column in GIVEAWAYS or bool(_CODE.fullmatch(column))


class Layout:
    def __init__(self, mapping: SourceMapping, settings: DeidentifySettings, tables: Collection[str]) -> None:
        self.mapping, self._key = mapping, settings.patient_key.lower()
        self.patients = next(iter(_among(mapping.patients.table, tables)), "patients")
        self.areas = next(iter(_among(mapping.areas.table, tables) if mapping.areas else []), "areas")

    def parts(self, table: str) -> list[Part]:
        return [part for part in self.mapping.parts() if table in spellings(part.table)]

    def mapped(self, table: str, columns: Collection[str], *fields: str, kind: type[Part] = Part) -> list[str]:
        """The table's columns that hold these fields, in their order."""
        named = [part.fields().get(field) for field in fields for part in self.parts(table) if isinstance(part, kind)]
        return list(dict.fromkeys(column for name in named for column in _among(name, columns)))

    def key(self, table: str, columns: Collection[str]) -> str | None:
        """A table that the mapping does not know may name the person as the mapped event tables do."""
        events = [part for part in self.mapping.parts() if isinstance(part, Coded)]
        usual = [column for part in events for column in _among(part.patient_id, columns)]
        found = [*self.mapped(table, columns, "patient_id"), *usual]
        own = _among(self._key, columns)
        return next(iter([*found, *own] if self._key == PATIENT_ID else [*own, *found]), None)

    def concept(self, table: str, columns: Collection[str]) -> list[str]:
        """The columns that say what a row is about, the most general first."""
        mapped = self.mapped(table, columns, "concept_id", "code", "name", "source_concept_id", kind=Coded)
        # An unmapped table, such as Synthea's allergies, is laid out as the mapped ones are.
        usual = [name for name in ("code", "description") if name in columns and "code" in columns]
        return list(dict.fromkeys([*mapped, *usual]))

    def results(self, table: str, columns: Collection[str]) -> set[str]:
        return {*self.mapped(table, columns, "value", "text", kind=Measured), *_RESULTS.intersection(columns)}

    def spell(self, table: str, columns: Collection[str]) -> list[str]:
        """The start and the end, if this is the table of enrolment."""
        return self.mapped(table, columns, "start", "end", kind=Spells)
