import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from support import EFFECTS, direct, toy_patients, toy_study

from causal_phantom.estimators.benchmark import EvaluationSettings, Trial, run_trials, score_estimators
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.registry import ESTIMATORS, run_estimator, suited
from causal_phantom.outcomes.simulation import SimulatedData

PATIENTS = toy_patients(2000).rename(columns={"person": "patient_id"})
STUDY = toy_study(PATIENTS)
TRUTH = pd.DataFrame({"mu_none": np.zeros(2000), **{f"mu_{arm}": effect for arm, effect in EFFECTS.items()}})


def problem(patients=PATIENTS):
    return Problem(patients, STUDY.roles, STUDY.arms, seed=3)


def estimates(name, given):
    return [effect.estimate for effect in run_estimator(name, given)[0]]


@pytest.fixture(scope="module")
def shared():
    return problem()


@pytest.mark.parametrize("name", direct.ECONML)
def test_econml_adapters_agree_with_direct_calls(name, shared):
    np.testing.assert_allclose(estimates(name, shared), direct.econml_estimates(name, problem()), rtol=1e-6)


@pytest.mark.parametrize("name", direct.DOWHY)
def test_dowhy_adapters_agree_with_direct_calls(name, shared):
    assert estimates(name, shared) == pytest.approx([direct.dowhy_estimates(problem(), code)[name] for code in (1, 2)])


def test_without_dowhy_its_estimators_say_how_to_get_it(shared, monkeypatch):
    monkeypatch.setitem(sys.modules, "dowhy", None)
    assert all("pip install" in effect.failure for effect in run_estimator("matching", shared)[0])
    assert np.isfinite(estimates("crude", shared)).all()


def test_regression_agrees_with_statsmodels(shared):
    design = np.c_[
        shared.codes == 1, shared.codes == 2, np.ones(2000), shared.features[:, :-1]
    ]  # one sex is the reference
    expected = sm.OLS(shared.outcome, design).fit(cov_type="HC2")
    found = run_estimator("regression", shared)[0][0]
    assert (found.estimate, found.lower, found.upper) == pytest.approx((expected.params[0], *expected.conf_int()[0]))


def test_all_but_the_crude_difference_find_the_effects_and_leave_the_table_alone():
    patients = PATIENTS.copy()
    scored = score_estimators(SimulatedData(patients, TRUTH), STUDY, suited(ESTIMATORS, STUDY.roles), {}, 0)
    errors = (scored["estimate"] - scored["truth"]).abs().groupby(scored["estimator"]).max()
    assert errors.drop("crude").max() < 1.2 < 3 < errors["crude"]
    assert patients.equals(PATIENTS)


def test_a_column_called_propensity_score_is_only_a_covariate():
    assert estimates("weighting", problem(PATIENTS.assign(propensity_score=0.5))) == pytest.approx(
        estimates("weighting", problem())
    )


def test_a_placebo_after_the_real_fit_finds_nothing():
    patients = PATIENTS.copy()
    assert estimates("weighting", problem(patients))[1] < -7
    patients["drug"] = np.random.default_rng(0).permutation(patients["drug"])
    assert estimates("weighting", problem(patients)) == pytest.approx([0, 0], abs=1.2)


def test_a_forests_interval_is_no_loose_bound(shared):
    forest, regression = (run_estimator(name, shared)[0][0] for name in ("causal_forest", "regression"))
    assert forest.upper - forest.lower < 1.5 * (regression.upper - regression.lower)


def test_poor_overlap_is_counted_and_the_truth_follows_who_was_kept():
    patients = PATIENTS.assign(drug=PATIENTS["drug"].mask(PATIENTS["age"] > 70, "alpha"))
    truth = TRUTH.assign(mu_alpha=patients["age"].astype(float))
    scored = score_estimators(SimulatedData(patients, truth), STUDY, ["weighting", "stratification"], {}, 0)
    weighting, stratification = scored[scored["arm"] == "alpha"].itertuples()
    assert weighting.clipped > 0
    assert weighting.truth == pytest.approx(patients["age"][patients["drug"] != "beta"].mean())
    assert stratification.people < weighting.people
    assert stratification.truth < weighting.truth - 3


def test_a_doubly_robust_estimator_counts_those_whose_propensity_was_raised():
    drug = pd.Series(np.where(PATIENTS["age"] > 55, "alpha", "none"))
    drug[PATIENTS.index[PATIENTS["age"] == 25][:3]] = "alpha"  # three whom nobody would expect to be treated
    effect = run_estimator("doubly_robust_linear", problem(PATIENTS.assign(drug=drug)))[0][0]
    assert effect.clipped == 3
    assert run_estimator("doubly_robust_linear", problem())[0][0].clipped == 0


@pytest.mark.parametrize("name", ["causal_forest", "t_learner", "x_learner"])
def test_individual_effects_follow_a_modifier(name):
    old = PATIENTS["age"] >= 65
    effect = run_estimator(
        name, problem(PATIENTS.assign(after=PATIENTS["after"] + 5 * (old & (PATIENTS["drug"] == "alpha"))))
    )[0][0]
    old = old.to_numpy() if effect.rows is None else old.to_numpy()[effect.rows]
    assert effect.individual[old].mean() - effect.individual[~old].mean() == pytest.approx(5, abs=2)


def test_a_failed_fit_is_shown_as_failed():
    scored = score_estimators(SimulatedData(PATIENTS[:40], TRUTH[:40]), STUDY, ["stratification", "crude"], {}, 0)
    assert scored["failure"].notna().tolist() == scored["estimate"].isna().tolist() == [True, True, False, False]


def test_finished_trials_are_not_run_again(tmp_path):
    drawn = []

    def trial(number):
        return Trial(
            "synthetic", "toy", number, 1.0, ["crude"], lambda: drawn.append(number) or SimulatedData(PATIENTS, TRUTH)
        )

    run_trials([trial(1)], STUDY, EvaluationSettings(jobs=1), 0, tmp_path)
    scored = run_trials([trial(1), trial(2), trial(3)], STUDY, EvaluationSettings(jobs=2), 0, tmp_path)
    assert drawn == [1, 2, 3]
    assert scored["replicate"].tolist() == [1, 1, 2, 2, 3, 3]
