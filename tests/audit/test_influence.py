"""The influence of covariates, against one explicit refit for each."""

import numpy as np
import pandas as pd
import pytest

from causal_phantom.audit import influence
from causal_phantom.audit.influence import covariate_influence
from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study

ARMS = ["none", "low", "high"]


def cohort(n: int = 1500) -> pd.DataFrame:
    """Numbers have few levels, so that the features pull no extreme in and the refits can use them as they are."""
    rng = np.random.default_rng(0)
    severity, before, site = rng.integers(0, 6, n), rng.integers(130, 140, n), rng.integers(0, 4, n)
    arm = np.digitize(0.3 * severity + (site == 2) + rng.normal(size=n), [0.5, 1.5])
    lab = rng.integers(0, 5, n)
    after = 0.5 * before + severity + 2 * (site == 2) + 0.5 * lab - 3 * arm + rng.normal(0, 2, n)
    return pd.DataFrame(
        {
            "drug": np.array(ARMS)[arm],
            "after": after,
            "before": before,
            "severity": severity,
            "site": np.array(list("abcd"))[site],
            "lab": np.where(rng.random(n) < 0.1 + 0.1 * arm, np.nan, lab),
        }
    )


def measure(table: pd.DataFrame, plan: ColumnPlan | None = None, seed: int = 0, **roles) -> pd.DataFrame:
    roles = Roles(treatment="drug", control="none", outcome="after", **roles)
    study = Study(roles=roles, origin="test", arms=ARMS, plan=plan or ColumnPlan())
    return covariate_influence(table, study, np.random.default_rng(seed)).set_index("covariate")


def refit(table: pd.DataFrame, outcome: pd.Series, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's effect, and its standard error."""
    columns = [table["drug"] == "low", table["drug"] == "high", np.ones(len(table))]
    for name in names:
        column = table[name]
        is_number = pd.api.types.is_numeric_dtype(column)
        columns += [column.fillna(0), column.isna()] if is_number else [pd.get_dummies(column)]
    design, values = np.column_stack(columns).astype(float), outcome.to_numpy(float)
    solver = np.linalg.pinv(design, rcond=1e-10)
    slopes = solver @ values
    variance = np.square(values - design @ slopes).sum() / (len(table) - np.linalg.matrix_rank(design))
    return slopes[:2], np.sqrt(variance * np.square(solver[:2]).sum(1))


def assert_equals_refits(found: pd.DataFrame, table: pd.DataFrame, outcome: pd.Series) -> None:
    names = list(table.columns.drop(["drug", "after"]))
    assert sorted(found.index) == sorted(names)
    assert found["standard_errors"].is_monotonic_decreasing
    effects, errors = refit(table, outcome, names)
    for name, row in found.iterrows():
        without, _ = refit(table, outcome, [other for other in names if other != name])
        arm = ARMS.index(row["arm"]) - 1
        assert [row["effect"], row["effect_without"]] == pytest.approx([effects[arm], without[arm]], abs=1e-4)
        assert row["standard_errors"] == pytest.approx((abs(without - effects) / errors).max(), rel=1e-4, abs=1e-4)


def test_the_moves_are_those_of_refits():
    table = cohort()
    assert_equals_refits(measure(table), table, table["after"])


def test_the_outcome_is_the_change_from_a_baseline():
    table = cohort()
    assert_equals_refits(measure(table, baseline="before"), table, table["after"] - table["before"])


def test_a_binary_outcome_gives_risk_differences_whatever_the_baseline():
    table = cohort()
    event = table["after"] > 70
    table["after"] = np.where(event, "yes", "no")
    assert_equals_refits(measure(table, baseline="before"), table, event)


def test_collinear_and_constant_columns_do_no_harm():
    table = cohort()
    table = table.assign(
        total=table["severity"] + table["before"],
        region=np.where(table["site"] < "c", "north", "south"),
        lab_again=table["lab"],
        constant=7,
    )
    assert_equals_refits(measure(table), table, table["after"])


def test_a_mediator_comes_first_until_it_is_given_its_role():
    table, rng = cohort(), np.random.default_rng(1)
    table["response"] = 2 * (table["drug"] == "high") + rng.normal(size=len(table))
    table["after"] -= 3 * table["response"]
    table = table.join(pd.DataFrame(rng.normal(size=(len(table), 30))).add_prefix("noise_"))
    found = measure(table)
    assert len(found) == 8
    assert list(found.index[:2]) == ["response", "severity"]
    first = found.iloc[0]
    assert first["arm"] == "high"
    assert first["effect_without"] - first["effect"] == pytest.approx(-6, abs=0.6)
    assert measure(table, post_treatment=["response"]).index[0] == "severity"


def test_codes_that_the_plan_calls_a_category_are_not_a_quantity():
    table = cohort()
    coded = table.assign(site=table["site"].map({"a": 1, "b": 2, "c": 3, "d": 4}))
    plan = ColumnPlan(columns={"site": PlannedColumn(type="category")})
    assert_equals_refits(measure(coded, plan), table, table["after"])


def test_a_large_table_is_sampled_by_the_seed(monkeypatch):
    monkeypatch.setattr(influence, "MOST_ROWS", 500)
    table = cohort()
    assert measure(table, seed=1).equals(measure(table, seed=1))
    assert measure(table, seed=1)["effect"].tolist() != pytest.approx(measure(table, seed=2)["effect"].tolist())


def test_an_arm_without_rows_is_passed_over():
    assert set(measure(cohort().query("drug != 'low'"))["arm"]) == {"high"}


def test_nothing_is_ranked_without_covariates_or_with_more_than_people():
    table = cohort(60)
    assert measure(table[["drug", "after"]]).empty
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 80))).add_prefix("noise_")
    assert measure(table.join(noise)).empty
