"""Each metric against a plain computation, or against a table whose fault is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, jensenshannon
from scipy.stats import wasserstein_distance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from support import coded_patients, toy_study

from causal_phantom.audit.settings import AuditSettings
from causal_phantom.comparison.inputs import ComparisonInputs
from causal_phantom.comparison.metrics.base import NotApplicableError
from causal_phantom.comparison.metrics.registry import METRICS
from causal_phantom.comparison.settings import CompareSettings
from causal_phantom.outcomes.folds import NetworkSettings


def inputs_of(people, audit=AuditSettings(), **settings):  # noqa: B008
    study = toy_study(people, baseline=None)
    return ComparisonInputs.divide(people, study, CompareSettings(**settings), audit, NetworkSettings(steps=100), 0)


def measure(name, inputs, synthetic):
    return METRICS[name](inputs).measure(inputs.tables(synthetic))


def shuffled(table, columns):
    return table.assign(**{name: np.random.default_rng(n).permutation(table[name]) for n, name in enumerate(columns)})


@pytest.fixture(scope="module")
def inputs():
    return inputs_of(coded_patients(2500))


@pytest.fixture(scope="module")
def fresh(inputs):
    people = coded_patients(len(inputs.train), seed=1)
    return people.assign(after=(people["after"] > inputs.outcomes["after"].median()).astype(int))


@pytest.fixture(scope="module")
def narrow():
    """Few enough rows that percentiles are exact, and with the plain matrices of its tables."""
    columns = ["weight", "diabetic", "drug", "after"]
    inputs, other = inputs_of(coded_patients(600)[columns]), inputs_of(coded_patients(600, seed=1)[columns]).train
    low, high = inputs.train["weight"].quantile([0.01, 0.99])

    def plain(table):
        scaled = table.assign(weight=(table["weight"].clip(low, high) - low) / (high - low))
        return pd.get_dummies(scaled, dtype=float).astype(float)

    other = other.sample(len(inputs.train), replace=True, random_state=0)
    return inputs, other, plain(inputs.train), plain(inputs.test), plain(other)


def test_dimension_wise_distribution_and_correlation(narrow):
    inputs, other, real, _, made = narrow
    distances = [wasserstein_distance(real[name], made[name]) for name in real]
    assert measure("dimension_wise", inputs, other) == pytest.approx(1000 * np.mean(distances), rel=1e-4)
    assert measure("correlation", inputs, other) == pytest.approx(
        (real.corr() - made.corr()).abs().mean(axis=None), rel=1e-4
    )


def test_membership_inference(narrow):
    inputs, other, real, test, made = narrow
    reach = np.median(cdist(test, real).min(1))
    claimed = cdist(pd.concat([real, test]), made).min(1) <= reach + 1e-7
    expected = f1_score([True] * len(real) + [False] * len(test), claimed)
    assert measure("membership_inference", inputs, other) == pytest.approx(expected, abs=0.02)


def test_treatment_assignment(narrow):
    inputs, other, *_ = narrow
    low, high = np.sort(inputs.train["weight"])[[10, -11]]
    clipped = inputs.train["weight"].clip(low, high)

    def features(table):
        return np.c_[(table["weight"].clip(low, high) - clipped.mean()) / clipped.std(ddof=0), table["diabetic"]]

    real, made = (
        LogisticRegression(C=0.1).fit(features(table), table["drug"]).predict_proba(features(inputs.test))
        for table in (inputs.train, other)
    )
    expected = jensenshannon(real, made, base=2, axis=1).mean()
    assert measure("treatment_assignment", inputs, other) == pytest.approx(expected, abs=0.002)


def test_latent_clusters(inputs, fresh):
    apart = fresh.assign(
        **{f"code_{n}": 1 for n in range(5)}, prostate=1, ovary=1, age=84, weight=200, before=200, hba1c=12.0
    )
    assert measure("latent_clusters", inputs, apart) == pytest.approx(np.log2(0.25), abs=0.05)
    assert measure("latent_clusters", inputs, fresh) < -9


def test_knowledge_violations_and_concept_abundance(inputs, fresh):
    assert measure("knowledge_violation", inputs, fresh) == 0
    wrong = shuffled(fresh, ["prostate"])
    expected = (wrong["sex"][wrong["prostate"] == 1] == "female").mean() / 2  # the other code has none
    assert measure("knowledge_violation", inputs, wrong) == pytest.approx(expected)

    flags = ["diabetic", "prostate", "ovary", *(f"code_{n}" for n in range(5))]
    real, made = (table[flags].sum(axis=1) for table in (inputs.train, wrong))
    gaps = real.value_counts().sub(made.clip(upper=real.max()).value_counts(), fill_value=0)
    assert measure("concept_abundance", inputs, wrong) == pytest.approx(gaps.abs().sum() / 2 / len(real))


def test_prediction_needs_the_label_to_keep_its_causes(inputs, fresh):
    broken = fresh.assign(after=(fresh["weight"] > 80).astype(int) ^ fresh["code_0"] ^ (fresh["sex"] == "male"))
    for name in ("tstr", "trts"):
        assert measure(name, inputs, fresh) > 0.85
        assert measure(name, inputs, broken) == pytest.approx(0.5, abs=0.12)
    assert measure("feature_selection", inputs, fresh) == 3 > measure("feature_selection", inputs, broken) + 1
    with pytest.raises(ArithmeticError, match="only one value"):
        measure("tstr", inputs, fresh.assign(after=0))


def test_attribute_inference_gives_no_credit_for_denying_a_rare_code():
    people = coded_patients(600)[["weight", "prostate", "drug", "after"]]
    inputs = inputs_of(people, AuditSettings(quasi_identifiers=["weight", "drug", "after"]))
    assert measure("attribute_inference", inputs, inputs.train.assign(prostate=0)) == 0
    assert measure("attribute_inference", inputs, inputs.train) > 0.7


def test_the_estimators_ranking_does_not_survive_without_confounding(inputs, fresh):
    metric = METRICS["estimator_ranking"](inputs)
    assert metric.note.endswith("crude.")
    errors = [metric._errors(table)["crude"] for table in (fresh, shuffled(fresh, ["drug"]))]
    assert errors[0] > 10 * errors[1]
    assert metric.measure(inputs.tables(inputs.train)) == pytest.approx(1)


@pytest.mark.parametrize("name", ["knowledge_violation", "concept_abundance", "feature_selection"])
def test_a_metric_that_does_not_apply_says_so(narrow, name):
    with pytest.raises(NotApplicableError):
        METRICS[name](narrow[0])
