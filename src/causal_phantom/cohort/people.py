"""What both designs do with a table of one row for each person: criteria, attrition, and the columns that leave."""

from collections.abc import Collection, Mapping

import ibis
import numpy as np
import pandas as pd
import pyarrow as pa

from causal_phantom.cohort.quality import commonest_unmatched
from causal_phantom.cohort.records import Records
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.study import OPTED_OUT, Step, Study, arm_labels
from causal_phantom.sources.cells import typed_column
from causal_phantom.sources.events.model import Events
from causal_phantom.sources.notes import Notes


def traits_of(events: Events, variables: Collection[str]) -> list[str]:
    """The patients' own columns, none of which may be named like one of the design's `variables`."""
    traits = [column for column in events.patients.columns if column not in (PATIENT_ID, "born", "death_date")]
    if clash := set(variables).intersection(traits):
        raise InputError(f"The patients' column '{clash.pop()}' has the name of a cohort variable. Map it to another.")
    return traits


def beside(people: ibis.Table, *others: ibis.Table) -> ibis.Table:
    for other in others:
        people = people.left_join(other, PATIENT_ID).drop(f"{PATIENT_ID}_right")
    return people


def first_unmet(criteria: Mapping[str, ibis.Value]) -> ibis.Value:
    """The position of the first criterion that a person is not known to meet."""
    return ibis.cases(*((~met.fill_null(False), step) for step, met in enumerate(criteria.values())))


def record_attrition(
    study: Study,
    records: Records,
    people: int,
    opted_out: int,
    removed: dict[str, int],
    by_arm: Mapping[str, dict[str, int]] | None = None,
) -> None:
    """`people` are those who did not opt out. A step that leaves nobody stops the run."""
    study.attrition.append(Step("People in the source", 0, people + opted_out))
    for label, count in (({OPTED_OUT: opted_out} if opted_out else {}) | removed).items():
        study.attrition.append(Step(label, count, study.attrition[-1].remaining - count, (by_arm or {}).get(label, {})))
        if not study.attrition[-1].remaining:
            raise InputError(
                f"The cohort is empty after '{label}'.\n{study.attrition_text()}\n{commonest_unmatched(records)}"
            )


def as_column(values: pa.ChunkedArray, name: str, events: Events, from_source: bool) -> pd.Series:
    """With the same type from every engine. Text `from_source` may hold numbers or dates."""
    values = values.cast(pa.float64()) if pa.types.is_decimal(values.type) else values
    column, labels = values.to_pandas(date_as_object=False).rename(name), events.mapping.patients.translate
    if name in labels:
        return arm_labels(column).replace(labels[name]).replace("", np.nan)
    return (
        typed_column(column, notes=Notes(events.merge_spellings))
        if from_source and column.dtype == "str" and name != "zip"
        else column
    )
