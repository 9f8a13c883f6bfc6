import numpy as np
import pandas as pd
import pytest

from causal_phantom.core.errors import InputError
from causal_phantom.scoring.methods import compare_estimates, score_estimates
from causal_phantom.scoring.scores import as_text, true_effects
from causal_phantom.scoring.submissions import as_table

ARMS, CODES = ["c", "a"], np.array([0, 0, 1, 1])
TRUTH = pd.DataFrame({"patient_id": [1, 2, 3, 4], "mu_c": 0.0, "mu_a": [0.0, 0, 2, 6], "y_c": 0.5, "y_a": 0.5})
SURVIVAL = TRUTH.assign(mu_c=0.4, mu_a=[0.1, 0.1, 0.3, 0.3], y_c=1, y_a=0, rmst_c=3.0, rmst_a=[4.0, 4, 3, 3])
SURVIVAL = SURVIVAL.assign(log_hazard_c=1.0, log_hazard_a=[0.0, 0, 1, 1], hazard_ratio_a=0.7)


def compare(truth=TRUTH, **columns):
    return compare_estimates(as_table({"arm": "a", **columns}), lambda *_: (truth, CODES), ARMS)


def test_the_true_effects_of_a_time_to_an_event():
    expected = {"ate": -0.2, "att": -0.1, "n": 2, "risk_ratio": 0.5, "rmst_difference": 0.5, "hazard_ratio": 0.7}
    found = true_effects(SURVIVAL, CODES, ARMS).set_index("arm").loc["a"].to_dict()
    assert found == pytest.approx(expected | {"conditional_hazard_ratio": np.exp(-0.5)})
    assert list(true_effects(TRUTH, CODES, ARMS)) == ["arm", "ate", "att", "n"]


@pytest.mark.parametrize("given", [slice(None), slice(2, None)])
def test_perfect_effects_for_each_patient_are_a_perfect_att(given):
    found = compare(estimand="att", patient_id=TRUTH["patient_id"][given], estimate=TRUTH["mu_a"][given]).iloc[0]
    assert found[["truth", "estimate", "people", "pehe", "constant_pehe"]].tolist() == [4, 4, 2, 0, 2]


def test_a_constant_effect_scores_the_pehe_that_is_shown_beside_it():
    found = score_estimates(compare(patient_id=TRUTH["patient_id"], estimate=2.0)).iloc[0]
    assert found["pehe"] == found["constant_pehe"] == pytest.approx(6**0.5)


def test_half_and_twice_the_hazard_ratio_are_equally_wrong():
    scores = score_estimates(compare(SURVIVAL, estimand="hazard_ratio", method=["half", "twice"], estimate=[0.35, 1.4]))
    assert scores["bias"].tolist() == pytest.approx([-np.log(2), np.log(2)])


def test_each_method_in_a_file_is_scored_apart():
    scores = score_estimates(compare(method=["x", "y", "x", "y"], replicate=[1, 1, 2, 2], estimate=[1, 5, 3 - 1e-9, 5]))
    assert scores["method"].tolist() == ["x", "y"]
    assert scores[["rmse", "bias"]].to_numpy().ravel() == pytest.approx([1, 0, 3, 3], abs=1e-6)
    assert not any(text in as_text(scores) for text in ("-0.000", "n/a"))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"estimate": [1, 2]}, "name each in a column 'method'"),
        ({"estimate": [1, 2], "method": ["x", None]}, "Row 2 .* the method is missing"),
        ({"estimate": [1, 2], "method": "x"}, "Method 'x': Row 2"),
        ({"estimate": [0.5], "estimand": "hazard_ratio"}, "needs the time to an event"),
    ],
)
def test_estimates_that_cannot_be_scored(columns, message):
    with pytest.raises(InputError, match=message):
        compare(**columns)
