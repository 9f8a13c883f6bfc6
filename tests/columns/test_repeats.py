"""Repeated people are found from the values, and rows that are alike for other reasons are not."""

import shlex

import numpy as np
import pandas as pd
import pytest
from support import phantom

from causal_phantom.audit.privacy.one_row_each import overlap_finding
from causal_phantom.audit.tables import Tables
from causal_phantom.cohort.from_table import cohort_from_table
from causal_phantom.columns.planning import plan_or_describe
from causal_phantom.columns.repeats import find_repeated_people
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.sources.settings import TableSettings


def people(count, seed=0):
    rng = np.random.default_rng(seed)
    male = rng.random(count) < 0.5
    return pd.DataFrame(
        {
            "age": rng.integers(25, 80, count),
            "sex": np.where(male, "male", "female"),
            "height": rng.normal(162 + 13 * male, 7).round(1),
            "weight": rng.normal(70 + 14 * male, 13).round(1),
            "ldl": rng.normal(120, 28, count).round(),
            "pulse": rng.normal(72, 9, count).round(),
            "drug": rng.choice(["none", "active"], count),
            "sbp": rng.normal(135, 15, count).round(),
        }
    )


def visits(table, each, share=1.0):
    """In random order. Age rises, and the pulse, the treatment and the outcome are drawn anew."""
    rows = table.loc[table.index.repeat(np.where(table.index < share * len(table), each, 1))]
    later = rows.groupby(level=0).cumcount().to_numpy() * 4 // each
    rows = rows.reset_index(drop=True)
    rows = rows.assign(age=rows["age"] + later, **people(len(rows), seed=1)[["pulse", "drug", "sbp"]])
    return rows.sample(frac=1, random_state=0, ignore_index=True)


def found_in(table):
    return find_repeated_people(table, plan_or_describe(table, None))


@pytest.mark.parametrize(("count", "each", "share"), [(100, 50, 1), (1500, 2, 1), (3000, 2, 0.1), (40_000, 2, 0.1)])
def test_the_columns_found_leave_one_row_for_each_person(count, each, share):
    table = visits(people(count), each, share)
    columns = found_in(table)
    assert columns
    assert 0.97 * count <= len(table.drop_duplicates(columns)) <= count


def test_a_key_under_any_name_is_found_when_all_but_sex_and_age_change():
    table = visits(people(800).assign(q7=np.arange(800)), 3)
    table = table.assign(**people(len(table), seed=2)[["height", "weight", "ldl"]])
    assert found_in(table) == ["q7"]


def test_no_column_needs_a_telling_name():
    table = visits(people(500), 4)
    assert found_in(table.set_axis(list("abcdefgh"), axis=1))


def categories(count, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({f"c{levels}": rng.choice(list("abcdefg")[:levels], count) for levels in range(2, 8)})


def in_areas(table, rng):
    area = rng.integers(0, len(table) // 5, len(table))
    return table.assign(**{f"stat{number}": rng.normal(size=len(table)).round(3)[area] for number in range(40)})


def with_formulas(table, rng):
    creatinine = rng.lognormal(0, 0.25, len(table)).round(2)
    egfr = 175 * creatinine**-1.154 * table["age"] ** -0.203 * np.where(table["sex"] == "male", 1, 0.742)
    bmi = table["weight"] / (table["height"] / 100) ** 2
    return table.assign(creatinine=creatinine, egfr=egfr, bmi=bmi, squared=table["age"] ** 2)


def imputed(table, rng):
    table, gaps = table.copy(), rng.random(len(table)) < 0.3
    table.loc[gaps, ["height", "weight", "ldl"]] = [168.4, 77.1, 120]
    return table


def with_sparse_flags(table, rng):
    flags = rng.random((len(table), 300)) < rng.gamma(0.5, 0.03, (len(table), 10)).repeat(30, 1)
    return table[["age", "sex"]].join(pd.DataFrame(flags.astype(int)).add_prefix("flag"))


@pytest.mark.parametrize("alike", [in_areas, with_formulas, imputed, with_sparse_flags])
def test_strangers_who_are_alike_are_not_taken_for_one_person(alike):
    assert not found_in(alike(people(6000), np.random.default_rng(3)))


def test_natural_duplicates_are_not_repeated_people():
    assert not found_in(categories(6000))


def plan(table, folder, *more):
    table.to_csv(folder / "table.csv", index=False)
    result = phantom(
        "plan", folder / "table.csv", "--treatment", "drug", "--control", "none", "--outcome", "sbp", *more
    )
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("key", [None, "q7", "patient_id"])
def test_neither_a_visits_id_nor_dropping_the_key_settles_the_doubt_but_each_answer_does(key, tmp_path):
    table = visits(people(400).assign(**{key: np.arange(400)} if key else {}), 3).assign(visit=np.arange(1200))
    options = ["--id", "visit", *(["--drop", key] if key else [])]
    output = plan(table, tmp_path, *options)
    assert "The table needs one row per patient" in " ".join(output.split())
    first, other = (shlex.split(line[line.index("--set") :]) for line in output.splitlines() if "--set" in line)
    settled = plan(table, tmp_path, *options, *first)
    assert "No doubts" in settled
    assert "400  The first row of each person" in settled
    assert "No doubts" in plan(table, tmp_path, *options, *other)


def test_first_rows_are_kept_before_the_criteria_and_settle_a_conflicting_id():
    table = pd.DataFrame({"id": [1, 2, 1, 2, None], "drug": "none", "sbp": [150, 120, 160, 170, 180]})
    roles = Roles(treatment="drug", control="none", outcome="sbp", id="id")
    with pytest.raises(InputError, match=r"table\.first_row_per"):
        cohort_from_table(table.dropna(), TableSettings(roles=roles))
    settings = TableSettings(roles=roles, first_row_per=["ID"], include={"High": "sbp > 140"})
    cohort, study = cohort_from_table(table, settings)
    assert cohort["sbp"].tolist() == [150]
    assert [step.removed for step in study.attrition[1:4]] == [1, 2, 1]


def finding(train, holdout):
    return overlap_finding(Tables.prepare(train, holdout, train, 100, np.random.default_rng(0)))


@pytest.mark.parametrize(("make", "shared"), [(people, 20), (people, 1000), (categories, 1000)])
def test_a_holdout_with_training_rows_is_found_and_a_fresh_one_is_not(make, shared):
    train, fresh = make(3000), make(1000, seed=5)
    assert finding(train, fresh) is None
    assert "overlaps the training rows" in finding(train, pd.concat([train[:shared], fresh[shared:]]))


def test_a_small_overlap_is_found_among_many_natural_duplicates():
    rng = np.random.default_rng(4)
    flags = pd.DataFrame((rng.random((6000, 60)) < 0.04).astype(int)).add_prefix("flag")
    assert finding(flags[:4000], flags[4000:]) is None
    assert finding(flags[:4000], pd.concat([flags[:50], flags[4050:]]))


def test_a_holdout_of_other_visits_is_found():
    table = visits(people(1000), 2)
    assert "repeated people" in finding(table[:1400], table[1400:])
