"""A cohort definition exported from ATLAS, run on OMOP tables by OHDSI's circe."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID

if TYPE_CHECKING:
    import ibis

    from causal_phantom.sources.events.engines import Engine

logger = logging.getLogger(__name__)

_DESCRIPTIONS = ("name", "description", "title", "cdmversionrange")
_DOMAINS = (
    "condition_occurrence condition_era death device_exposure dose_era drug_era drug_exposure measurement observation "
    "payer_plan_period procedure_occurrence specimen visit_detail visit_occurrence"
).split()
_IMPLIED = {
    "DrugCodesetId": "drug_exposure",
    "includeMapped": "concept_relationship",
    "PlaceOfService": "care_site",
    "ProviderSpecialty": "provider",
    "VisitType": "visit_occurrence",
}
"""How a key begins, and the table that it reads."""
_NUMBERS = (
    "year_of_birth days_supply quantity refills value_as_number range_low range_high gap_days dose_value "
    "drug_exposure_count condition_occurrence_count"
).split()
_TEXT_IDS = ("domain_id", "vocabulary_id", "concept_class_id", "relationship_id", "unique_device_id")


def atlas_cohort(engine: Engine, path: Path) -> ibis.Table:
    """patient_id, start and end. A person has a row for each time that they enter the cohort."""
    definition = _read_definition(path)
    from circe.execution import build_cohort
    from circe.execution.errors import ExecutionError
    from ibis.common.exceptions import IbisError

    try:
        # With a prefix of ours, circe keeps no register of its sessions in the warehouse.
        rows = build_cohort(definition, backend=_Warehouse(engine, path), cdm_schema="", session_prefix="atlas")
    except (ExecutionError, IbisError, AttributeError) as error:  # these name tables, columns and criteria, no values
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        raise InputError(f"The ATLAS definition '{path}' cannot be run on these tables: {error}") from None
    rows = engine.keep(rows.select(**{PATIENT_ID: rows.person_id}, start=rows.start_date, end=rows.end_date))
    if not engine.totals(rows, {"rows": rows.count()})["rows"]:
        logger.warning("The ATLAS definition '%s' matches nobody in the source.", path)
    return rows


def _read_definition(path: Path) -> Any:
    try:
        from circe.api import cohort_expression_from_json
    except ImportError:
        raise InputError("An ATLAS definition needs an extra: install causal-phantom with [atlas].") from None
    try:
        text = path.read_text(encoding="utf-8-sig")
        definition = cohort_expression_from_json(text)
    except OSError as error:
        raise InputError(f"Cannot read the ATLAS definition '{path}': {error.strerror}.") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"'{path}' is not the JSON of an ATLAS cohort definition. {error}") from None
    # circe passes over what it cannot parse, which would give another cohort without a word.
    understood = Counter(key.lower() for key in _rules(definition.model_dump(by_alias=True)))
    given = {key.lower(): key for key in _rules(json.loads(text))}
    if lost := Counter(key.lower() for key in _rules(json.loads(text))) - understood:
        raise InputError(
            f"The ATLAS definition '{path}' has parts that cannot be run: {', '.join(given[key] for key in lost)}. "
            "Generate the cohort in ATLAS, and give its cohort_id instead."
        )
    return definition


def _rules(part: Any) -> Iterator[str]:
    """The keys, at any depth, that are set and that decide who is in the cohort."""
    if isinstance(part, list):
        for item in part:
            yield from _rules(item)
    elif isinstance(part, dict):
        for key, value in part.items():
            describes = key.lower() in _DESCRIPTIONS or (key.isupper() and key != "CONCEPT_ID")
            if not describes and value is not False and value not in (None, "", [], {}):
                yield key
                yield from _rules(value)


def omop_tables(path: Path) -> set[str]:
    """The tables that a definition may read, besides `person`."""
    keys = set(_rules(_read_definition(path).model_dump(by_alias=True)))
    named = {re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower() for key in keys}  # DrugExposure reads drug_exposure
    implied = {table for start, table in _IMPLIED.items() if any(key.startswith(start) for key in keys)}
    return (named & set(_DOMAINS)) | implied | {"observation_period", "concept", "concept_ancestor"}


class _Warehouse:
    """What circe asks of an Ibis back end. Its working tables stay with the engine, so it needs no right to write."""

    def __init__(self, engine: Engine, definition: Path) -> None:
        self._engine, self._definition = engine, definition
        self._tables: dict[str, ibis.Table] = {}

    def table(self, name: str, database: str | None = None) -> ibis.Table:
        if name not in self._tables:
            if name not in self._engine.tables:
                raise InputError(f"The ATLAS definition '{self._definition}' needs the OMOP table '{name}'.")
            self._tables[name] = self._typed(name)
        return self._tables[name]

    def create_table(self, name: str, obj: ibis.Table = None, **ignored: object) -> None:
        self._tables[name] = self._engine.keep(obj)

    def drop_table(self, name: str, **ignored: object) -> None:
        self._tables.pop(name, None)

    def _typed(self, name: str) -> ibis.Table:
        """With the types that OMOP prescribes, since files give everything as text."""
        from causal_phantom.sources.events.dates import with_day

        table = self._engine.table(name)
        for column, kind in table.schema().items():
            if column.endswith("_date") and name not in ("concept", "concept_relationship"):
                table = with_day(self._engine, table, column, f"{name}.{column}", None)
            elif column == "invalid_reason":
                table = table.mutate(invalid_reason=table[column].cast("string").nullif(""))
            elif column in _NUMBERS and not kind.is_numeric():
                table = table.mutate(**{column: table[column].cast("float64")})
            elif column.endswith(("_id", "_id_1", "_id_2")) and column not in _TEXT_IDS and not kind.is_integer():
                table = table.mutate(**{column: table[column].cast("decimal(38, 0)").cast("int64")})
        return table
