"""Trajectories as variables. Each function returns at most one row for each patient."""

import ibis
from ibis import _

from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.cohort.timeline import DISEASE, Timeline, excluding
from causal_phantom.schema import PATIENT_ID

CONTROL = "none"
COMBINATION = "combination"


def _daily(readings: ibis.Table, first: int, last: int) -> ibis.Table:
    """Several readings on one day count as their mean."""
    within = readings.filter(_.day.between(first, last))
    return within.group_by(PATIENT_ID, "concept", "day", "date").agg(value=_.value.mean())


def baseline(timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    name = f"{settings.reading.name}_before"
    daily = _daily(timeline.readings, -settings.baseline_days, 0)
    return daily.group_by(PATIENT_ID).agg(**{name: _.value.argmax(_.day), f"{name}_date": _.date.max()})


def follow_up(timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    """The reading nearest the target day; of two equally near, the earlier."""
    name, target = f"{settings.reading.name}_after", settings.follow_up_target
    daily = _daily(timeline.readings, *settings.follow_up_days)
    daily = daily.mutate(miss=2 * (_.day - target).abs() + (_.day > target).cast("int64"))
    return daily.group_by(PATIENT_ID).agg(**{name: _.value.argmin(_.miss), f"{name}_date": _.date.argmin(_.miss)})


def _regimen(fills: ibis.Table, name: str) -> ibis.Table:
    first, last = _.concept.min(), _.concept.max()
    return fills.group_by(PATIENT_ID).agg(**{name: (first == last).ifelse(first, COMBINATION)})


def drug(timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    return _regimen(timeline.fills.filter(_.day.between(0, settings.treatment_days)), "drug")


def prior_drug(timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    """What was filled last before time zero."""
    before = timeline.fills.filter(_.day.between(-settings.lookback_days, -1))
    return _regimen(before.filter(_.day == _.day.max().over(group_by=PATIENT_ID)), "prior_drug")


def later_fills(timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    """Refills and changes of regimen. They exclude nobody, since that would select on response."""
    fills = timeline.fills.filter(_.day.between(0, settings.follow_up_days[1])).left_join(
        drug(timeline, settings), PATIENT_ID
    )
    same = (_.concept == _.drug).fill_null(False)
    return fills.group_by(PATIENT_ID).agg(
        refills=ibis.greatest(_.day.nunique(where=same) - 1, 0), regimen_changed=(~same).cast("int8").max()
    )


def labs(timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    """The last result of each lab up to day 0."""
    daily = _daily(timeline.labs, -settings.lookback_days, 0)
    return daily.group_by(PATIENT_ID).agg(
        **{name: _.value.argmax(_.day, where=_.concept == name) for name in settings.labs}
    )


def history(timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    """A 0/1 flag for the disease, each exclusion and each comorbidity, from diagnoses up to day 0."""
    wanted = {name: _.concept == name for name in (DISEASE, *settings.comorbidities)}
    for name, rule in settings.exclusions.items():
        if rule:
            coded = _.concept == excluding(name)
            wanted[excluding(name)] = coded if rule.lookback_days is None else coded & (_.day >= -rule.lookback_days)
    known = timeline.diagnoses.filter(_.day <= 0)
    return known.group_by(PATIENT_ID).agg(**{name: flag.cast("int8").max() for name, flag in wanted.items()})


def treated_by_time_zero(timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    """Under the reading rule a fill on day 0 must not count: it would admit people for being treated."""
    last = 0 if settings.entry == "first_event" else -1
    return timeline.fills.filter(_.day <= last).group_by(PATIENT_ID).agg(earlier_fills=_.count())


def charlson_index(people: ibis.Table, settings: CohortSettings) -> ibis.Value:
    """The weighted sum of the comorbidity flags, without those that a graver form supersedes."""
    total = ibis.literal(0, "int64")
    for name, condition in settings.comorbidities.items():
        superseded = people[condition.superseded_by] if condition.superseded_by else 0
        total += condition.weight * people[name] * (1 - superseded)
    return total


def age(people: ibis.Table) -> ibis.Value:
    """Completed years at time zero."""
    born, today = people.birth_date, people.index_date
    before_birthday = today.month().cast("int32") * 100 + today.day() < born.month().cast("int32") * 100 + born.day()
    return today.year() - born.year() - before_birthday.cast("int32")
