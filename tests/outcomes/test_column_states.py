"""Limits, missing-value codes and integer codes, as the models and the audit see them."""

import numpy as np
import pandas as pd
import pytest

from causal_phantom.audit.tables import Tables
from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.estimators.classical import regression
from causal_phantom.estimators.problem import Problem
from causal_phantom.outcomes.scale import OutcomeScale, check_baseline
from causal_phantom.stats.features import FeatureSpace

ROWS = 2000
NUMBER, CATEGORY = PlannedColumn(type="number"), PlannedColumn(type="category")
CODED = PlannedColumn(type="number", missing_codes=[999])


def plan(planned):
    return ColumnPlan(columns={"x": planned})


def censored(values):
    return pd.Series(values).round(3).astype("str").mask(values <= 4, "<4").rename("x")


@pytest.mark.parametrize("form", ["censored", "missing code", "integer codes"])
def test_the_plan_removes_confounding_that_is_otherwise_left(form):
    rng = np.random.default_rng(0)
    severity = rng.normal(5, 1, ROWS)
    if form == "censored":
        column, planned, severity = censored(severity), NUMBER, np.where(severity <= 4, 3, severity)
    elif form == "missing code":
        gaps = rng.random(ROWS) < 0.05
        column, planned, severity = np.where(gaps, 999, severity), CODED, np.where(gaps, 4, severity)
    else:
        site = rng.integers(0, 6, ROWS)
        column, planned, severity = 100 + site, CATEGORY, np.array([4, 6, 5, 5, 6, 4])[site]
    treated = severity + rng.normal(size=ROWS) > 5
    patients = pd.DataFrame({"x": column, "t": np.where(treated, "b", "a"), "y": 3 * severity - 2 * treated})
    patients["y"] += rng.normal(size=ROWS)
    roles = Roles(treatment="t", control="a", outcome="y")
    with_plan, without = (regression(Problem(patients, roles, ["a", "b"], plan=p), 1) for p in (plan(planned), None))
    assert with_plan.estimate == pytest.approx(-2, abs=0.2) and without.estimate > -1


def test_states_have_flags_of_their_own():
    frame = pd.DataFrame({"x": ["<5"] * 11 + ["999"] * 11 + [None] + ["5", "6", "7"] * 20})
    space = FeatureSpace.model_validate_json(FeatureSpace.fit(frame, plan(CODED)).model_dump_json())
    assert [name for _, name in space.features] == ["x", "x missing", "x = <5", "x = 999"]
    expected = [[0, 0, 1, 0], [0.5, 0, 0, 1], [0.5, 1, 0, 0], [0, 0, 0, 0]]
    np.testing.assert_allclose(space.unit(frame)[[0, 11, 22, 23]], expected, atol=1e-6)


def test_two_codes_are_one_feature_and_a_code_is_the_same_as_a_float():
    assert FeatureSpace.fit(pd.DataFrame({"x": [1, 2] * 20}), plan(CATEGORY)).features == [("x", "x")]
    frame = pd.DataFrame({"x": [1, 2, 3] * 20})
    np.testing.assert_array_equal(FeatureSpace.fit(frame, plan(CATEGORY)).unit(frame.astype(float))[:3], np.eye(3))


@pytest.mark.parametrize("real_is_text", [True, False])
def test_the_audit_sees_a_copy_in_the_other_form(real_is_text):
    rng = np.random.default_rng(0)
    numbers = rng.normal(5, 1, 200).round(3).clip(4)
    forms = [censored(numbers).to_frame(), pd.DataFrame({"x": numbers})]
    real, copy = forms if real_is_text else forms[::-1]
    tables = Tables.prepare(real, real, copy, 100, rng, plan(NUMBER))
    np.testing.assert_array_equal(*(tables.space.unit(t.sort_index()) for t in (tables.train, tables.synthetic)))
    with pytest.raises(InputError, match="holds text in the synthetic"):
        Tables.prepare(real, real, copy.assign(x="high"), 100, rng, plan(NUMBER))


def test_an_outcome_or_baseline_must_be_a_quantity():
    values = np.linspace(1, 9, 100)
    with pytest.raises(InputError, match="outcome 'x' holds censored"):
        OutcomeScale.fit(censored(values))
    with pytest.raises(InputError, match="baseline 'x' holds censored"):
        check_baseline(censored(values), NUMBER)
    with pytest.raises(InputError, match="holds 999"):
        check_baseline(pd.Series([*values, 999]), CODED)
    check_baseline(pd.Series(values), CODED)


def test_rounding_an_outcome_in_rounded_thirds_keeps_its_mean():
    scale = OutcomeScale.fit(pd.Series(np.arange(300, 500) / 3).round(1))
    rounded = scale.round_fairly(np.full(1000, 120.33), np.arange(0.0005, 1, 0.001))
    assert rounded.mean() == pytest.approx(120.33, abs=1e-3)
