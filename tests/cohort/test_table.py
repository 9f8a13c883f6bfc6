import statistics

import numpy as np
import pandas as pd
import pytest
from support import toy_patients, toy_study

from causal_phantom.cohort.baseline import baseline_table
from causal_phantom.cohort.from_table import cohort_from_table
from causal_phantom.cohort.split import SplitSettings, split_cohort
from causal_phantom.core.errors import InputError
from causal_phantom.sources.settings import TableSettings

ROLES = {"treatment": "DRUG", "control": "None", "outcome": "after", "id": "person"}


def build(table, **settings):
    return cohort_from_table(table, TableSettings.parse({"roles": ROLES} | settings))


def test_a_gap_fails_an_inclusion_and_escapes_an_exclusion():
    table = toy_patients(400)
    assert len(build(table, include={"high": "hba1c > 7"})[0]) == (table["hba1c"] > 7).sum()
    assert len(build(table, exclude={"high": "hba1c > 7"})[0]) == 400 - (table["hba1c"] > 7).sum()


def test_people_without_an_outcome_are_counted_by_arm():
    table = toy_patients(200)
    table.loc[:19, "after"] = np.nan
    study = build(table)[1]
    assert (study.roles.treatment, study.roles.control) == ("drug", "none")
    assert study.attrition[-1].by_arm == table["drug"][:20].value_counts().to_dict()


def test_a_repeated_row_counts_once_and_a_conflicting_one_stops_the_run():
    table = toy_patients(50)
    assert len(build(pd.concat([table, table[:3]]))[0]) == 50
    with pytest.raises(InputError, match=r"Rows 2 and 51 .* column 'age'"):
        build(pd.concat([table, table[1:2].assign(age=99)]))


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("agee > 3", "agee"),
        ("age + 1", "true-or-false"),
        ("age >", "Cannot read"),
        ("sex::int > 1", "types"),
        ("age > 200", "empty"),
    ],
)
def test_a_bad_criterion_is_explained_without_a_value(condition, message):
    with pytest.raises(InputError, match=message) as raised:
        build(toy_patients(50), include={"mine": condition})
    assert "male" not in raised.value.message


def test_a_criterion_cannot_read_files(tmp_path):
    (tmp_path / "x.csv").write_text("a\n1\n")
    with pytest.raises(InputError):
        build(toy_patients(50), include={"mine": f"age > (select min(a) from '{tmp_path}/x.csv')"})


def split(table, **settings):
    return split_cohort(table, toy_study(table), SplitSettings(**settings), np.random.default_rng(0))


def test_the_split_is_disjoint_and_drops_small_arms():
    table = toy_patients(1000)
    table.loc[:39, "drug"] = "rare"
    train, holdout, study = split(table)
    assert sorted([*train["person"], *holdout["person"]]) == table["person"][40:].tolist()
    assert len(holdout) == pytest.approx(0.3 * 960, abs=3)
    assert study.attrition[-1].by_arm == {"rare": 40}
    assert len(split(table, most_holdout_rows=100)[1]) <= 100


def test_the_baseline_table_against_a_plain_computation():
    people = toy_patients(600).drop(columns="person")
    table = baseline_table(people, toy_study(people).roles).set_index(["variable", "arm"])
    alpha, control = (people[people["drug"] == arm] for arm in ("alpha", "none"))
    first, second = (group["hba1c"].dropna().tolist() for group in (alpha, control))
    spread = ((statistics.variance(first) + statistics.variance(second)) / 2) ** 0.5
    expected = [len(first), statistics.mean(first), (statistics.mean(first) - statistics.mean(second)) / spread]
    assert table.loc[("hba1c", "alpha"), ["people", "mean", "standardised_difference"]].tolist() == pytest.approx(
        expected
    )
    p, q = ((group["sex"] == "male").mean() for group in (alpha, control))
    difference = table.loc[("sex: male", "alpha"), "standardised_difference"]
    assert difference == pytest.approx((p - q) / ((p * (1 - p) + q * (1 - q)) / 2) ** 0.5)
    assert "after" not in table.index
