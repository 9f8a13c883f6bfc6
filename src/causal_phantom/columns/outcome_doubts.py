"""Doubts about what the outcome means."""

from collections.abc import Iterator

import pandas as pd

from causal_phantom.cohort.event_codes import is_yes_or_no
from causal_phantom.columns.follow_up import find_event_columns
from causal_phantom.core.column_plan import Choice, ColumnPlan, Doubt
from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import arm_label, arm_labels

_MOST_OFFERED = 3


def event_level_doubts(cohort: pd.DataFrame, roles: Roles, plan: ColumnPlan) -> Iterator[Doubt]:
    if roles.event:
        if cohort[roles.event].dtype.kind != "i":  # the cohort could not code it
            yield _unclear_endings(cohort[roles.event], roles.event_level)
        return
    counts = arm_labels(cohort[roles.outcome]).value_counts()
    counts = counts.drop([arm_label(code) for code in plan.columns[roles.outcome].missing_codes], errors="ignore")
    # With a rarer level the outcome hardly varies, and is refused for that.
    if len(counts) == 2 and counts.min() >= MIN_PEOPLE and not is_yes_or_no(list(counts.index)):
        yield Doubt(
            question=f"The outcome '{roles.outcome}' has two levels, and it is not plain which is the event.",
            choices=[_naming_the_event(level) for level in counts.index[::-1]],
        )


def censoring_doubts(cohort: pd.DataFrame, roles: Roles) -> Iterator[Doubt]:
    if roles.event or not (found := find_event_columns(cohort, roles)):
        return
    endings = [
        Choice(
            when=f"If '{name}' says how it ended" + (", stop dropping it and give" if name in roles.drop else ""),
            settings={"table": {"roles": {"event": name}}},
        )
        for name in found[:_MOST_OFFERED]
    ]
    uncensored = Choice(when="If no value is censored, name a family", settings={"outcome": {"family": "positive"}})
    yield Doubt(
        question=f"The outcome '{roles.outcome}' looks like a follow-up time. Without --event, censored times would be "
        "taken for times of events.",
        choices=[*endings, uncensored],
    )


def _naming_the_event(level: str) -> Choice:
    return Choice(when=f"If '{level}' is the event", settings={"table": {"roles": {"event_level": level}}})


def _unclear_endings(column: pd.Series, event_level: str | None) -> Doubt:
    counts = column.value_counts()
    levels = [str(level) for level in counts.index[counts >= MIN_PEOPLE]]  # a rarer one is not shown
    if event_level is None:
        question = f"It is not plain which level of '{column.name}' is the event."
        choices = [_naming_the_event(level) for level in reversed(levels)]
        return Doubt(question=question, choices=choices or [_naming_the_event("LEVEL")])
    choices = [
        Choice(when=f"If only '{level}' does", settings={"table": {"censored": [level]}})
        for level in levels
        if level.strip().casefold() != event_level.strip().casefold()
    ]
    return Doubt(
        question=f"It is not plain which of the {len(counts)} levels of '{column.name}' mean censoring. List them all: "
        "every other level but the event counts as a competing event, so name a code for 'unknown' in columns.missing.",
        choices=[*choices, Choice(when="If nobody was censored", settings={"table": {"censored": []}})],
    )
