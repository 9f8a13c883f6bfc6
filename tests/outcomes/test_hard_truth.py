"""The dials that make a truth hard: added surfaces, confounding by its bias, and negative controls."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from support.outcomes import fitted

from causal_phantom.core.errors import InputError
from causal_phantom.outcomes.scenario import Scenario


def draw(family="continuous", seed=100, **scenario):
    process = fitted(family)
    return process.draw(process.reference, Scenario.parse(scenario), np.random.default_rng(seed))


def left_by_a_linear_model(values):
    process = fitted("continuous")
    features = process.model.space.standard(process.reference)
    return values - LinearRegression().fit(features, values).predict(features)


def crude_errors(family="continuous", **scenario):
    errors = []
    for seed in range(100, 130):
        patients, truth = draw(family, seed, assignment="model", **scenario)
        means = patients.groupby("drug")["y"].mean()
        errors.append(means["active"] - means["none"] - (truth["mu_active"] - truth["mu_none"]).mean())
    return np.mean(errors), np.std(errors) / len(errors) ** 0.5


@pytest.mark.parametrize("surface", ["smooth", "steps", "interactions", "mixed"])
@pytest.mark.parametrize("share", [0, 0.3, 0.8])
def test_the_share_is_what_a_linear_model_cannot_explain(surface, share):
    expected = draw(surface=surface, surface_share=share).truth["mu_none"]
    assert left_by_a_linear_model(expected).var() / expected.var() == pytest.approx(share, abs=0.06)
    assert expected.mean() == pytest.approx(draw().truth["mu_none"].mean())


@pytest.mark.parametrize("alignment", [0, 1, -2])
def test_alignment_lets_the_added_terms_drive_treatment(alignment):
    truth = draw(assignment="model", surface="mixed", alignment=alignment).truth
    log_odds = np.log(truth["propensity_active"] / truth["propensity_none"])
    added = left_by_a_linear_model(truth["mu_none"])
    assert log_odds.cov(added) / added.std() == pytest.approx(alignment, abs=0.15)


@pytest.mark.parametrize(("family", "bias"), [("continuous", -3), ("continuous", 0), ("binary", 0.1), ("count", 0.5)])
@pytest.mark.parametrize("confounding", [0, 1])
def test_the_crude_difference_has_the_bias_asked_for(family, bias, confounding):
    found, error = crude_errors(family, bias=bias, confounding=confounding)
    assert abs(found - bias) < 3.5 * error


def test_a_bias_beyond_reach_is_refused():
    with pytest.raises(InputError, match="No assignment gives a bias of 500"):
        draw(assignment="model", bias=500)


@pytest.mark.parametrize("ratio", [1, 1.5, 6])
def test_a_negative_control_has_the_injected_ratio_for_everyone(ratio):
    patients, truth = draw(assignment="model", outcome="negative_control", injected_ratio=ratio)
    np.testing.assert_allclose(truth["mu_active"] / truth["mu_none"], ratio)
    assert truth["mu_active"].max() <= 1
    assert set(patients["y"]) == {0, 1}


def test_negative_controls_share_the_confounding():
    spreads = [crude_errors(outcome="negative_control", confounding=confounding)[1] for confounding in (0, 1)]
    assert spreads[1] > 1.8 * spreads[0]
