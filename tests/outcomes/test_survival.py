"""The closed forms for a time to an event, against simulated follow-up and statsmodels."""

import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import CumIncidenceRight
from support.outcomes import HORIZON, fitted

from causal_phantom.core.errors import InputError
from causal_phantom.outcomes.scenario import Scenario

TRIAL = {"assignment": "model", "confounding": 0}


def draw(copies=1, **scenario):
    process = fitted("survival")
    many = process.reference.loc[np.tile(process.reference.index, copies)]
    return process.draw(many, Scenario.parse(scenario), np.random.default_rng(100))


def risk_by_horizon(patients):
    """Aalen and Johansen's estimate."""
    curve = CumIncidenceRight(patients["y"], patients["event"])
    return curve.cinc[0][curve.times <= HORIZON][-1]


def log_hazard_ratio(patients, *adjusted):
    ended = (patients["event"] == 1) & (patients["y"] <= HORIZON)
    design = np.column_stack([patients["drug"] == "active", *adjusted]).astype(float)
    fit = PHReg(patients["y"].clip(upper=HORIZON), design, ended.astype(int)).fit()
    return fit.params[0], fit.bse[0]


def test_follow_up_ends_as_often_by_each_cause_as_the_real_one_and_runs_past_the_horizon():
    patients, real = draw().patients, fitted("survival").reference
    np.testing.assert_allclose(*(np.bincount(table["event"]) / len(table) for table in (patients, real)), atol=0.025)
    assert patients["y"].min() >= 1
    assert patients["y"].max() > 3 * HORIZON


def test_mu_is_the_risk_that_censored_follow_up_shows():
    patients, truth = draw(20, **TRIAL)
    for arm, group in patients.groupby("drug"):
        assert risk_by_horizon(group) == pytest.approx(truth[f"mu_{arm}"].mean(), abs=0.008)


def test_the_restricted_mean_is_that_of_uncensored_follow_up():
    patients, truth = draw(20, censoring=0, **TRIAL)
    assert not ((patients["event"] == 0) & (patients["y"] <= HORIZON)).any()
    for arm, times in patients["y"].clip(upper=HORIZON).groupby(patients["drug"]):
        assert abs(times.mean() - truth[f"rmst_{arm}"][times.index].mean()) < 3 * times.sem()


def test_both_hazard_ratios_are_what_cox_models_find():
    patients, truth = draw(6, effects={"active": -1.2}, noise=0.6, censoring=0, **TRIAL)
    conditional = (truth["log_hazard_active"] - truth["log_hazard_none"]).mean()
    marginal = np.log(truth["hazard_ratio_active"][0])
    found, error = log_hazard_ratio(patients)
    assert abs(found - marginal) < 3 * error < abs(found - conditional)
    found, error = log_hazard_ratio(patients, truth["log_hazard_none"])
    assert abs(found - conditional) < 3 * error


def test_a_declared_effect_is_a_log_hazard_ratio():
    truth = draw(effects={"active": -0.5}).truth
    np.testing.assert_allclose(truth["log_hazard_active"] - truth["log_hazard_none"], -0.5)


@pytest.mark.parametrize("dial", [{"censoring_by_risk": 1.5}, {"censoring_by_frailty": 0.9}])
def test_informative_censoring_misleads_the_estimate_and_leaves_the_truth(dial):
    patients, truth = draw(10, censoring=5, **TRIAL, **dial)
    assert truth["mu_none"].equals(draw(10, **TRIAL).truth["mu_none"])
    assert risk_by_horizon(patients[patients["drug"] == "none"]) < truth["mu_none"].mean() - 0.03


def test_scenarios_of_the_other_kind_are_refused():
    with pytest.raises(InputError, match="'outcome' is not for a time to an event"):
        draw(outcome="binary")
    process = fitted("count")
    with pytest.raises(InputError, match="'censoring' is only for a time to an event"):
        process.draw(process.reference, Scenario(censoring=2), np.random.default_rng(0))
