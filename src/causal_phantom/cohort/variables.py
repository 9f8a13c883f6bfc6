"""Trajectories as variables. Each function returns at most one row for each patient."""

import ibis
from ibis import _

from causal_phantom.cohort.lab_days import bit_or
from causal_phantom.cohort.settings import Protocol, excluding
from causal_phantom.cohort.timeline import Timeline
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.model import day_number

UNTREATED, COMBINED = -2, -1
"""Regimens that are no position among the protocol's drugs."""
_BITS = 50  # powers of two that a float holds exactly


def readings(timeline: Timeline, protocol: Protocol) -> ibis.Table:
    """The last reading up to day 0, and the one nearest the target day; of two equally near, the earlier."""
    settings = protocol.settings
    before, after = _.day.between(-settings.baseline_days, 0), _.day.between(*settings.follow_up_days)
    miss = 2 * (_.day - settings.follow_up_target).abs() + (_.day > settings.follow_up_target).cast("int32")
    return (
        timeline.readings.filter(before | after)
        .mutate(miss=miss)
        .group_by(PATIENT_ID)
        .agg(
            before=_.value.argmax(_.day, where=before),
            before_date=_.date.max(where=before),
            after=_.value.argmin(_.miss, where=after),
            after_date=_.date.argmin(_.miss, where=after),
        )
    )


def _regimen(lowest: ibis.Value, highest: ibis.Value) -> ibis.Value:
    return ibis.cases((lowest == highest, lowest), (lowest.notnull(), COMBINED), else_=UNTREATED).cast("int16")


def regimens(timeline: Timeline, protocol: Protocol) -> ibis.Table:
    """The arm, whether treatment came before, and the last day of it within the lookback."""
    settings = protocol.settings
    first = _.day.between(0, settings.treatment_days)
    # Under the reading rule a fill on day 0 must not count as earlier: it would admit people for being treated.
    return timeline.fills.group_by(PATIENT_ID).agg(
        drug=_regimen(_.concept.min(where=first), _.concept.max(where=first)),
        treated_before=_.day.min() <= (-1 if protocol.enters_by_reading else 0),
        prior_day=_.day.max(where=_.day.between(-settings.lookback_days, -1)),
    )


def other_fills(fills: ibis.Table, people: ibis.Table, protocol: Protocol) -> ibis.Table:
    """The prior drug, refills and changes of regimen. They exclude nobody, since that would select on response."""
    fills = fills.join(people.select(PATIENT_ID, "drug", "prior_day").view(), PATIENT_ID)
    prior, later = _.day == _.prior_day, _.day.between(0, protocol.settings.follow_up_days[1])
    return fills.group_by(PATIENT_ID).agg(
        prior_drug=_regimen(_.concept.min(where=prior), _.concept.max(where=prior)),
        refills=ibis.greatest(_.day.nunique(where=later & (_.concept == _.drug)) - 1, 0).cast("int16"),
        regimen_changed=(later & (_.concept != _.drug)).cast("int32").max().cast("int8"),
    )


def last_results(results: ibis.Table, labs: dict[str, int], protocol: Protocol) -> ibis.Table:
    """Of each lab, up to day 0."""
    known = results.filter(_.concept.isin(list(labs.values())), _.day.between(-protocol.settings.lookback_days, 0))
    return known.group_by(PATIENT_ID).agg(
        **{name: _.value.argmax(_.day, where=_.concept == concept) for name, concept in labs.items()}
    )


def history(timeline: Timeline, protocol: Protocol) -> ibis.Table:
    """A 0/1 flag for the disease, each exclusion and each comorbidity, from diagnoses up to day 0."""
    known = timeline.diagnoses.filter(_.day <= 0)
    concepts = {name: concept for concept, name in enumerate(protocol.diagnoses)}
    for name, rule in protocol.exclusions.items():
        if rule.lookback_days is not None:
            known = known.filter((_.concept != concepts[excluding(name)]) | (_.day >= -rule.lookback_days))
    # One union of bits is far cheaper than one maximum for each flag.
    known = known.mutate(word=_.concept // _BITS, bit=(2.0 ** (_.concept % _BITS)).cast("int64"))
    words = {f"word_{word}": bit_or(known.bit, where=known.word == word) for word in range(len(concepts) // _BITS + 1)}
    held = known.group_by(PATIENT_ID).agg(**words)
    flags = {name: held[f"word_{concept // _BITS}"] & 2 ** (concept % _BITS) for name, concept in concepts.items()}
    return held.select(PATIENT_ID, **{name: (bit > 0).ifelse(1, 0).cast("int8") for name, bit in flags.items()})


def charlson_index(people: ibis.Table, protocol: Protocol) -> ibis.Value:
    """The weighted sum of the comorbidity flags, without those that a graver form supersedes."""
    total = ibis.literal(0, "int16")
    for name, condition in protocol.comorbidities.items():
        superseded = people[condition.superseded_by] if condition.superseded_by in protocol.comorbidities else 0
        total += condition.weight * people[name] * (1 - superseded)
    return total.cast("int16")


def age(people: ibis.Table) -> ibis.Value:
    """Completed years at time zero."""
    return ((day_number(people.index_date) - people.born) // 10_000).cast("int32")
