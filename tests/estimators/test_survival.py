"""The survival estimators against statsmodels and against computations written out in full."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import approx_fprime, brentq
from scipy.special import expit
from statsmodels.duration.survfunc import CumIncidenceRight
from support.planted import HORIZON, planted

from causal_phantom.estimators.partial_likelihood import CoxModel
from causal_phantom.estimators.registry import run_estimator
from causal_phantom.estimators.weights import treatment_weights

STUDY = planted("survival", 600)
TIED = STUDY.changed(y=np.ceil(STUDY.patients["y"] / 20) * 20)


def first(name, problem):
    effect = run_estimator(name, problem)[0][0]
    estimate, lower, upper = np.log(effect[1:4]) if "hazard" in effect.estimand else effect[1:4]
    return estimate, (upper - lower) / 3.919928


def cut(study):
    times, events = study.patients["y"].to_numpy(), study.patients["event"].to_numpy()
    return times.clip(max=HORIZON), events * (times <= HORIZON)


def design_of(problem):
    """Without the redundant last level of the site."""
    return np.c_[problem.codes == 1, problem.codes == 2, problem.features[:, :-1]]


@pytest.mark.parametrize("study", [STUDY, TIED], ids=["untied", "tied"])
def test_adjusted_cox_agrees_with_statsmodels(study):
    problem, (times, events) = study.problem(), cut(study)
    fit = sm.PHReg(times, design_of(problem), events == 1, ties="efron").fit()
    assert first("cox_adjusted", problem) == pytest.approx((fit.params[0], fit.bse[0]), rel=0.002)


@pytest.mark.parametrize("name", ["cox_crude", "cox_weighted"])
def test_marginal_cox_solves_the_weighted_score_equation_and_has_its_sandwich(name):
    problem, (times, events) = STUDY.problem(), cut(STUDY)
    pair = problem.codes < 2
    weights = treatment_weights(problem).values[pair] if name == "cox_weighted" else np.ones(pair.sum())
    treated, ended = problem.codes[pair], events[pair] == 1
    at_risk = (times[pair] >= times[pair][ended, None]).astype(float)

    def score(log_ratio, weights):
        hazards = weights * np.exp(log_ratio * treated)
        return weights[ended] @ (treated[ended] - at_risk @ (hazards * treated) / (at_risk @ hazards))

    root = brentq(score, -3, 3, args=(weights,))
    slope = (score(root + 1e-6, weights) - score(root, weights)) / 1e-6
    influence = weights * approx_fprime(weights, lambda other: score(root, other), 1e-6) / slope
    assert first(name, problem) == pytest.approx((root, np.linalg.norm(influence)), rel=1e-4)


def test_under_ties_influence_is_what_a_change_of_weight_does():
    (times, events), design = cut(TIED), design_of(TIED.problem())
    model, more = CoxModel(design, times, events == 1, free=2), np.r_[np.full(100, 1.001), np.ones(500)]
    change = CoxModel(design, times, events == 1, free=2, weights=more).coefficients - model.coefficients
    np.testing.assert_allclose(model.influence()[:100].sum(0), change / 0.001, atol=0.01)


def test_treatment_weights_agree_with_a_logistic_regression_of_each_arm_against_the_control():
    problem = planted("survival").problem()
    design, odds = sm.add_constant(problem.features[:, :-1]), np.ones((2000, 3))
    for code in (1, 2):
        pair = np.isin(problem.codes, [0, code])
        odds[:, code] = np.exp(design @ sm.Logit(problem.codes[pair] == code, design[pair]).fit(disp=0).params)
    expected = odds.sum(1) / odds[range(2000), problem.codes]
    np.testing.assert_allclose(treatment_weights(problem).values, expected, rtol=0.005)


def test_kaplan_meier_has_greenwoods_error():
    study = TIED.changed(event=TIED.patients["event"] % 2)
    (times, events), codes = cut(study), study.problem().codes
    control, arm = (sm.SurvfuncRight(times[codes == code], events[codes == code]) for code in (0, 1))
    expected = control.surv_prob[-1] - arm.surv_prob[-1], np.hypot(control.surv_prob_se[-1], arm.surv_prob_se[-1])
    assert first("kaplan_meier", study.problem()) == pytest.approx(expected)


def test_with_a_competing_event_it_is_the_cumulative_incidence():
    (times, events), codes = cut(STUDY), STUDY.problem().codes
    control, arm = (CumIncidenceRight(times[codes == code], events[codes == code]) for code in (0, 1))
    estimate, error = first("kaplan_meier", STUDY.problem())
    assert estimate == pytest.approx(arm.cinc[0][-1] - control.cinc[0][-1])
    assert error == pytest.approx(np.hypot(arm.cinc_se[0][-1], control.cinc_se[0][-1]), rel=0.01)


def test_without_censoring_weighted_kaplan_meier_is_a_weighted_regression():
    study = STUDY.changed(event=STUDY.patients["event"].replace(0, 2))
    problem = study.problem()
    design, weights = sm.add_constant(design_of(problem)[:, :2]), treatment_weights(problem).values
    fit = sm.WLS((cut(study)[1] == 1).astype(float), design, weights).fit(cov_type="HC0")
    assert first("weighted_kaplan_meier", problem) == pytest.approx((fit.params[1], fit.bse[1]))


def test_censoring_that_follows_the_covariates_misleads_only_the_crude_curves():
    study = planted("survival", 40000, confounding=0, censoring_by_risk=1.0)
    # Only the control is censored, so that the two curves' errors do not cancel.
    unbiased = planted("survival", 40000, confounding=0).patients
    treated = study.patients["drug"] != "none"
    problem = study._replace(patients=pd.concat([study.patients[~treated], unbiased[treated]])).problem()
    truth = (study.truth["mu_alpha"] - study.truth["mu_none"]).mean()
    for name, misled in [("kaplan_meier", True), ("weighted_kaplan_meier", False), ("pooled_logistic", False)]:
        estimate, error = first(name, problem)
        assert (abs(estimate - truth) > 2.5 * error) == misled, name


def test_pooled_logistic_agrees_with_a_table_of_person_periods():
    problem, (times, events) = TIED.problem(), cut(TIED)
    design = design_of(problem)
    people, periods = np.nonzero(np.arange(5) < times[:, None] / 20)
    ending = np.where((periods + 1) * 20 == times[people], events[people], 0)
    table = np.c_[np.eye(5)[periods], design[people]]
    fits = [
        sm.Logit(ending[rows] == cause, table[rows]).fit(disp=0) for cause, rows in [(1, ending >= 0), (2, ending != 1)]
    ]

    def difference(coefficients):
        risks = []
        for arms in ([0, 0], [1, 0]):
            free, risk = 1, 0
            for period in range(5):
                event, competing = (
                    expit(own[period] + own[5:7] @ arms + design[:, 2:] @ own[7:]) for own in np.split(coefficients, 2)
                )
                risk, free = risk + free * event, free * (1 - event) * (1 - competing)
            risks.append(risk.mean())
        return risks[1] - risks[0]

    coefficients = np.r_[fits[0].params, fits[1].params]
    gradients = np.split(approx_fprime(coefficients, difference), 2)
    variance = sum(slope @ fit.cov_params() @ slope for slope, fit in zip(gradients, fits, strict=True))
    estimate, error = first("pooled_logistic", problem)
    assert estimate == pytest.approx(difference(coefficients), abs=0.0005)
    assert error == pytest.approx(variance**0.5, rel=0.05)  # a sandwich against the model's own variance


def test_curves_that_stop_short_and_arms_without_events_fail():
    alpha = STUDY.patients["drug"] == "alpha"
    quiet = STUDY.changed(event=STUDY.patients["event"].mask(alpha, 0), y=STUDY.patients["y"].mask(alpha, 50))
    for name, reason in [("kaplan_meier", "followed to the horizon"), ("cox_adjusted", "no event")]:
        failed, other = run_estimator(name, quiet.problem())[0]
        assert reason in failed.failure
        assert other.failure is None


@pytest.mark.parametrize(("name", "crude"), [("weighted_kaplan_meier", "kaplan_meier"), ("cox_weighted", "cox_crude")])
def test_without_covariates_weights_change_nothing(name, crude):
    problem = TIED.changed(a=1, b=1, c=1, flag=1, site="one").problem()
    assert first(name, problem) == pytest.approx(first(crude, problem), rel=0.01)
