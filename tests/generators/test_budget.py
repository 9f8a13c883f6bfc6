"""The likelihood generators tune themselves to the leak budget, and give up the confounding last."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from causal_phantom import load_generator, make_generator
from causal_phantom.core.roles import Roles
from causal_phantom.generators.shadows import Leak
from causal_phantom.generators.tuning import tune

ROLES = Roles(treatment="drug", control="none", outcome="y")


def wide_cohort(count, seed):
    """Forty related measurements, of which ten decide the treatment."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(count, 40)) + 0.6 * rng.normal(size=(count, 8)).repeat(5, 1)
    treated = rng.logistic(size=count) < 0.35 * values[:, ::4].sum(1)
    return pd.DataFrame(values.round(2)).add_prefix("x").assign(drug=np.where(treated, "active", "none"))


COHORT = wide_cohort(500, 0)


@pytest.fixture(scope="module")
def tuned():
    return make_generator("autoregressive", 0).fit(COHORT, ROLES)


def attack(generator):
    """Written apart from the product's: whitened first and second moments, against 20,000 fresh people."""
    tables = [wide_cohort(20_000, 1), COHORT, generator.sample(500, seed=0)]
    fresh, members, release = (table.assign(drug=table["drug"] == "active").to_numpy(float) for table in tables)
    whiten = np.linalg.inv(np.linalg.cholesky(np.cov(fresh.T))).T
    fresh, members, release = ((rows - fresh.mean(0)) @ whiten for rows in (fresh, members, release))
    gap, people = release.T @ release / 500 - np.eye(41), np.r_[members, fresh]
    return roc_auc_score(np.arange(len(people)) < 500, people @ release.mean(0) + (people @ gap * people).sum(1) / 2)


def slope(generator):
    real, made = (table.groupby("drug").mean().diff().iloc[1] for table in (COHORT, generator.sample(5000, seed=0)))
    return real @ made / (real @ real)


def test_tuning_keeps_within_the_budget_where_no_penalty_would_not(tuned):
    assert attack(tuned) < 0.6 < attack(make_generator("autoregressive", 0, sparsity=0).fit(COHORT, ROLES))
    assert tuned.settings.blur > 0


def test_the_treatments_relations_are_protected(tuned):
    settings = tuned.settings.model_dump()
    assert slope(tuned) > 0.8
    assert slope(make_generator("autoregressive", 0, **settings).fit(COHORT)) < slope(tuned) - 0.15


def test_tuned_values_are_saved_and_a_new_fit_tunes_afresh(tuned, tmp_path):
    tuned.save(tmp_path / "model")
    assert load_generator(tmp_path / "model").settings == tuned.settings
    generator = make_generator("autoregressive", 0, steps=5).fit(COHORT[:90], ROLES)
    assert generator.settings.blur > 0
    assert generator.fit(wide_cohort(3000, 0)[["x0", "drug"]], ROLES).settings.blur == 0


def test_blur_moves_the_marginals_as_far_as_it_says():
    flags = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (500, 30))).add_prefix("flag")
    table = COHORT.drop(columns="drug").join(flags)
    for blur, spread in ((0, 0), (9, 3)):
        made = make_generator("autoregressive", 0, sparsity=8, blur=blur).fit(table).sample(10_000)
        errors = (made.mean() - table.mean()) / table.sem()
        assert [errors[:40].std(), errors[40:].std()] == pytest.approx([spread, spread], abs=1)


@pytest.mark.parametrize("auc_at_one", [0.56, 0.62, 0.66])
def test_the_search_ends_just_inside_the_budget(auc_at_one):
    def leak(sparsity):
        return Leak(0.5 + (auc_at_one - 0.5) * sparsity**-0.6, 0.005, 0.015, 0.6, 0.02)

    found = tune(COHORT, 500, 0.6, lambda setting, _: leak(setting.sparsity))
    assert found.sparsity == 1 if auc_at_one < 0.58 else 0.575 < leak(found.sparsity).auc < 0.588


def test_more_released_rows_or_a_lower_budget_mean_more_blur_and_a_large_cohort_needs_no_trial():
    def blur(rows, budget):
        return tune(COHORT, rows, budget, lambda *_: Leak(0.55, 0.005, 0.015, 0.6, 0.02)).blur

    assert blur(100, 0.6) < blur(500, 0.6) < min(blur(50_000, 0.6), blur(500, 0.57))
    assert tune(wide_cohort(10_000, 0), 10_000, 0.6, None) == (1, 0)
