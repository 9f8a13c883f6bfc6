"""The event column's codes, a two-level outcome's event, and the horizon."""

import numpy as np
import pandas as pd
import pytest

from causal_phantom.cohort.from_table import cohort_from_table
from causal_phantom.cohort.horizon import default_horizon, with_horizon
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.sources.settings import TableSettings

ROLES = {"treatment": "drug", "control": "none", "outcome": "time"}


def cohort(columns, censored=None, **roles):
    table = pd.DataFrame(columns).assign(drug="none")
    table = table if "time" in table else table.assign(time=5)
    return cohort_from_table(table, TableSettings(roles=Roles(**ROLES | roles), censored=censored))


@pytest.mark.parametrize(
    ("given", "level", "censored", "codes"),
    [
        ([0.0, 1.0], None, None, [0, 1]),
        (["Yes", "no"], None, None, [1, 0]),
        ([True, False], None, None, [1, 0]),
        ([2, 0, 1], None, None, [2, 0, 1]),
        ([1, 1], None, None, [1, 1]),
        ([0, 1], "0", None, [1, 0]),
        ([1, 2], "2.0", None, [0, 1]),
        ([0, 1, 2], "2", None, [0, 2, 1]),
        ([1, 2], "1", [], [1, 2]),
        (["alive", "lost", "Cancer", "stroke"], "cancer", ["alive", "lost"], [0, 0, 1, 2]),
    ],
)
def test_endings_are_coded(given, level, censored, codes):
    table, _ = cohort({"status": given}, censored, event="status", event_level=level)
    assert table["status"].tolist() == codes


def test_people_without_a_usable_follow_up_are_counted():
    table, study = cohort({"time": [0, -1, -99, None, 4, 7], "status": [1, 1, 0, 1, None, 0]}, event="status")
    assert table[["time", "status"]].to_numpy().tolist() == [[0, 1], [7, 0]]
    assert {step.step: step.removed for step in study.attrition if step.removed} == {
        "Outcome recorded": 1,
        "Follow-up time not negative": 2,
        "Event or censoring recorded": 1,
    }


def test_a_baseline_beside_a_follow_up_time_is_a_covariate_that_may_have_gaps():
    table, study = cohort({"status": [0, 1], "before": [None, 3]}, event="status", baseline="before")
    assert (len(table), study.roles.baseline, study.roles.covariates(table.columns)) == (2, None, ["before"])


@pytest.mark.parametrize(("given", "level"), [([1, 2], "1"), (["1_yes", "0_no"], "1_YES"), (["no", "yes"], "no")])
def test_the_named_level_of_an_outcome_becomes_one(given, level):
    assert cohort({"time": given}, event_level=level)[0]["time"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"time": [1, 2]}, {"horizon": 1}, "--horizon needs --event"),
        ({"time": [1, 2]}, {"censored": ["0"]}, "table.censored needs --event"),
        ({"time": [1, 2, 9]}, {"event_level": "1"}, "needs an outcome with two levels"),
        ({"time": [1, 2]}, {"event_level": "3"}, "Nobody has the level '3'"),
        ({"time": pd.to_datetime(["2020-01-01"]), "status": [1]}, {"event": "status"}, "must hold numbers"),
        ({"status": range(40)}, {"event": "status"}, "The time itself is --outcome"),
        ({"status": [1, 2]}, {"event": "status", "event_level": "1", "censored": ["1"]}, "cannot be both"),
    ],
)
def test_bad_input_is_refused(columns, settings, message):
    with pytest.raises(InputError, match=message):
        cohort(columns, **settings)


@pytest.mark.parametrize(
    ("times", "horizon"),
    [
        (np.arange(1, 4401), 3000),
        (np.linspace(0, 0.45, 400), 0.3),
        (np.arange(400) % 4, 2),
        (np.arange(400).clip(max=120), 120),
    ],
)
def test_the_default_horizon_is_round_or_the_last_day_of_the_study(times, horizon):
    assert default_horizon(times.astype(float), np.zeros(len(times))) == horizon


def test_the_default_horizon_waits_for_no_arm_with_short_follow_up():
    times, arms = np.r_[1:4401, 1:700].astype(float), np.repeat([0, 1], [4400, 699])
    assert default_horizon(times, arms) == 600


def horizon_of(given):
    train = pd.DataFrame({"time": np.arange(1, 988), "drug": "none"}).assign(status=lambda rows: rows["time"] % 2)
    study = Study(roles=Roles(**ROLES, event="status", horizon=given), origin="", arms=["none"])
    return with_horizon(train, study).roles.horizon


def test_a_horizon_is_chosen_or_kept():
    assert [horizon_of(given) for given in (None, 365.25, 977)] == [600, 365.25, 977]


@pytest.mark.parametrize(("given", "message"), [(978, "beyond follow-up.* of 800 or less"), (5, "too early")])
def test_a_horizon_that_the_data_cannot_tell_about_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        horizon_of(given)
