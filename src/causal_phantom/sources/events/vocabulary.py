"""What OMOP concept ids stand for, from the vocabulary tables that a source has."""

from collections.abc import Collection
from typing import NamedTuple

import ibis
import pandas as pd

from causal_phantom.sources.events.engines import Engine

CONCEPT_COLUMNS = ("concept_id", "concept_name", "vocabulary_id", "concept_code")
ANCESTOR_COLUMNS = ("descendant_concept_id", "ancestor_concept_id")
COLUMNS = {*CONCEPT_COLUMNS, *ANCESTOR_COLUMNS}
_SYSTEMS = {
    "ICD9CM": "icd9",
    **dict.fromkeys(("ICD10", "ICD10CM", "ICD10GM", "ICD10CN", "CIM10", "KCD7"), "icd10"),
    **{name: name.lower() for name in ("SNOMED", "RxNorm", "NDC", "LOINC")},
}
# The units of the shipped measurements, for a source without the table `concept`.
_UNITS = {
    "%": "8554 8737 9225",
    "10*12/L": "8734 44777575",
    "10*3/uL": "8848 8961",
    "10*6/uL": "8815 8931",
    "10*9/L": "9444",
    "IU/L": "8923",
    "L/L": "44777604",
    "U/L": "8645",
    "fL": "8583",
    "g/L": "8636",
    "g/dL": "8713 8950",
    "kPa": "44777602",
    "kg/m2": "9531",
    "mEq/L": "9557",
    "mg/L": "8751",
    "mg/dL": "8840",
    "mm[Hg]": "8876",
    "mmol/L": "8753",
    "mmol/mol": "9579",
    "ug/mL": "8859",
    "umol/L": "8749",
}


class Vocabulary(NamedTuple):
    engine: Engine
    concept: ibis.Table | None = None
    ancestor: ibis.Table | None = None

    def concepts(self, ids: Collection[str]) -> pd.DataFrame:
        """By id: name, system and code."""
        found = self._rows(self.concept, CONCEPT_COLUMNS, ids).set_axis(["id", "name", "system", "code"], axis=1)
        return found.assign(system=found["system"].map(_SYSTEMS).fillna("other")).drop_duplicates("id").set_index("id")

    def ancestors(self, ids: Collection[str]) -> pd.Series:
        """By id, with one entry for each ancestor."""
        return self._rows(self.ancestor, ANCESTOR_COLUMNS, ids).set_index(ANCESTOR_COLUMNS[0])[ANCESTOR_COLUMNS[1]]

    def _rows(self, table: ibis.Table | None, columns: tuple[str, ...], ids: Collection[str]) -> pd.DataFrame:
        wanted = pd.DataFrame({"id": sorted({id_ for id_ in ids if id_.isdigit() and id_ != "0"})}, dtype="str")
        if table is None or wanted.empty:
            return pd.DataFrame(columns=list(columns), dtype="str")
        key = table[columns[0]]
        numeric = key.type().is_numeric()
        listed = self.engine.inline(wanted.astype(int) if numeric else wanted, {"id": "int64" if numeric else "string"})
        rows = table.semi_join(listed, key == listed.id)
        return self.engine.frame(rows.select(**{name: as_text(rows[name]) for name in columns})).astype("str")


def unit_codes(ids: pd.Series, written: pd.Series) -> pd.Series:
    """Units without the vocabulary. An id that nothing explains stands for itself: it is not the same as no unit."""
    known = {id_: unit for unit, listed in _UNITS.items() for id_ in listed.split()}
    return ids.map(known).fillna(written.mask((written == "") & (ids != "0"), ids))


def as_text(column: ibis.Value) -> ibis.Value:
    """The same for 320128 and 320128.0, as which SAS and pandas store ids."""
    return (column.cast("int64") if column.type().is_numeric() else column).cast("string")
