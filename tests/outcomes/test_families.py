"""The contract that every family of outcomes keeps."""

import numpy as np
import pytest
from support.outcomes import fit_process, fitted, made_up, two_arm_study

from causal_phantom.core.errors import InputError
from causal_phantom.outcomes.families.choice import choose_family
from causal_phantom.outcomes.families.registry import FAMILIES
from causal_phantom.outcomes.recipe import Recipe
from causal_phantom.outcomes.scenario import Scenario

every_family = pytest.mark.parametrize("family", FAMILIES)
SPREAD_OUT = ["continuous", "count", "positive", "bounded", "ordinal"]


def draw(process, patients=None, seed=100, **scenario):
    patients = process.reference if patients is None else patients
    return process.draw(patients, Scenario.parse(scenario), np.random.default_rng(seed))


def effect(truth):
    return truth["mu_active"] - truth["mu_none"]


@every_family
def test_the_family_is_recognised_and_survives_saving(family):
    recipe = fitted(family).recipe
    assert recipe.family.name == family
    assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe


@every_family
@pytest.mark.parametrize("scenario", [{}, {"noise": 1.7, "modifiers": "learned", "surface": "mixed"}])
def test_y_averages_to_mu_for_every_patient_and_arm(family, scenario):
    process = fitted(family)
    many = process.reference[:4].loc[np.repeat(range(4), 40_000)]
    truth = draw(process, many, **scenario).truth
    for arm in ("none", "active"):
        errors = (truth[f"y_{arm}"] - truth[f"mu_{arm}"]).groupby(many.index)
        assert (errors.mean().abs() <= 4 * errors.sem() + 1e-4).all()


@pytest.mark.parametrize("family", SPREAD_OUT)
def test_the_binary_scenario_has_the_risk_of_passing_its_threshold(family):
    process = fitted(family)
    many = process.reference.loc[np.tile(process.reference.index, 10)]
    above = (draw(process, many).truth["y_none"] > process.recipe.typical).mean()
    assert draw(process, outcome="binary").truth["mu_none"].mean() == pytest.approx(above, abs=0.02)


@every_family
@pytest.mark.parametrize("scenario", [{}, {"noise": 3, "effect_scale": 5, "surface": "steps"}])
def test_only_possible_values_come_out(family, scenario):
    real, made = fitted(family).reference["y"], draw(fitted(family), **scenario).patients["y"]
    assert np.isfinite(made).all()
    assert (made.round(2 if family == "positive" else 0) == made).all()
    if family != "continuous":
        assert made.min() >= real.min()
    if family in ("binary", "bounded", "ordinal", "survival"):
        assert made.max() <= real.max()


@every_family
def test_the_outcomes_have_the_real_distribution(family):
    real, made = fitted(family).reference["y"], draw(fitted(family)).patients["y"]
    cuts = real.quantile(np.linspace(0, 1, 41))
    assert max(abs((real <= cut).mean() - (made <= cut).mean()) for cut in cuts) < 0.03


@every_family
def test_a_planted_effect_is_recovered_where_the_crude_difference_misses_it(family):
    process, column = fitted(family), "by_horizon" if family == "survival" else "y"
    planted = np.diff([made_up(family, 400_000, 1, arm)[column].mean() for arm in ("none", "active")]).item()
    by_arm = made_up(family, 5000).groupby("drug")[column]
    sampling_error = 1.2 * np.hypot(*by_arm.sem())  # adjusting for a confounder costs some precision
    assert abs(effect(draw(process).truth).mean() - planted) < 2.5 * sampling_error
    assert abs(by_arm.mean()["active"] - by_arm.mean()["none"] - planted) > 5 * sampling_error


@pytest.mark.parametrize("family", ["continuous", "positive", "bounded"])
def test_the_spread_follows_the_covariates_and_the_arm(family):
    table, rng = made_up(family, 5000), np.random.default_rng(1)
    groups = [table["smoker"], table["drug"]]
    noise = rng.normal(0, np.where(groups[0] == "yes", 2, 1) * np.where(groups[1] == "active", 1.5, 1))
    table["y"] = {"continuous": 100 + noise, "positive": np.exp(0.3 * noise), "bounded": (5 + noise).clip(0, 10)}[
        family
    ]
    made = draw(fit_process(table.round(2), two_arm_study(table), steps=300, family=family)).patients["y"]
    quartiles = [values.groupby(groups).quantile([0.25, 0.75]).diff()[1::2] for values in (made, table["y"])]
    np.testing.assert_allclose(*quartiles, rtol=0.2)


@every_family
def test_no_effect_is_exactly_none(family):
    truth = draw(fitted(family), effects=None).truth
    assert truth["mu_active"].equals(truth["mu_none"])
    assert truth["y_active"].equals(truth["y_none"])


@every_family
def test_effects_can_be_declared_as_differences_or_ratios(family):
    process = fitted(family)
    truth = draw(process, effects={"active": -0.1}, scale="difference").truth
    assert effect(truth).mean() == pytest.approx(-0.1)
    truth = draw(process, effects={"active": 0.8}, scale="ratio").truth
    assert truth["mu_active"].mean() / truth["mu_none"].mean() == pytest.approx(0.8)


@pytest.mark.parametrize("family", SPREAD_OUT)
def test_declared_effects_and_modifiers_are_in_the_outcomes_units(family):
    modifiers = [{"when": "age >= 65", "add": 0.3}]
    patients, truth = draw(fitted(family), effects={"active": -0.2}, modifiers=modifiers)
    assert effect(truth).groupby(patients["age"] >= 65).mean().tolist() == pytest.approx([-0.2, 0.1])


def test_an_effect_that_no_outcome_could_have_is_refused():
    with pytest.raises(InputError, match="outside what this count outcome can have"):
        draw(fitted("count"), effects={"active": -50})


@pytest.mark.parametrize("family", ["count", "positive", "bounded"])
def test_one_wild_outcome_leaves_no_trace(family):
    table = fitted(family).reference
    wild = fit_process(
        table.assign(y=table["y"].mask(table.index == 0, 10**7)), two_arm_study(table), steps=300, family=family
    )
    assert draw(wild).truth["mu_none"].mean() == pytest.approx(draw(fitted(family)).truth["mu_none"].mean(), rel=0.03)


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("values", "family"),
    [
        (RNG.normal(140, 18, 2000).round(), "continuous"),
        (RNG.normal(0, 6, 2000).round(), "continuous"),
        (RNG.lognormal(2, 0.15, 2000).round(1), "continuous"),
        (RNG.poisson(0.4, 2000), "count"),
        (1 + RNG.negative_binomial(2, 0.2, 2000), "count"),
        (RNG.lognormal(7, 1.2, 2000).round(), "positive"),
        (RNG.integers(0, 7, 2000), "ordinal"),
        (RNG.normal(0.8, 0.25, 2000).clip(max=1).round(3), "bounded"),
    ],
)
def test_the_family_is_read_from_the_values(values, family):
    assert choose_family(values.astype(float)) == family


@pytest.mark.parametrize(
    ("made", "asked", "message"),
    [("count", "binary", "is count"), ("binary", "count", "is binary"), ("count", "survival", "--event")],
)
def test_a_family_that_cannot_fit_is_refused(made, asked, message):
    table = fitted(made).reference
    with pytest.raises(InputError, match=message):
        fit_process(table, two_arm_study(table), family=asked)
