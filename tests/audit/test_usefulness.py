"""The verdict on usefulness: fresh people must keep everything, and shuffled columns nothing."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm
from support import phantom
from support.outcomes import MAKERS, made_up, two_arm_study

from causal_phantom.audit.fidelity import usefulness as module
from causal_phantom.audit.fidelity.relations import Relations, arm_contrasts, share_kept, z_scores
from causal_phantom.audit.fidelity.usefulness import Signal, usefulness
from causal_phantom.audit.results import Audit
from causal_phantom.audit.tables import Tables
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.reports.pages import audit_page
from causal_phantom.stats.intervals import Estimate


def people(rows, seed, confounding=1.0, prognosis=1.0, correlation=0.4, width=6):
    """Equally correlated normal covariates. The first moves with the arm, and the second acts on the outcome."""
    rng = np.random.default_rng(seed)
    x = np.sqrt(correlation) * rng.normal(size=(rows, 1)) + np.sqrt(1 - correlation) * rng.normal(size=(rows, width))
    treated = rng.random(rows) < 0.5
    x[:, 0] += confounding * treated
    outcome = prognosis * x[:, 1] + 3 * treated + rng.normal(size=rows)
    return pd.DataFrame(x).add_prefix("x").assign(drug=np.where(treated, "active", "none"), y=outcome)


def shuffled(table, columns):
    rng = np.random.default_rng(9)
    return table.assign(**{name: rng.permutation(table[name].to_numpy()) for name in columns})


def judged(train, holdout, synthetic, scenario=None):
    tables = Tables.prepare(train, holdout, synthetic, 100, np.random.default_rng(0))
    return usefulness(tables, two_arm_study(train), scenario)


def kept(result):
    return [signal.kept and signal.kept.value for signal in result.signals.values()]


TRAIN, HOLDOUT, FRESH = people(6000, 0), people(2000, 1), people(6000, 2)


def test_the_slope_equals_one_written_out_from_group_means():
    rng = np.random.default_rng(0)
    relations, differences = [], []
    for rows, shift in ((900, 1.0), (300, 1.0), (700, 0.5)):
        arm = rng.choice(3, rows, p=[0.5, 0.4, 0.1])
        x = pd.DataFrame(rng.normal(size=(rows, 4)) + shift * arm[:, None] * [1, -0.5, 0, 0])
        means = x.groupby(arm).mean()
        differences.append(((means.loc[1:] - means.loc[0]) / x.std(ddof=0)).to_numpy())
        relations.append(Relations(z_scores(x.to_numpy()), arm_contrasts(arm, np.array([0.5, 0.4, 0.1]))))
    train, holdout, synthetic = differences
    weights = 1 / (1 / 0.5 + 1 / np.array([[0.4], [0.1]]))
    expected = (weights * synthetic * holdout).sum() / (weights * train * holdout).sum()
    assert share_kept(*relations).value == pytest.approx(expected, abs=0.001)


def test_the_models_reach_what_theory_gives():
    real, holdout = (people(rows, seed, correlation=0) for seed, rows in enumerate([6000, 2000]))
    result = judged(real, holdout, people(6000, 2, confounding=0.4, prognosis=0.5, correlation=0))
    aucs = [result.confounding.real, result.confounding.synthetic]
    assert aucs == pytest.approx(norm.cdf(np.array([1, 0.4]) / 2**0.5), abs=0.02)
    # The treatment's large effect must not count, and ranks lose about a tenth of R squared.
    assert 0.42 < result.prognosis.real < 0.5
    assert 0.15 < result.prognosis.synthetic < 0.2


def test_fresh_people_keep_everything_even_where_the_real_figures_are_mostly_noise():
    results, plain_slopes = [], []
    for seed in range(0, 60, 3):
        tables = [people(rows, seed + k, 1.5, 2, 0.1, width=30) for k, rows in enumerate([300, 100, 300])]
        results.append(judged(*tables))
        real, fresh = (table.filter(like="x").corr().to_numpy()[np.triu_indices(30, 1)] for table in tables[::2])
        plain_slopes.append(real @ fresh / (real @ real))
    assert np.mean(plain_slopes) < 0.85
    assert np.nanmean(np.array([kept(result) for result in results], float), 0) == pytest.approx(1, abs=0.08)
    assert {result.verdict for result in results} == {"useful"}


def test_a_trial_of_independent_columns_has_nothing_to_lose():
    train, holdout = (people(rows, seed, 0, 0, 0, width=30) for seed, rows in enumerate([1500, 500]))
    result = judged(train, holdout, shuffled(train, train.columns))
    assert (result.verdict, kept(result)) == ("useful", [None] * 3)


def test_the_levels_of_one_category_are_no_correlation():
    def with_sites(seed):
        return people(900, seed, correlation=0).assign(site=np.random.default_rng(seed + 50).choice(list("abc"), 900))

    found = [judged(*map(with_sites, range(seed, seed + 3))).correlation.kept for seed in range(0, 30, 3)]
    assert found.count(None) >= 9  # chance alone finds something once in 200 tables


@pytest.mark.parametrize(
    ("synthetic", "verdict", "expected", "named"),
    [
        (FRESH, "useful", [1, 1, 1], ""),
        (shuffled(FRESH, ["drug"]).assign(y=FRESH["y"] - 3 * FRESH["drug"].eq("active")), "hollow", [0, 1, 1], "conf"),
        (shuffled(FRESH, ["y"]), "hollow", [1, 0, 1], "prognostic"),
        (shuffled(FRESH, FRESH.columns), "hollow", [0, 0, 0], "correlation"),
        (people(6000, 3, confounding=0.6), "weakened", [0.6 / 1.09**0.5 * 1.25**0.5, 1, 1], "confounding"),
    ],
)
def test_each_loss_is_put_down_to_its_own_signal(synthetic, verdict, expected, named):
    result = judged(TRAIN, HOLDOUT, synthetic)
    assert result.verdict == verdict
    assert kept(result) == pytest.approx(expected, abs=0.08)
    assert named in result.warning
    assert ("\n" in result.as_text()) == (verdict != "useful")


def test_a_loss_that_chance_can_explain_does_not_count():
    assert Signal(kept=Estimate(value=0.4, low=0.1, high=0.7)).is_below(0.5)
    unsure = Signal(kept=Estimate(value=0.4, low=-0.3, high=1.1))
    assert not unsure.is_below(0.5)
    assert unsure.as_text() == "40% kept, but the loss may be chance"


@pytest.mark.parametrize("family", MAKERS)
def test_every_family_shows_its_prognostic_signal(family):
    train, holdout, fresh = (
        made_up(family, 8000, seed).drop(columns="by_horizon", errors="ignore") for seed in range(3)
    )
    assert judged(train, holdout, fresh).prognosis.kept.value == pytest.approx(1, abs=0.15)
    lost = judged(train, holdout, shuffled(fresh, ["severity", "age"])).prognosis
    assert lost.is_below(0.5)
    assert lost.synthetic < 0.01 < 0.04 < lost.real


def test_censoring_is_not_taken_for_prognosis():
    def followed(seed):
        table, rng = people(3000, seed), np.random.default_rng(seed + 10)
        event, censoring = rng.exponential(size=3000), rng.exponential(np.exp(table["x1"]))
        return table.assign(y=np.minimum(event, censoring), event=(event < censoring).astype(int))

    assert judged(*map(followed, range(3))).prognosis.kept is None


@pytest.mark.parametrize(
    ("column", "scenario", "other"),
    [
        ("drug", Scenario(assignment="model", confounding=0), Scenario(surface="steps")),
        ("y", Scenario(surface="steps"), Scenario(assignment="model")),
    ],
)
def test_a_scenario_excuses_only_what_it_changes(column, scenario, other):
    changed = shuffled(FRESH, [column])
    result = judged(TRAIN, HOLDOUT, changed, scenario)
    assert result.verdict != "hollow"
    assert "set by the scenario" in result.finding
    assert judged(TRAIN, HOLDOUT, changed, other).verdict == "hollow"


def test_a_wide_table_is_judged_on_its_commonest_flags(monkeypatch):
    monkeypatch.setattr(module, "_MOST_COLUMNS", 20)
    monkeypatch.setattr(module, "_MOST_JOINT_FEATURES", 10)

    def flags(seed):
        rng = np.random.default_rng(seed)
        frailty = rng.normal(size=(3000, 1))
        rare, common = rng.random((3000, 50)) < 0.01, rng.random((3000, 10)) < expit(2 * frailty - 1)
        table = pd.DataFrame(np.c_[rare, common].astype(int)).add_prefix("code_")
        return table.assign(drug=np.where(rng.random(3000) < expit(frailty[:, 0]), "active", "none"), y=frailty[:, 0])

    assert kept(judged(*map(flags, range(3)))) == pytest.approx([1, 1, 1], abs=0.1)


def test_phantom_audit_warns_of_lost_correlation_without_blocking(tmp_path):
    tables = {"train": TRAIN[:1500], "holdout": HOLDOUT[:1500], "made": shuffled(FRESH[:1500], FRESH.columns)}
    for name, table in tables.items():
        table.round(2).to_csv(tmp_path / f"{name}.csv", index=False)
    result = phantom("audit", *(tmp_path / f"{name}.csv" for name in tables), "--json")
    stored = json.loads(result.stdout)
    assert (result.exit_code, stored["usefulness"]["confounding"]) == (0, None)
    audit, older = Audit(**stored), Audit(**{key: value for key, value in stored.items() if key != "usefulness"})
    assert "Usefulness: hollow. Correlation: " in audit.as_text()
    page = audit_page(audit)
    assert page.index("more patients or fewer columns") < page.index("Judged on")
    assert "Usefulness" not in audit_page(older) + older.as_text()
