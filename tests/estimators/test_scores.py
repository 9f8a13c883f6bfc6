import numpy as np
import pandas as pd
import pytest

from causal_phantom.core.errors import InputError
from causal_phantom.estimators.transfer import transfer
from causal_phantom.scoring.scores import leaderboard
from causal_phantom.scoring.submissions import as_table


def scored(truth, estimate, replicate=1, **more):
    columns = {"estimator": "mine", "replicate": replicate, "truth": truth, "estimate": estimate}
    return pd.DataFrame(columns | {"lower": np.nan, "upper": np.nan, "pehe": np.nan, "estimand": "ate"} | more)


def scores(*parts):
    return leaderboard(pd.concat(parts), ["estimator"]).iloc[0]


def test_scores_by_hand():
    found = scores(scored([1.0, 2, 3], [1.0, 4, 3], lower=[0, 3, 2], upper=[2, 5, 7]))
    expected = {
        "bias": 2 / 3,
        "rmse": (4 / 3) ** 0.5,
        "coverage": 2 / 3,
        "width": 3,
        "r2": -1,
        "spearman": 0.5,
        "kendall": 1 / 3,
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected)
    assert found["pearson"] == pytest.approx(2 / np.sqrt(2 * 14 / 3))
    assert np.isnan(found["bias_se"])


def test_monte_carlo_errors_by_hand():
    found = scores(scored([0.0], [1.0], 1), scored([0.0], [3.0], 2))
    assert (found["bias"], found["bias_se"], found["rmse"], found["rmse_se"]) == pytest.approx(
        (2, 1, 5**0.5, 4 / (2 * 5**0.5))
    )


@pytest.mark.parametrize("truth", [[1.0], [0.0, 1e-15, 0.0]])
def test_rank_scores_need_effects_that_differ(truth):
    found = scores(scored(truth, np.arange(len(truth)) + 2.0))
    assert found[["spearman", "kendall", "pearson", "r2"]].isna().all()
    assert found["status"] == "ok"


def test_failures_are_counted():
    assert scores(scored([1.0, 2], [1.0, np.nan]))[["status", "failed"]].tolist() == ["partly failed", 1]
    assert scores(scored([1.0], [np.nan]))["status"] == "failed"


def test_transfer_counts_only_pairs_that_differ_on_hybrid_data():
    errors = {
        "hybrid": {"a": [1, 1.2, 1, 1.2], "b": [1.2, 1, 1.2, 1.01], "c": [3] * 4, "d": [5] * 4},
        "synthetic": {"a": [1] * 4, "b": [2] * 4, "c": [5] * 4, "d": [3] * 4},
    }
    parts = [
        scored(0.0, values, range(4), estimator=name, data=side, scenario="s", share=1.0)
        for side, by_name in errors.items()
        for name, values in by_name.items()
    ]
    assert transfer(pd.concat(parts)).iloc[0].tolist() == ["s", 5, 4, pytest.approx(4 / 6), "difference"]


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("ci_lower", "ci_upper"),
        ("conf.low", "conf.high"),
        ("LCL", "UCL"),
        ("2.5 %", "97.5 %"),
        ("lower.CL", "upper.CL"),
    ],
)
def test_an_interval_under_other_names(low, high):
    extras = {"Unnamed: 0": [0], "std.error": [0.5], "p.value": [0.01], "n": [9]}
    table = as_table({"arm": ["a"], "estimate": [2], low: [1], high: [3], **extras})
    assert table[["lower", "upper"]].iloc[0].tolist() == [1, 3]


@pytest.mark.parametrize("name", ["ci", "lower_90", "min", "subgroup", "estimnd", "ci_low"])
def test_a_column_that_would_be_passed_over_is_named(name):
    with pytest.raises(InputError, match=f"'{name}'"):
        as_table({"arm": ["a"], "estimate": [2], "lower": [1], "upper": [3], name: [1]})
