"""A new-user cohort from event tables. Only the finished rows and their flags leave the database engine."""

import logging
from collections.abc import Collection

import ibis
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from ibis import _

from causal_phantom.cohort import variables
from causal_phantom.cohort.enrolment import observed_spells
from causal_phantom.cohort.event_codes import COMPETING, EVENT
from causal_phantom.cohort.new_user import code_checks, follow_up
from causal_phantom.cohort.new_user.covariates import covariate_flags
from causal_phantom.cohort.new_user.entries import Entries, find_entries
from causal_phantom.cohort.people import as_column, beside, first_unmet, record_attrition, traits_of
from causal_phantom.cohort.quality import assess, commonest_unmatched
from causal_phantom.cohort.records import Records, known_patients
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID, Roles
from causal_phantom.core.study import Study
from causal_phantom.sources.events.model import Events

logger = logging.getLogger(__name__)

_OWN = ("index_date", "treatment", "time", "event", "index_year", "age")


def new_user_cohort(
    events: Events,
    settings: CohortSettings,
    not_diagnoses: str | None,
    opted_out: Collection[object] = (),
    declared: list[str] | None = None,
) -> tuple[pd.DataFrame, Study]:
    """With `declared`, the flags are those among these names, and nothing in a row depends on other people."""
    engine, traits, study = events.engine, traits_of(events, _OWN), _study(events, settings)
    entries = find_entries(events, settings, not_diagnoses)
    code_checks.check_code_sets(events, entries)
    patients = known_patients(events, opted_out)
    records = Records(events, patients, observed_spells(events, patients, settings.enrolment_gap_days), entries.matched)
    study.quality = assess(records)
    records = follow_up.with_closed_spells(records) if declared is None else records
    exposures = _exposures(entries, records, settings)

    people = _candidates(exposures, entries, records, settings)
    criteria = _criteria(people, settings)
    people = engine.keep(people.mutate(fails=first_unmet(criteria)))
    _count_attrition(study, records, people, list(criteria), settings, len(opted_out))

    eligible = people.filter(_.fails.isnull())
    controls = eligible.filter(_.arm == list(settings.arms).index(study.roles.control))
    study.codes = code_checks.listed_codes(events, entries, controls)
    rows = engine.fetch(_described(eligible, records, settings, traits))
    rows = rows.take(pc.sort_indices(rows[PATIENT_ID]))
    rows = rows.set_column(2, "treatment", pa.array(list(settings.arms)).take(rows["treatment"]))
    cohort = pd.DataFrame({name: as_column(rows[name], name, events, name in traits) for name in rows.column_names})
    _report_events(cohort, records)
    return pd.concat([cohort, covariate_flags(events, entries, eligible, rows[PATIENT_ID], declared)], axis=1), study


def _control_columns(name: str) -> tuple[str, str]:
    return f"negative_control_{name}_time", f"negative_control_{name}_event"


def _study(events: Events, settings: CohortSettings) -> Study:
    assert settings.control is not None
    roles = Roles(
        id=PATIENT_ID,
        treatment="treatment",
        control=settings.control,
        outcome="time",
        event="event",
        horizon=settings.horizon,
        post_treatment=[column for name in settings.negative_controls for column in _control_columns(name)],
        carried=["zip"] if "zip" in events.patients.columns else [],
    )
    criteria = ["age between {} and {}".format(*settings.ages)]
    return Study(roles=roles, origin=events.mapping.title, criteria=criteria, time_zero="index_date")


def _exposures(entries: Entries, records: Records, settings: CohortSettings) -> ibis.Table:
    """The entries of all arms. `arm` is a position among them."""
    engine = records.events.engine
    arms = [
        entries.tables[f"arms.{name}"].mutate(arm=ibis.literal(arm, "int32")) for arm, name in enumerate(settings.arms)
    ]
    exposures = engine.keep(ibis.union(*arms, distinct=False))
    counts = engine.frame(exposures.group_by("arm").agg(rows=_.count(), ended=_.end.count())).set_index("arm")
    for arm, name in enumerate(settings.arms):
        if arm not in counts.index:
            raise InputError(f"The arm '{name}' matches nobody. No cohort was built.\n{commonest_unmatched(records)}")
        rows, ended = counts.loc[arm]
        if settings.follow == "on_treatment" and not ended:
            raise InputError(
                f"No exposure of the arm '{name}' has an end, so nobody can be followed on treatment. Map the fills' "
                "'end' or 'days_supply'."
            )
        if ended < rows and (settings.follow == "on_treatment" or settings.washout_days is not None):
            logger.warning("  %s: %s exposures have no end, and count as one day.", name, f"{rows - ended:,}")
    return exposures


def _candidates(exposures: ibis.Table, entries: Entries, records: Records, settings: CohortSettings) -> ibis.Table:
    """One row for each patient, with all that the criteria and the outcomes need."""
    starts = records.events.engine.keep(follow_up.time_zero(exposures, records, settings))
    parts = [starts]

    def add(setting: str, column: str, *conditions: ibis.Deferred) -> None:
        rows = follow_up.in_days(entries.tables[setting], starts)
        rows = rows.filter(*conditions) if conditions else rows
        parts.append(rows.group_by(PATIENT_ID).agg(**{column: _.day.min()}))

    add("outcome", "outcome_day")
    for number, name in enumerate(settings.negative_controls):
        add(f"negative_controls.{name}", f"control_day_{number}")
    for number, (setting, rule) in enumerate(settings.criteria().items()):
        recent = [] if rule.lookback_days is None else [_.day >= -rule.lookback_days]
        add(setting, f"criterion_day_{number}", _.day <= 0, *recent)
    if settings.follow == "on_treatment":
        parts.append(follow_up.last_day_on_treatment(exposures, starts, settings.grace_days))
    people = beside(records.patients.select(PATIENT_ID, "born", "death_date").view(), *parts)
    return people.mutate(age=variables.age(people), last_day=follow_up.last_day_at_risk(people, settings))


def _criteria(people: ibis.Table, settings: CohortSettings) -> dict[str, ibis.Value]:
    (youngest, oldest), first = settings.ages, settings.time_at_risk[0]
    until = f", by {settings.study_end}" if settings.study_end else ""
    criteria = {
        f"Exposed to {' or '.join(settings.arms)}": people.index_date.notnull(),
        f"First exposed while enrolled{until}": people.last_date.notnull(),
        f"At least {settings.history_days} days of history": people.history_days >= settings.history_days,
        "Only one arm started that day": people.arm == people.other_arm,
        f"Aged {youngest} to {oldest}": people.age.between(youngest, oldest),
    }
    for number, setting in enumerate(settings.criteria()):
        day = people[f"criterion_day_{number}"]
        if setting == "indication":
            criteria["Has the indication"] = day.notnull()
        else:
            criteria[f"Not excluded: {setting.partition('.')[2].replace('_', ' ')}"] = day.isnull()
    criteria[f"No outcome before day {first}"] = (people.outcome_day >= first).fill_null(True)
    if first:
        criteria[f"Still followed on day {first}"] = people.last_day >= first
    return criteria


def _count_attrition(
    study: Study, records: Records, people: ibis.Table, labels: list[str], settings: CohortSettings, opted_out: int
) -> None:
    one_arm = (_.arm == _.other_arm).ifelse(_.arm, None)
    counts = records.events.engine.frame(people.group_by("fails", arm=one_arm).agg(people=_.count()))
    counts = counts.astype({"fails": float, "arm": float}).sort_values("arm")
    counts["arm"] = counts["arm"].map(dict(enumerate(settings.arms)))
    failing = {label: counts[counts["fails"] == step] for step, label in enumerate(labels)}
    removed = {label: int(rows["people"].sum()) for label, rows in failing.items()}
    by_arm = {label: rows.dropna().set_index("arm")["people"].to_dict() for label, rows in failing.items()}
    record_attrition(study, records, int(counts["people"].sum()), opted_out, removed, by_arm)
    for name in settings.arms:
        if name not in counts["arm"][counts["fails"].isna()].tolist():
            lost = "".join(f"\n  {arms[name]:>11,}  fail: {label}" for label, arms in by_arm.items() if name in arms)
            raise InputError(f"Nobody is left in the arm '{name}'. No cohort was built.{lost}")


def _described(people: ibis.Table, records: Records, settings: CohortSettings, traits: list[str]) -> ibis.Table:
    time, event = follow_up.time_and_event(people, people.outcome_day)
    controls = {}
    for number, name in enumerate(settings.negative_controls):
        day = people[f"control_day_{number}"]
        # Who had it before is not at risk of it, but stays in the study of the outcome.
        for column, value in zip(_control_columns(name), follow_up.time_and_event(people, day), strict=True):
            controls[column] = (day < settings.time_at_risk[0]).fill_null(False).ifelse(None, value)
    # De-identification removes the date. Its year may stay, and prescribing habits change with it.
    baseline = {"index_year": people.index_date.year().cast("int64"), "age": people.age}
    people = people.select(PATIENT_ID, "index_date", treatment="arm", time=time, event=event, **controls, **baseline)
    return beside(people, records.patients.select(PATIENT_ID, *traits).view())


def _report_events(cohort: pd.DataFrame, records: Records) -> None:
    if not (cohort["event"] == EVENT).any():
        raise InputError(f"Nobody has cohort.outcome in their time at risk.\n{commonest_unmatched(records)}")
    for arm, ended in cohort["event"].groupby(cohort["treatment"]):
        counts = (f"{count:,}" for count in (len(ended), (ended == EVENT).sum(), (ended == COMPETING).sum()))
        logger.info("  %s: %s people, of whom %s have the outcome and %s die first", arm, *counts)
