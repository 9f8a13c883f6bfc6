"""Tables with many flags, from the file to the true outcomes."""

import numpy as np
import pandas as pd
import pytest
from support.wide import EFFECT, wide_patients

from causal_phantom.cohort.baseline import baseline_table
from causal_phantom.cohort.from_table import cohort_from_table
from causal_phantom.columns.planning import plan_or_describe
from causal_phantom.columns.repeats import find_repeated_people
from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core import limits
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.core.study import Study
from causal_phantom.deidentify.doubts import plan_with_doubts
from causal_phantom.deidentify.patients import deidentify_patients
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.registry import run_estimator
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.model import OutcomeModel, fit_outcome_model
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.sources.files import read_table
from causal_phantom.sources.settings import TableSettings
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.flag_screen import linked_flags
from causal_phantom.stats.flags import flag_matrix, many_flags

ROLES = Roles(treatment="drug", control="usual", outcome="outcome")
STUDY = Study(roles=ROLES, origin="made up", arms=["usual", "new"])
FLAGS = [f"dx_{number:05}" for number in range(160)]


@pytest.fixture(scope="module")
def people():
    return wide_patients(1000, len(FLAGS), rarest=0.03)


def planned(table):
    cohort, study = cohort_from_table(table, TableSettings(roles=ROLES))
    return cohort, study, plan_with_doubts(cohort, study, ColumnSettings(), DeidentifySettings())


def test_flags_have_no_gaps_and_no_other_numbers(people):
    assert many_flags(people.assign(gappy=[np.nan, *[1] * 999], two=2, minus=-1, half=0.5)) == FLAGS
    assert many_flags(people.drop(columns=FLAGS[150:])) == []
    np.testing.assert_array_equal(flag_matrix(people, FLAGS).toarray(), people[FLAGS])
    with pytest.raises(InputError, match="'age' is a flag"):
        flag_matrix(people, ["age"])


@pytest.mark.parametrize("stored_as", ["int64", "float64", "bool"])
@pytest.mark.parametrize("file", ["wide.csv", "wide.parquet"])
def test_flags_are_read_as_bytes_and_the_rest_as_ever(people, tmp_path, file, stored_as):
    rest = {"dx_00007": [*[0] * 999, 2], "dx_00009": [*[1.0] * 999, np.nan], "last": "a, b"}
    table = people.astype(dict.fromkeys(FLAGS, stored_as)).copy().assign(**rest)
    (table.to_csv if file.endswith("csv") else table.to_parquet)(tmp_path / file, index=False)
    expected = people.astype(dict.fromkeys(FLAGS, "bool" if stored_as == "bool" else "int8")).copy().assign(**rest)
    pd.testing.assert_frame_equal(read_table(tmp_path / file).reset_index(drop=True), expected)


@pytest.mark.parametrize("file", ["few.csv", "few.parquet"])
def test_a_few_flags_among_many_columns_keep_their_type(people, tmp_path, file):
    table = people[:30].astype(dict.fromkeys(FLAGS, "int64")).drop(columns=FLAGS[150:])
    (table.to_csv if file.endswith("csv") else table.to_parquet)(tmp_path / file, index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / file).reset_index(drop=True), table)


def test_an_untidy_wide_file_is_read_as_the_clean_one(people, tmp_path):
    header, *rows = people.to_csv(index=False, sep=";").splitlines()
    lines = ["Claims", header, *rows[:500], ";" * header.count(";"), header, *rows[500:]]
    (tmp_path / "untidy.csv").write_bytes("\r\n".join(lines).replace(";1;", "; 1 ;").encode())
    pd.testing.assert_frame_equal(read_table(tmp_path / "untidy.csv").reset_index(drop=True), people)


@pytest.mark.parametrize("file", ["large.csv", "large.parquet"])
@pytest.mark.parametrize(
    ("limit", "message"),
    [("MOST_CELLS", "is 5 cells"), ("MOST_COLUMNS", "166 columns;"), ("MOST_OTHER_COLUMNS", "6 columns that are not")],
)
def test_a_table_past_a_limit_is_refused(people, tmp_path, monkeypatch, file, limit, message):
    (people[:20].to_csv if file.endswith("csv") else people[:20].to_parquet)(tmp_path / file, index=False)
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / file)


def test_a_wide_csv_file_keeps_its_values_and_runs_no_formula(people, tmp_path):
    table = people.assign(note='=1+"a",\nb', share=[np.nan, *np.random.default_rng(0).random(999)], yes=True)
    write_csv(table.rename(columns={"age": "@age"}), tmp_path / "wide.csv")
    expected = table.rename(columns={"age": "'@age"}).assign(note="'" + table["note"])
    written = pd.read_csv(tmp_path / "wide.csv")
    pd.testing.assert_frame_equal(written, expected, check_dtype=False, rtol=1e-12)


def test_the_baseline_of_many_flags_is_that_of_a_few(people):
    wide = baseline_table(people, ROLES)
    narrow = baseline_table(people.drop(columns=FLAGS[10:]), ROLES)
    pd.testing.assert_frame_equal(wide[: len(narrow)], narrow, check_dtype=False)
    assert len(wide) == len(narrow) + 2 * 150


def test_a_flag_that_gives_away_the_arm_or_makes_the_outcome_is_a_doubt(people):
    assert not planned(people)[2].doubts
    (doubt,) = planned(people.assign(dx_00100=people["drug"] == "new"))[2].doubts
    assert "'dx_00100' all but gives away who was treated" in doubt.question
    (doubt,) = planned(people.assign(outcome=people["age"] + 30 * people["dx_00003"]))[2].doubts
    assert "computed from 'age' and 'dx_00003'" in doubt.question or "'dx_00003' and 'age'" in doubt.question


def test_repeated_people_are_found_among_many_flags(people):
    visits = pd.concat([people, people[:400].assign(outcome=people["outcome"][400:800].to_numpy())], ignore_index=True)
    assert find_repeated_people(visits, plan_or_describe(visits, None))
    assert not find_repeated_people(people, plan_or_describe(people, None))


def test_rare_flags_are_dropped_and_no_flag_gives_an_old_age_back(people):
    ages, first = np.r_[np.arange(90, 100).repeat(6), people["age"][60:]], np.arange(1000)
    changed = {"dx_00100": first < 10, "dx_00101": first < 11, "dx_00102": ages >= 95, "dx_00103": first >= 10}
    table = people.assign(age=ages, **{name: held.astype("int8") for name, held in changed.items()})
    result, _ = deidentify_patients(*planned(table), DeidentifySettings(), np.random.default_rng(0))
    assert "dx_00100" not in result
    assert not result["dx_00102"].any()
    assert result["dx_00103"].isna().sum() == 10
    untouched = [name for name in FLAGS if name not in ("dx_00100", "dx_00102", "dx_00103")]
    pd.testing.assert_frame_equal(result[untouched], table[untouched])


def test_every_shared_level_is_a_feature_but_stored_spaces_keep_their_cut():
    frame = pd.DataFrame({"clinic": [f"c{number:03}" for number in [*range(130)] * 11 + [130] * 10]})
    space = FeatureSpace.fit(frame)
    np.testing.assert_array_equal(space.standard(frame), pd.get_dummies(frame).iloc[:, :130])
    stored = FeatureSpace.model_validate_json(space.model_dump_json(exclude={"shared_levels"}))
    np.testing.assert_array_equal(stored.standard(frame), pd.get_dummies(frame).iloc[:, :100])


def test_a_few_extreme_people_cannot_link_a_flag():
    rng, first = np.random.default_rng(0), np.arange(2000)
    outcome = (first < 4) | ((first >= 100) & (first < 140))
    flags = pd.DataFrame({"few": first < 12, "many": (first >= 100) & (first < 160), "noise": rng.random(2000) < 0.1})
    assert linked_flags(flag_matrix(flags, list(flags)), np.zeros((2000, 0)), first % 2, outcome).tolist() == [1]


@pytest.fixture(scope="module")
def confounded():
    """Rare flags confound, half of them in each direction, so that the count of flags cannot stand in for them."""
    table, rng = wide_patients(6000, 300, rarest=0.02), np.random.default_rng(1)
    signs = pd.Series(np.resize([1, -1], 12), [f"dx_{number:05}" for number in range(200, 212)])
    burden = (table[signs.index] @ signs).to_numpy()
    treated = rng.logistic(size=6000) < 2 * burden
    outcome = 4 * burden + EFFECT * treated + rng.normal(0, 2, 6000)
    assert outcome[treated].mean() - outcome[~treated].mean() > EFFECT + 1.2
    return table.assign(drug=np.where(treated, "new", "usual"), outcome=outcome), signs


def test_the_networks_remove_confounding_by_rare_flags_and_weigh_few_others(confounded):
    table, signs = confounded
    fitted = fit_outcome_model(table, STUDY, NetworkSettings(), np.random.default_rng(0))
    model = OutcomeModel.model_validate_json(fitted.model_dump_json())
    assert model.effects[1] == pytest.approx(EFFECT, abs=0.2)
    assert len(signs) <= len(model.flags.linked) <= len(signs) + 3
    errors = model.parts(table).untreated[:, 0] - 4 * (table[signs.index] @ signs)
    assert abs(errors.mean()) < 0.15
    assert errors.std() < 0.4
    confounders = DataGeneratingProcess(STUDY, model, model.propensity, table).recipe.confounders
    assert set(confounders[:12]) == set(signs.index)
    assert sorted(confounders) == sorted(ROLES.covariates(table.columns))


def test_estimators_adjust_for_the_flags_that_matter(confounded):
    problem = Problem(confounded[0], ROLES, STUDY.arms)
    assert problem.features.shape[1] < 30
    (effect,), _ = run_estimator("g_computation", problem, None)
    assert effect.estimate == pytest.approx(EFFECT, abs=0.2)
