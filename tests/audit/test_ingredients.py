"""The attacks on the truth file and the ingredients: a model that memorised one real value must be caught by it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.outcomes import MAKERS, made_up, two_arm_study

from causal_phantom.audit.influence import covariate_influence
from causal_phantom.audit.privacy.clues import best_clue
from causal_phantom.audit.privacy.residual import ingredients_attack, residual_attack
from causal_phantom.core.errors import InputError
from causal_phantom.outcomes.families.base import Observed
from causal_phantom.outcomes.families.registry import FAMILIES
from causal_phantom.outcomes.recipe import Recipe
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.outcomes.simulation import Simulation
from causal_phantom.stats.follow_up import cumulative_risk, logrank_scores

ROWS, LIMIT = 1200, 0.55
PARAMETERS = {"binary": 1, "positive": 3, "survival": 3}


def people(family, seed):
    return made_up(family, ROWS, seed).drop(columns="by_horizon", errors="ignore")


def z(values):
    ranks = pd.Series(np.asarray(values, float)).rank().to_numpy()
    return (ranks - ranks.mean()) / ranks.std()


def memorised(family, table, column):
    """What a network would put in `column` if it had learned these people by heart."""
    y, treated = table["y"].to_numpy(float), (table["drug"] == "active").to_numpy()
    if column == "logit_active":
        return 4.0 * treated - 2
    if family == "survival":
        early = [z(np.where(table["event"] == cause, -y, -y - 1e4)) for cause in (1, 2, 0)]
        return early[0] * (treated - 0.5) if column == "modifier_active" else early[int(column[-1])]
    location = {"continuous": y, "positive": np.log(y + 100)}.get(family, 3 * z(y))
    return {
        "parameter_0": location,
        "parameter_1": z(np.abs(y - y.mean())),
        "parameter_2": 6.0 * (y > 0) - 3,
        "modifier_active": z(y) * (treated - 0.5),
    }[column]


def simulation(family, table, column):
    """Flat in all but `column`, which holds the real values of the people in `table`."""
    study, scale = two_arm_study(table), OutcomeScale.fit(table["y"])
    observed = Observed(table["y"].to_numpy(float), scale.grid, table.get("event"), study.roles.horizon)
    count = PARAMETERS.get(family, 2)
    recipe = Recipe(
        roles=study.roles,
        arms=study.arms,
        columns=study.columns,
        confounders=study.roles.covariates(table),
        family=FAMILIES[family].of(observed._replace(events=np.asarray(observed.events))),
        scale=scale,
        effects=np.zeros((2, count)).tolist(),
        typical=0,
    )
    names = [*(f"parameter_{n}" for n in range(count)), "modifier_active", "logit_none", "logit_active"]
    ingredients = pd.DataFrame(0.0, table.index, names)
    ingredients["parameter_0"] = {"continuous": 140.0, "positive": 6.5}.get(family, 0.0)
    return Simulation(recipe, table, ingredients.assign(**{column: memorised(family, table, column)}))


def ingredients_auc(family, released):
    train, rng = people(family, 0), np.random.default_rng(0)
    return ingredients_attack(train, people(family, 1), released, two_arm_study(train), 6000, rng).auc.value


def truth_auc(family, data):
    train, rng = people(family, 0), np.random.default_rng(0)
    return residual_attack("truth", train, people(family, 1), data, two_arm_study(train), 6000, rng).auc.value


def draw(family, seed, column):
    released = simulation(family, people(family, seed), column)
    return released.draw(Scenario(assignment="model"), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("family", "column"),
    [
        *((family, "parameter_0") for family in MAKERS),
        *(("continuous", column) for column in ("parameter_1", "modifier_active", "logit_active")),
        ("positive", "parameter_2"),
        *(("survival", column) for column in ("parameter_1", "parameter_2", "modifier_active")),
    ],
)
def test_a_memorised_ingredient_is_caught_and_one_learned_from_strangers_is_not(family, column):
    leaky, sound = (ingredients_auc(family, simulation(family, people(family, seed), column)) for seed in (0, 2))
    assert sound < LIMIT - 0.015 < LIMIT < leaky


@pytest.mark.parametrize(
    ("family", "column"), [("count", "parameter_0"), ("positive", "parameter_0"), ("binary", "logit_active")]
)
def test_memorised_outcomes_or_treatments_show_in_the_truth_file(family, column):
    assert (
        truth_auc(family, draw(family, 2, column)) < LIMIT - 0.015 < LIMIT < truth_auc(family, draw(family, 0, column))
    )


@pytest.mark.parametrize("kind", ["mu", "log_hazard", "rmst"])
def test_each_survival_column_of_the_truth_file_is_attacked(kind):
    def auc(seed):
        data = draw("survival", seed, "parameter_0")
        others = [name for name in data.truth if name != "patient_id" and not name.startswith(kind)]
        return truth_auc("survival", data._replace(truth=data.truth.assign(**dict.fromkeys(others, 0.5))))

    assert auc(2) < LIMIT - 0.015 < LIMIT < auc(0)


def test_columns_that_no_attack_covers_are_refused():
    released = simulation("survival", people("survival", 2), "parameter_0")
    with pytest.raises(InputError, match="'residual'"):
        ingredients_auc("survival", replace(released, ingredients=released.ingredients.assign(residual=1.0)))
    data = draw("survival", 2, "parameter_0")
    with pytest.raises(InputError, match="differs between patients"):
        truth_auc("survival", data._replace(truth=data.truth.assign(hazard_ratio_active=data.patients["y"])))


def test_one_telling_clue_is_not_diluted_by_useless_ones():
    rng, member = np.random.default_rng(0), np.arange(4000) < 2000
    clues = [*rng.normal(size=(6, 4000)), rng.normal(0.5 * member)]
    scores = best_clue(clues, member)
    assert scores[member].mean() - scores[~member].mean() > 0.4


def test_the_influence_list_finds_the_confounder_of_a_censored_time():
    table = people("survival", 0)
    first = covariate_influence(table, two_arm_study(table), np.random.default_rng(0)).iloc[0]
    assert first["covariate"] == "severity"
    assert first["effect"] < -0.1 < first["effect_without"]


def test_follow_up_summaries_on_a_table_worked_by_hand():
    times, events = np.array([1, 2, 2, 3, 4.0]), np.array([1, 0, 2, 1, 0])
    assert cumulative_risk(times, events, np.array([0.5, 1, 2.5, 3])) == pytest.approx([0, 0.2, 0.2, 0.5])
    assert logrank_scores(times, events == 1) == pytest.approx([0.8, -0.2, -0.2, 0.3, -0.7])
