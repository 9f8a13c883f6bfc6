"""The paper's cohort from event tables. Only the finished rows leave the database engine."""

from collections.abc import Collection

import ibis
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from ibis import _

from causal_phantom.cohort import code_report, variables
from causal_phantom.cohort.people import as_column, beside, first_unmet, record_attrition, traits_of
from causal_phantom.cohort.quality import assess
from causal_phantom.cohort.records import Records, tidy
from causal_phantom.cohort.settings import DISEASE, Protocol, excluding
from causal_phantom.cohort.timeline import Timeline, build_timeline, in_days
from causal_phantom.cohort.variables import COMBINED, UNTREATED
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID, Roles
from causal_phantom.core.study import CodeCount, Study
from causal_phantom.sources.events.model import Events
from causal_phantom.sources.events.vocabulary import as_text

CONTROL, COMBINATION = "none", "combination"
_READINGS = ("before", "before_date", "after", "after_date")
_TREATMENT = ("drug", "prior_drug", "refills", "regimen_changed")
# Engines sum in different orders. The nudge keeps a mean that lies on a tie from being rounded either way.
_DECIMALS, _NUDGE = 6, 1.37e-9
_LABS_AT_ONCE = 10  # wider groupings outgrow the memory, and take twice as long


def cohort_from_events(
    events: Events, protocol: Protocol, opted_out: Collection[object] = ()
) -> tuple[pd.DataFrame, Study]:
    own = {"index_date", "age", "charlson_index", *_READINGS, *_TREATMENT, *protocol.measurements, *protocol.diagnoses}
    engine, traits = events.engine, traits_of(events, own)
    records, study = tidy(events, protocol, opted_out), _study(events, protocol)
    study.quality = assess(records, protocol)
    timeline = build_timeline(records, protocol)
    people = engine.keep(_candidates(records, timeline, protocol))
    kept_drugs = _count_attrition(study, records, people, protocol, len(opted_out))
    eligible = people.filter(_.fails.isnull(), _.drug.isin(kept_drugs))
    code_report.refuse_blind_drugs(records, protocol.settings.disease.replace("_", " "))
    code_report.refuse_blind_exclusions(records.matched["diagnoses"], protocol.exclusions)
    study.codes = _listed_codes(records, protocol, eligible.filter(_.drug == UNTREATED))
    code_report.log_codes(study.codes)
    rows = engine.fetch(_described(eligible, records, timeline, protocol, traits))
    return _as_frame(rows, events, protocol, traits), study


def _listed_codes(records: Records, protocol: Protocol, controls: ibis.Table) -> list[CodeCount]:
    code_sets = {"fills": [*protocol.drugs], "diagnoses": [*protocol.diagnoses], "labs": [*protocol.measurements]}
    engine, days, listed = records.events.engine, protocol.settings.treatment_days, []
    for kind, names in code_sets.items():
        for part in records.matched[kind]:
            among = code_report.controls_by_key(engine, part, controls, days) if kind == "fills" else None
            listed += code_report.list_codes(kind, part, names, among)
    return listed


def _study(events: Events, protocol: Protocol) -> Study:
    name, (youngest, oldest) = protocol.reading, protocol.settings.ages
    roles = Roles(
        id=PATIENT_ID,
        treatment="drug",
        control=CONTROL,
        baseline=f"{name}_before",
        outcome=f"{name}_after",
        post_treatment=[f"{name}_after_date", "refills", "regimen_changed"],
        carried=["prior_drug", *(["zip"] if "zip" in events.patients.columns else [])],
    )
    criteria = [f"age between {youngest} and {oldest}", f"drug <> '{CONTROL}' or refills = 0"]
    return Study(roles=roles, origin=events.mapping.title, criteria=criteria, time_zero="index_date")


def _candidates(records: Records, timeline: Timeline, protocol: Protocol) -> ibis.Table:
    """One row for each patient, with all that the criteria need. `fails` is the first criterion not met."""
    parts = (part(timeline, protocol) for part in (variables.history, variables.readings, variables.regimens))
    people = beside(records.patients.select(PATIENT_ID, "born"), timeline.entries, *parts)
    people = people.fill_null({"drug": UNTREATED, **dict.fromkeys(protocol.diagnoses, 0)})
    people = people.mutate(age=variables.age(people))
    return people.mutate(fails=first_unmet(_criteria(people, protocol)))


def _criteria(people: ibis.Table, protocol: Protocol) -> dict[str, ibis.Value]:
    settings = protocol.settings
    (youngest, oldest), (first, last) = settings.ages, settings.follow_up_days
    disease, name = settings.disease.replace("_", " "), protocol.reading
    if protocol.enters_by_reading:
        entry = {
            f"A qualifying {name} after {settings.history_days} days of enrolment": people.index_date.notnull(),
            f"Diagnosed with or treated for {disease}": (people[DISEASE] == 1) | people.treated_before,
        }
    else:
        entry = {
            f"First diagnosed with or treated for {disease} while enrolled": people.index_date.notnull(),
            f"At least {settings.history_days} days of history": people.history_days >= settings.history_days,
        }
    return {
        **entry,
        f"Aged {youngest} to {oldest}": people.age.between(youngest, oldest),
        **{f"No {rule.replace('_', ' ')}": people[excluding(rule)] == 0 for rule in protocol.exclusions},
        f"A baseline {name} in days -{settings.baseline_days} to 0": people.before.notnull(),
        "No combination of drugs": people.drug != COMBINED,
        f"A follow-up {name} in days {first} to {last}": people.after.notnull(),
    }


def _count_attrition(
    study: Study, records: Records, people: ibis.Table, protocol: Protocol, opted_out: int
) -> list[int]:
    """Returns the regimens that are kept. Of equally common drugs, the alphabet decides."""
    counts = records.events.engine.frame(people.group_by("fails", "drug").agg(people=_.count()))
    sizes = counts[counts["fails"].isna()].set_index("drug")["people"].drop(UNTREATED, errors="ignore")
    most = protocol.settings.top_drugs
    top = sizes.sort_index().nlargest(most)
    removed = {}
    for step, label in enumerate(_criteria(people, protocol)):
        removed[label] = int(counts["people"][counts["fails"] == step].sum())
    removed[f"Untreated, or on one of the {most} commonest drugs"] = int(sizes.sum() - top.sum())
    record_attrition(study, records, int(counts["people"].sum()), opted_out, removed)
    return [UNTREATED, *map(int, top.index)]


def _described(
    people: ibis.Table, records: Records, timeline: Timeline, protocol: Protocol, traits: list[str]
) -> ibis.Table:
    """The paper's variable groups, in the paper's order. A lab that the source never has gets no column."""
    measured = {concept for part in records.matched["labs"] for concept in part.matches["concept"]}
    labs = {name: concept for concept, name in enumerate(protocol.measurements) if concept and concept in measured}
    parts = [
        records.patients.select(PATIENT_ID, *traits).view(),
        variables.other_fills(timeline.fills, people, protocol),
    ]
    for start in range(0, len(labs), _LABS_AT_ONCE):
        some = dict(list(labs.items())[start : start + _LABS_AT_ONCE])
        parts.append(records.events.engine.keep(variables.last_results(in_days(records.daily, people), some, protocol)))
    people = beside(people, *parts).fill_null({"prior_drug": UNTREATED, "refills": 0, "regimen_changed": 0})
    people = people.mutate(charlson_index=variables.charlson_index(people, protocol))
    people, area_columns = _with_areas(people, records.events)
    return people.select(
        *(PATIENT_ID, "index_date", *_READINGS, *_TREATMENT, "age", *traits),
        *(*labs, "charlson_index", *(people[name].cast("int8").name(name) for name in protocol.comorbidities)),
        *area_columns,
    )


def _with_areas(people: ibis.Table, events: Events) -> tuple[ibis.Table, list[str]]:
    """The people with the figures of their ZIP area, if the source has any, and the names of those columns."""
    if events.areas is None:
        return people, []
    areas = events.areas.distinct().rename("area_{name}")
    counts = events.engine.totals(areas, {"rows": areas.count(), "zips": areas.area_zip.nunique()})
    if counts["rows"] != counts["zips"]:
        raise InputError("The table of areas needs one row for each ZIP code.")
    people = people.left_join(areas, as_text(people.zip) == as_text(areas.area_zip))
    return people, [column for column in areas.columns if column != "area_zip"]


def _as_frame(rows: pa.Table, events: Events, protocol: Protocol, traits: list[str]) -> pd.DataFrame:
    """In order of id, and with the same types from every engine."""
    order, regimens = pc.sort_indices(rows[PATIENT_ID]), pa.array([CONTROL, COMBINATION, *protocol.drugs])
    columns = {}
    for name in rows.column_names:
        values = rows[name].take(order)
        if name in ("drug", "prior_drug"):
            values = regimens.take(pc.subtract(values, UNTREATED))
        column = as_column(values, name, events, name in traits or name.startswith("area_"))
        if name in ("before", "after", *protocol.measurements):
            column = (column + _NUDGE).round(_DECIMALS)
        columns[f"{protocol.reading}_{name}" if name in _READINGS else name] = column
    return pd.DataFrame(columns, copy=False)
