import json
import shutil

import numpy as np
import pandas as pd
import pytest
from support import EFFECTS, as_options, phantom

from causal_phantom import InputError, load_release
from causal_phantom.core.small_cells import public_count, public_split
from causal_phantom.core.spreadsheets import write_csv


@pytest.fixture(scope="module")
def release(toy_run):
    return load_release(toy_run / "release")


def test_the_folders_hold_what_the_format_promises(toy_run, release):
    tables = {"patients.parquet", "patients.csv", "truth.parquet", "truth.csv", "effects.csv"}
    assert {path.name for path in release.folder.iterdir()} == tables | {
        "report.html",
        "DATASHEET.md",
        "manifest.json",
        "scenarios",
        "process.json",
        "ingredients.parquet",
    }
    assert {path.name for path in (release.folder / "scenarios/confounded/2").iterdir()} == tables
    private = {path.name for path in (toy_run / "private").iterdir()}
    assert private >= {"report.html", "audit.json", "attrition.csv", "effects.csv", "cohort.parquet", "run.json"}
    assert list(release.patients) == [
        "patient_id",
        "age",
        "sex",
        "diabetic",
        "hba1c",
        "weight",
        "before",
        "drug",
        "after",
    ]
    assert release.adjustment_set == ["age", "sex", "diabetic", "hba1c", "weight", "before"]
    manifest = (release.folder / "manifest.json").read_text()
    assert "seed" not in manifest
    assert str(toy_run.parent) not in manifest


def test_the_truth_on_disk_is_exact_in_every_replicate(release):
    for replicate in (release, *release.replicates()):
        patients, truth = (
            pd.read_csv(replicate.folder / "patients.csv"),
            pd.read_parquet(replicate.folder / "truth.parquet"),
        )
        assert patients["after"].tolist() == [truth[f"y_{arm}"][row] for row, arm in enumerate(patients["drug"])]
        for arm, ate, att, n in pd.read_csv(replicate.folder / "effects.csv").itertuples(index=False):
            effects, treated = truth[f"mu_{arm}"] - truth["mu_none"], patients["drug"] == arm
            assert (ate, att, n) == pytest.approx((effects.mean(), effects[treated].mean(), treated.sum()), abs=1e-12)
            assert ate == pytest.approx(EFFECTS[arm], abs=0.7)


def test_replicates_are_new_patients_and_the_gate_saw_them_all(toy_run, release):
    assert len({tuple(replicate.patients["weight"]) for replicate in release.replicates()}) == 4
    assert (
        json.loads((toy_run / "private/audit.json").read_text())["rows"]["synthetic"] == len(release.patients) + 4 * 300
    )
    hidden = release.replicate("hidden_confounding", 1)
    assert (
        set(release.adjustment_set) - set(hidden.patients)
        == set(release.adjustment_set) - set(hidden.adjustment_set)
        == {"age", "diabetic"}
    )


def test_scoring_in_python(release):
    effects = release.effects
    found = release.score(
        effects.assign(estimate=effects["ate"] + 1, lower=effects["ate"] - 1, upper=effects["ate"] + 3)
    ).iloc[0]
    assert found[["bias", "rmse", "coverage", "width", "pearson"]].tolist() == pytest.approx([1, 1, 1, 4, 1])
    assert release.score(dict(zip(effects["arm"], effects["ate"], strict=True)))["rmse"].item() == pytest.approx(0)


def test_effects_for_single_patients_give_pehe(release):
    errors = np.resize([2, -2], 100)
    rows = [
        {"arm": arm, "patient_id": i + 1, "estimate": ate + errors[i]}
        for arm, ate in release.effects[["arm", "ate"]].to_numpy()
        for i in range(100)
    ]
    assert release.score(pd.DataFrame(rows)).iloc[0][["pehe", "bias"]].tolist() == pytest.approx([2, 0])


def test_scoring_a_file_from_r_over_replicates(release, tmp_path):
    effects = dict(release.effects[["arm", "ate"]].to_numpy())
    lines = [
        f'"{n}";"{arm.upper()}";{ate + n:.6f};"confounded";{n};"ATT"'.replace(".", ",")
        for n in (1, 2)
        for arm, ate in effects.items()
    ]
    (tmp_path / "mine.csv").write_text("\n".join(['"";"Arm";"Estimate";"scenario";"replicate";"estimand"', *lines]))
    result = phantom("score", release.folder, tmp_path / "mine.csv")
    assert result.exit_code == 0
    assert "1.500 ± 0.500" in result.output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm,estimate\nalpha,1\nbeta,1\ngamma,1", "unknown arm, 'gamma'"),
        ("arm,estimate\nalpha,1", "lack the arm 'beta'"),
        ("arm,estimate\nalpha,1\nalpha,2\nbeta,1", "Row 2"),
        ("arm,value\nalpha,1", "no column 'estimate'"),
        ("arm,estimate\nalpha,big\nbeta,1", "not a number"),
        ("arm,estimate,scenario\nalpha,1,easy", "no scenario 'easy'"),
        ("arm,estimate,scenario,replicate\nalpha,1,confounded,9", "replicates 1 to 2"),
    ],
)
def test_faulty_estimates_are_explained(release, tmp_path, text, message):
    (tmp_path / "mine.csv").write_text(text)
    result = phantom("score", release.folder, tmp_path / "mine.csv")
    assert result.exit_code == 2
    assert message in result.output


def test_a_changed_or_newer_release_is_refused(release, tmp_path):
    copy = shutil.copytree(release.folder, tmp_path / "release")
    (copy / "effects.csv").write_text("arm,ate\n")
    with pytest.raises(InputError, match=r"'effects\.csv' is missing or was changed"):
        load_release(copy)
    (copy / "manifest.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="format 2"):
        load_release(copy)


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    write_csv(pd.DataFrame({"=name": ["=1+1", "@x", "-2", None], "change": [-1.5, -2, 3, 4]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["'=name,change", "'=1+1,-1.5", "'@x,-2.0", "-2,3.0", ",4.0"]


def test_cohorts_of_the_same_rounded_size_show_the_same_split():
    assert {public_split(total - int(0.3 * total), int(0.3 * total)) for total in range(3991, 4010)} == {(2800, 1200)}


def test_public_counts_hide_small_numbers_and_their_differences():
    assert [public_count(count) for count in (0, 1, 10, 11)] == ["0", "fewer than 11", "fewer than 11", "about 10"]
    assert public_count(1003) == public_count(998)


def difference_in_means(patients, *, treatment, control, outcome, covariates):
    assert not any(name.startswith(("mu_", "y_", "propensity_")) for name in patients)
    means = (patients[outcome] - patients["before"]).groupby(patients[treatment]).mean()
    return means.drop(control) - means[control]


class Broken:
    def estimate(self, patients, **roles):
        raise RuntimeError


def test_evaluate_with_scenarios_and_ones_own_estimators(toy_run, tmp_path):
    copy = shutil.copytree(toy_run, tmp_path / "moved")
    settings = [
        "evaluation={estimators: [crude, regression, weighting], jobs: 1, replicates: 3, rows: 800, sweep: [0.2]}",
        "evaluation.scenarios=[randomised,confounded,binary]",
        f"evaluation.custom={{mine: '{__name__}:difference_in_means', broken: '{__name__}:Broken'}}",
    ]
    result = phantom("evaluate", copy, *as_options(*settings))
    assert result.exit_code == 0, result.output
    board = (
        pd.read_csv(copy / "private/leaderboard.csv").set_index(["scenario", "data", "share", "estimator"]).sort_index()
    )
    main = board.loc["release", "synthetic", 1]
    assert main["rmse"]["regression"] < 1 < 2 < main["rmse"]["crude"]
    assert main["rmse"]["mine"] == pytest.approx(main["rmse"]["crude"])
    assert main["status"]["broken"] == "failed"
    assert abs(board.loc["randomised", "hybrid", 1, "crude"]["bias"]) < 1
    assert board.loc["confounded", "hybrid", 1, "crude"]["bias"] > 2
    assert (copy / "private/leaderboard.html").read_text().count("<img") == 5
