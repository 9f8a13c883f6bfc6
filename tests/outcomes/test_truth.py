import numpy as np
import pandas as pd
import pytest
from support import EFFECTS, toy_patients, toy_study

from causal_phantom.core.errors import InputError, TrainingDivergedError
from causal_phantom.estimators.classical import crude, regression
from causal_phantom.estimators.problem import Problem
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.model import fit_outcome_model
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.scenario import Scenario

ARMS = ["none", *EFFECTS]
TABLE = toy_patients(4000).drop(columns="person").assign(refills=lambda table: (table["drug"] != "none") * 2)
COVARIATES = TABLE.drop(columns="after")


def make_process(table, **settings):
    study = toy_study(table, post_treatment=["refills"])
    model = fit_outcome_model(table, study, NetworkSettings(**settings), np.random.default_rng(0))
    return DataGeneratingProcess(study, model, model.propensity, table)


@pytest.fixture(scope="module")
def process():
    return make_process(TABLE)


def draw(process, seed=0, rows=None, **scenario):
    return process.draw(COVARIATES[:rows], Scenario.parse(scenario), np.random.default_rng(seed))


def effect(truth, arm):
    return truth[f"mu_{arm}"] - truth["mu_none"]


SCENARIOS = [{}, {"noise": 2}, {"outcome": "binary"}, {"assignment": "model", "modifiers": "learned"}]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_factual_outcome_is_the_own_arms(process, scenario):
    patients, truth = draw(process, **scenario)
    for arm in ARMS:
        rows = patients["drug"] == arm
        assert rows.any()
        assert (patients["after"][rows] == truth[f"y_{arm}"][rows]).all()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_y_averages_to_mu_for_every_patient_and_arm(process, scenario):
    many = COVARIATES[:4].loc[np.repeat(range(4), 50_000)]
    truth = process.draw(many, Scenario.parse(scenario), np.random.default_rng(0)).truth
    for arm in ARMS:
        errors = (truth[f"y_{arm}"] - truth[f"mu_{arm}"]).groupby(many.index)
        assert (errors.mean().abs() <= 4 * errors.sem() + 1e-4).all()


def test_mu_depends_on_the_released_covariates_alone(process):
    patients, truth = draw(process)
    shuffled = (
        patients.sample(frac=1, random_state=0)[:500]
        .assign(drug="beta", refills=9)
        .drop(columns=["after", "patient_id"])
    )
    again = process.draw(shuffled, Scenario(), np.random.default_rng(5)).truth
    np.testing.assert_allclose(again.filter(like="mu_"), truth.filter(like="mu_").loc[shuffled.index], rtol=1e-12)


def test_planted_effects_spread_and_grid_are_recovered(process):
    patients, truth = draw(process)
    assert {arm: effect(truth, arm).mean() for arm in EFFECTS} == pytest.approx(EFFECTS, abs=0.5)
    assert (truth["y_none"] - truth["mu_none"]).std() == pytest.approx(4, abs=0.25)
    assert patients["after"].mean() == pytest.approx(TABLE["after"].mean(), abs=0.3)
    assert (patients["after"] % 1 == 0).all()


def test_given_scaled_and_null_effects(process):
    truth = draw(process, effects={"alpha": 1, "BETA": -3}, effect_scale=2).truth
    np.testing.assert_allclose(np.c_[effect(truth, "alpha"), effect(truth, "beta")], [[2, -6]] * len(truth))
    truth = draw(process, effects=None).truth
    assert truth["y_beta"].equals(truth["y_none"])
    assert (effect(truth, "beta") == 0).all()


def test_declared_modifiers(process):
    modifiers = [{"when": "age >= 65", "add": 2.5, "arms": ["alpha"]}]
    patients, truth = draw(process, effects={"alpha": 1, "beta": 0}, modifiers=modifiers, modifier_strength=2)
    np.testing.assert_allclose(effect(truth, "alpha"), np.where(patients["age"] >= 65, 6, 1))
    np.testing.assert_allclose(effect(truth, "beta"), 0)


def test_learned_modifiers_find_who_responds_and_follow_the_dial():
    responds = (TABLE["sex"] == "female") & (TABLE["drug"] != "none")
    process = make_process(TABLE.assign(after=TABLE["after"] - 6 * responds))
    patients, truth = draw(process, modifiers="learned", modifier_strength=0.5)
    assert effect(truth, "alpha").corr(patients["sex"] == "female") < -0.9
    assert effect(truth, "alpha").std() == pytest.approx(0.5 * process.model.family.noise.spread, rel=0.01)


def test_propensities_are_the_true_chances_and_follow_their_dials(process):
    def chances(**dials):
        return draw(process, assignment="model", **dials).truth["propensity_none"]

    patients, truth = draw(process, assignment="model")
    fifths = pd.qcut(truth["propensity_none"], 5)
    assert ((patients["drug"] == "none") - truth["propensity_none"]).groupby(fifths).mean().abs().max() < 0.05
    assert "refills" not in patients
    assert (
        chances(confounding=0).std()
        < 1e-12
        < chances(overlap=0.5).std()
        < chances().std()
        < chances(confounding=2).std()
    )
    assert chances(confounding=2).mean() == pytest.approx(chances().mean(), abs=1e-3)


def test_hidden_confounders_act_but_are_withheld(process):
    patients, truth = draw(process, hidden=1)
    assert "age" not in patients
    assert truth.equals(draw(process).truth)
    assert regression(Problem(patients, process.study.roles, ARMS), 1).lower > effect(truth, "alpha").mean() + 1


def test_the_crude_difference_is_biased_only_under_confounding_and_true_weights_cure_it(process):
    errors = {"randomised": [], "crude": [], "weighted": []}
    for seed in range(60):
        for name, confounding in (("randomised", 0), ("crude", 1)):
            patients, truth = draw(process, seed, 1500, assignment="model", confounding=confounding)
            errors[name].append(
                crude(Problem(patients, process.study.roles, ARMS), 1).estimate - effect(truth, "alpha").mean()
            )
        change = patients["after"] - patients["before"]
        means = [
            np.average(change, weights=(patients["drug"] == arm) / truth[f"propensity_{arm}"])
            for arm in ("alpha", "none")
        ]
        errors["weighted"].append(means[0] - means[1] - effect(truth, "alpha").mean())
    z = pd.DataFrame(errors).mean() / pd.DataFrame(errors).sem()
    assert z[["randomised", "weighted"]].abs().max() < 3
    assert z["crude"] > 20


def test_a_correct_interval_covers_95_percent_of_400_replicates(process):
    covered = []
    for seed in range(400):
        patients, truth = draw(process, seed, 600, assignment="model", confounding=0)
        found = crude(Problem(patients, process.study.roles, ARMS), 2)
        covered.append(found.lower <= effect(truth, "beta").mean() <= found.upper)
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize("levels", [(0, 1), ("No", "Yes"), (False, True)])
def test_a_binary_outcome_is_recognised_and_comes_out_as_one(levels):
    rng = np.random.default_rng(0)
    risk = 1 / (1 + np.exp(-(TABLE["age"] - 55) / 20 + 1.0 * (TABLE["drug"] == "beta")))
    table = TABLE.assign(after=np.where(rng.random(len(TABLE)) < risk, levels[1], levels[0]))
    process = make_process(table)
    patients, truth = draw(process)
    assert patients["after"].dtype == table["after"].dtype
    assert set(patients["after"]) == set(levels)
    assert process.model.effects == pytest.approx([0, 0, -1], abs=0.25)
    assert (patients["after"] == levels[1]).mean() == pytest.approx(risk.mean(), abs=0.03)
    assert truth["mu_beta"].between(0, 1).all()


def test_one_wild_outcome_moves_neither_the_effects_nor_the_noise(process):
    wild = make_process(TABLE.assign(after=TABLE["after"].mask(TABLE.index == 0, 99_999)))
    assert wild.model.effects == pytest.approx(process.model.effects, abs=0.2)
    assert wild.model.family.noise.spread == pytest.approx(process.model.family.noise.spread, rel=0.05)


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({"effects": {"alpha": 1}}, "no effect for the arm 'beta'"),
        ({"effects": {"alpha": 1, "beta": 1, "gamma": 1}}, "'gamma'"),
        ({"modifiers": [{"when": "refills > 0", "add": 1}]}, "only covariates"),
        ({"hidden": ["height"]}, "'height'"),
        ({"confounding": 2}, "assignment: model"),
    ],
)
def test_a_faulty_scenario_is_explained(process, scenario, message):
    with pytest.raises(InputError, match=message):
        draw(process, **scenario)


def test_divergence_is_an_error():
    with pytest.raises(TrainingDivergedError, match="outcome network"):
        make_process(TABLE, learning_rate=1e3, steps=40)
