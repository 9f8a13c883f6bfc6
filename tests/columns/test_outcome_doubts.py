"""Through `phantom plan`: what the outcome means is asked where it is not plain, and only there."""

import shlex

import numpy as np
import pytest
from support import phantom
from support.follow_up import ROLES, followed_patients

N = 1200
rng = np.random.default_rng(0)
PEOPLE = followed_patients(N)
DIED, COVARIATES = PEOPLE["died"] == 1, PEOPLE.drop(columns=["time", "died"])
LATER = ["--set", "table.roles.post_treatment=[flag]"]


def plan(table, folder, *more):
    table.to_csv(folder / "table.csv", index=False)
    result = phantom("plan", folder / "table.csv", *ROLES, *more)
    assert result.exit_code == 0, result.output
    return result.output


def answers(output):
    return [shlex.split(line[line.index(": --") + 2 :]) for line in output.splitlines() if line.startswith("   - ")]


@pytest.mark.parametrize(("yes", "no"), [(1, 2), ("1_yes", "0_no"), ("dead", "alive")])
def test_an_outcome_whose_event_is_not_plain_is_a_doubt(tmp_path, yes, no):
    table = COVARIATES.assign(time=np.where(DIED, yes, no))
    output = plan(table, tmp_path)
    assert "The outcome 'time' has two levels" in output
    assert sorted(answers(output)) == sorted([["--event-level", str(yes)], ["--event-level", str(no)]])
    assert "Outcome family: binary." in plan(table, tmp_path, "--event-level", yes)


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("Yes", "No"), (True, False)])
def test_a_plain_yes_or_no_is_no_doubt(tmp_path, yes, no):
    assert "Outcome family: binary." in plan(COVARIATES.assign(time=np.where(DIED, yes, no)), tmp_path)


def test_a_follow_up_with_its_event_is_no_doubt(tmp_path):
    output = plan(PEOPLE, tmp_path, "--event", "died", "--horizon", 730, "--baseline", "before")
    assert "Outcome family: survival. The horizon (--horizon) is 730.\n\nNo doubts." in output


@pytest.mark.parametrize(("name", "event", "other"), [("status", 2, 1), ("status", "dead", "alive"), ("CNSR", 0, 1)])
def test_which_level_is_censoring_is_not_guessed(tmp_path, name, event, other):
    table = PEOPLE.drop(columns="died").assign(**{name: np.where(DIED, event, other)})
    assert f"which level of '{name}' is the event" in plan(table, tmp_path, "--event", name)
    assert "No doubts." in plan(table, tmp_path, "--event", name, "--event-level", event)


def test_with_several_other_levels_censoring_must_be_named_and_a_rare_level_is_not_shown(tmp_path):
    table = PEOPLE.assign(died=np.where(DIED, rng.choice(["cancer", "stroke"], N), "alive"))
    table.loc[:2, "died"] = "rabies"
    options = ["--event", "died", "--event-level", "cancer"]
    output = plan(table, tmp_path, *options)
    assert ("mean censoring" in output, "rabies" in output) == (True, False)
    assert "No doubts." in plan(table, tmp_path, *options, *answers(output)[0])


def test_a_covariate_that_gives_away_the_event_is_a_doubt(tmp_path):
    table = PEOPLE.assign(autopsy=np.where(DIED, rng.choice(["done", "declined"], N), "not needed"))
    assert "'autopsy' all but gives away who had the event" in plan(table, tmp_path, "--event", "died")


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (PEOPLE, []),
        (PEOPLE.assign(died=rng.permutation(DIED)), []),
        (PEOPLE.rename(columns={"time": "y", "died": "flag"}), ["--outcome", "y", *LATER]),
    ],
    ids=["names and values", "two names", "values alone"],
)
def test_a_follow_up_without_its_event_is_a_doubt_that_each_answer_settles(tmp_path, table, options):
    output = plan(table, tmp_path, *options)
    assert "looks like a follow-up time" in output
    assert [answer[0] for answer in answers(output)] == ["--event", "--set"]
    for answer in answers(output):
        assert "No doubts." in plan(table, tmp_path, *options, *answer)


NOT_CENSORED = {
    "days alive out of 30": (np.where(DIED, rng.integers(1, 30, N), 30), "bounded"),
    "a cost": (rng.lognormal(7 + 1.5 * DIED, 1).round(), "positive"),
    "a blood pressure": (rng.normal(130 + 20 * DIED, 15).round(), "continuous"),
    "a stay": (rng.negative_binomial(3, 0.25, N) + 1, "count"),
}


@pytest.mark.parametrize("outcome", NOT_CENSORED)
def test_other_outcomes_beside_a_later_flag_are_no_doubt(tmp_path, outcome):
    values, family = NOT_CENSORED[outcome]
    output = plan(COVARIATES.assign(y=values, flag=DIED), tmp_path, "--outcome", "y", *LATER)
    assert f"Outcome family: {family}." in output
    assert "No doubts." in output
