"""G-computation, overlap weights, AIPW and TMLE against independent computations."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.optimize import approx_fprime
from scipy.special import expit, logit
from support.planted import ARMS, planted

from causal_phantom.estimators.nuisance import Nuisance, cross_fit
from causal_phantom.estimators.registry import run_estimator
from causal_phantom.estimators.weights import Weights, inverse_weights


def first(name, problem):
    effect = run_estimator(name, problem)[0][0]
    return effect.estimate, (effect.upper - effect.lower) / 3.919928


def design_of(problem):
    """Without the redundant last level of the site."""
    return np.c_[problem.codes == 1, problem.codes == 2, np.ones(len(problem.codes)), problem.features[:, :-1]]


@pytest.mark.parametrize(
    ("family", "model", "low", "unit"),
    [
        ("continuous", sm.families.Gaussian, 0, 1),
        ("binary", sm.families.Binomial, 0, 1),
        ("count", sm.families.Poisson, 0, 1),
        ("positive", sm.families.Poisson, 0, 1e4),
        ("bounded", sm.families.Binomial, 0, 30),
        ("ordinal", sm.families.Binomial, 1, 4),
    ],
)
def test_g_computation_agrees_with_statsmodels(family, model, low, unit):
    problem = planted(family).problem()
    design = design_of(problem)
    fit = sm.GLM((problem.patients["y"].to_numpy() - low) / unit, design, model()).fit(cov_type="HC0")

    def difference(coefficients):
        untreated = design[:, 2:] @ coefficients[2:]
        return unit * (fit.family.fitted(untreated + coefficients[0]) - fit.family.fitted(untreated)).mean()

    gradient = approx_fprime(fit.params, difference)
    estimate, error = first("g_computation", problem)
    assert estimate == pytest.approx(difference(fit.params), rel=0.002)
    assert error == pytest.approx(np.sqrt(gradient @ fit.cov_params() @ gradient), rel=0.01)


def test_overlap_weights_agree_with_stacked_estimating_equations():
    problem = planted("continuous").problem()
    pair = problem.codes < 2
    design, treated, outcome = design_of(problem)[pair, 2:], problem.codes[pair], problem.outcome[pair]
    fit = sm.Logit(treated, design).fit(disp=0)
    chance = fit.predict()
    means = [np.average(outcome, weights=weights) for weights in ((1 - treated) * chance, treated * (1 - chance))]

    def equations(values):
        chance = expit(design @ values[2:])
        control, arm = (1 - treated) * chance * (outcome - values[0]), treated * (1 - chance) * (outcome - values[1])
        return np.c_[control, arm, design * (treated - chance)[:, None]]

    solution = np.r_[means, fit.params]
    influence = equations(solution) @ np.linalg.inv(approx_fprime(solution, lambda at: equations(at).sum(0))).T
    expected = means[1] - means[0], np.linalg.norm(influence[:, 1] - influence[:, 0])
    assert first("overlap_weights", problem) == pytest.approx(expected, rel=0.01)
    effect = run_estimator("overlap_weights", problem)[0][0]
    assert effect.estimand == "ato"
    np.testing.assert_allclose(effect.weights, chance * (1 - chance), atol=0.001)


def test_aipw_and_tmle_follow_their_formulas_from_the_same_nuisance_fit():
    problem, rng = planted("binary", 500).problem(), np.random.default_rng(0)
    expected, weights = rng.uniform(0.05, 0.6, (500, 3)), rng.uniform(1, 9, 500)
    problem.shared("cross-fit", lambda: Nuisance(expected, Weights(weights, np.zeros(500, bool))))
    augmented, targeted, influence = [], [], []
    for code in (0, 1):
        own = problem.codes == code
        outcome, predicted = problem.outcome[own], expected[own, code]
        augmented.append(expected[:, code].mean() + weights[own] @ (outcome - predicted) / weights[own].sum())
        fit = sm.GLM(outcome, np.ones(own.sum()), sm.families.Binomial(), logit(predicted), var_weights=weights[own])
        updated = expit(logit(expected[:, code]) + fit.fit().params[0])
        targeted.append(updated.mean())
        influence.append(updated + own * weights * (problem.outcome - updated) * 500 / weights[own].sum())
    assert first("aipw", problem)[0] == pytest.approx(augmented[1] - augmented[0])
    error = np.std(influence[1] - influence[0], ddof=1) / 500**0.5
    assert first("tmle", problem) == pytest.approx((targeted[1] - targeted[0], error))


def test_boosting_removes_the_confounding_that_a_linear_model_cannot():
    problem = planted("continuous", 4000, curved=True).problem()
    assert first("g_computation", problem)[0] > -5 + 5
    for name in ("aipw", "tmle"):
        estimate, error = first(name, problem)
        assert abs(estimate + 5) < 3 * error < 2


def test_a_persons_own_outcome_does_not_reach_their_prediction():
    study = planted("continuous", 600)
    noise = np.random.default_rng(0).normal(size=(600, 61))
    problem = study.changed(y=noise[:, 0], **{f"noise_{n}": noise[:, n] for n in range(1, 61)}).problem()
    predicted = cross_fit(problem).expected[np.arange(600), problem.codes]
    within_sample = smf.ols("y ~ " + "+".join(problem.covariates), problem.patients).fit().fittedvalues
    assert np.corrcoef(predicted, noise[:, 0])[0, 1] < 0.12 < 0.25 < np.corrcoef(within_sample, noise[:, 0])[0, 1]


def test_a_small_arm_is_not_clipped_for_being_small():
    problem = planted("continuous").changed(drug=np.repeat(ARMS[:2], [1990, 10])).problem(ARMS[:2])
    usual = inverse_weights(problem, [np.full(2000, logit(0.005))])
    assert (usual.values[-1], usual.clipped.sum()) == pytest.approx((200, 0))
    extreme = inverse_weights(problem, [np.full(2000, logit(0.0001))])
    assert (extreme.values[-1], extreme.clipped.sum()) == pytest.approx((2000, 10))


@pytest.mark.parametrize("name", ["g_computation", "aipw", "tmle", "overlap_weights"])
def test_without_covariates_the_estimate_is_the_crude_difference(name):
    problem = planted("count", 600).changed(a=1, b=1, c=1, flag=1, site="one").problem()
    assert first(name, problem) == pytest.approx(first("crude", problem), abs=0.01)
