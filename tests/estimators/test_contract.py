"""What every registered estimator must do. Registering one enrols it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from support.planted import ARMS, FAMILIES, HORIZON, Planted, planted

from causal_phantom.estimators.registry import ESTIMATORS, run_estimator
from causal_phantom.outcomes.families.choice import choose_family
from causal_phantom.scoring.scores import judge, on_scoring_scale

EVERY = pytest.mark.parametrize("name", ESTIMATORS)
SURVIVAL = [name for name, entry in ESTIMATORS.items() if entry.survival]
CASES = [(name, family) for name in ESTIMATORS for family in (["survival"] if name in SURVIVAL else FAMILIES)]


def study_for(name, *arguments, **options):
    return planted("survival" if name in SURVIVAL else "continuous", *arguments, **options)


def scored(name, study, problem):
    effects = run_estimator(name, problem)[0]
    return on_scoring_scale(pd.DataFrame([judge(effect, study.truth, problem.codes, ARMS) for effect in effects]))


@cache
def confounded(family):
    study = planted(family)
    return study, study.problem()


@pytest.mark.parametrize("family", FAMILIES)
def test_the_planted_outcomes_are_of_the_families_that_they_claim(family):
    assert choose_family(confounded(family)[1].values) == family


@pytest.mark.parametrize(("name", "family"), CASES)
def test_planted_effects_are_recovered_unless_randomisation_is_assumed(name, family):
    study, problem = confounded(family)
    found, entry = scored(name, study, problem), ESTIMATORS[name]
    assert found["arm"].tolist() == ARMS[1:]
    assert found["failure"].isna().all()
    if entry.interval == "None":
        assert found["lower"].isna().all()
        bounds = scored("aipw", study, problem)
    else:
        assert ((found["lower"] < found["estimate"]) & (found["estimate"] < found["upper"])).all()
        bounds = found
    errors = (found["estimate"] - found["truth"]).abs() / ((bounds["upper"] - bounds["lower"]) / 3.92)
    assert (errors.max() > 3.3) == ("assuming randomisation" in entry.estimand)
    assert study.patients.equals(planted(family).patients)


@EVERY
def test_clipping_is_counted_by_those_that_clip(name):
    study = study_for(name, 1000, confounding=6)
    # Five of the least frail are treated, against all odds.
    unlikely = study.truth["mu_none"].rank() <= 5
    extreme = study.changed(drug=study.patients["drug"].replace("beta", "alpha").mask(unlikely, "alpha")).problem(
        ARMS[:2]
    )
    effect = run_estimator(name, extreme)[0][0]
    assert effect.failure is None
    assert (effect.clipped > 0) == ESTIMATORS[name].clips


@pytest.mark.parametrize("name", [name for name, entry in ESTIMATORS.items() if entry.clips])
def test_nothing_is_clipped_in_a_trial_and_the_seed_fixes_the_answer(name):
    study = study_for(name, 400, confounding=0)
    first, second = (run_estimator(name, study.problem())[0][0] for _ in range(2))
    assert first.clipped == 0
    assert first.estimate == second.estimate


@EVERY
def test_an_empty_arm_fails_alone(name):
    study = study_for(name, 600, confounding=0)
    empty, other = run_estimator(name, Planted(study.patients.query("drug != 'alpha'"), None).problem())[0]
    assert empty.failure == "under two patients in the arm or the control"
    assert other.failure is None
    assert other.estimate > (1 if "hazard" in other.estimand else 0)


@EVERY
def test_an_outcome_that_says_nothing_fails_with_a_reason(name):
    study = study_for(name, 100)
    blank, reason = ({"event": 0}, "nobody has the event") if name in SURVIVAL else ({"y": 1.0}, "hardly varies")
    assert all(reason in effect.failure for effect in run_estimator(name, study.changed(**blank).problem())[0])


@EVERY
def test_the_other_kind_of_study_is_refused(name):
    problem = confounded("continuous" if name in SURVIVAL else "survival")[1]
    assert all("the time to an event" in effect.failure for effect in run_estimator(name, problem)[0])


@pytest.mark.parametrize("name", SURVIVAL)
@pytest.mark.parametrize(
    ("columns", "reason"), [({"event": 3}, "must hold 0"), ({"y": -1.0}, "negative"), ({"y": np.nan}, "missing")]
)
def test_impossible_follow_up_is_refused(name, columns, reason):
    assert reason in run_estimator(name, planted("survival", 100).changed(**columns).problem())[0][0].failure


@pytest.mark.parametrize("name", SURVIVAL)
def test_what_happens_after_the_horizon_does_not_count(name):
    study, problem = confounded("survival")
    later = study.patients["y"] > HORIZON
    other = study.changed(y=study.patients["y"].mask(later, 999), event=study.patients["event"].mask(later, 1))
    assert run_estimator(name, other.problem())[0] == run_estimator(name, problem)[0]


def arguments_given(family, monkeypatch):
    given = {}

    def estimate(patients, **arguments):
        given.update(arguments)
        return {"alpha": 0.1, "beta": 0.2}

    monkeypatch.setattr("causal_phantom.estimators.registry.load_custom", lambda target: estimate)
    assert [effect.estimate for effect in run_estimator("mine", confounded(family)[1], "mine:estimate")[0]] == [
        0.1,
        0.2,
    ]
    return given


def test_a_users_estimator_gets_the_event_and_the_horizon_only_for_survival(monkeypatch):
    usual = {"treatment": "drug", "control": "none", "outcome": "y", "covariates": ["a", "b", "c", "flag", "site"]}
    assert arguments_given("binary", monkeypatch) == usual
    assert arguments_given("survival", monkeypatch) == usual | {"event": "event", "horizon": HORIZON}
