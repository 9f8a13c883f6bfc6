"""The release alone as a benchmark."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import phantom, run_synthesize
from support.outcomes import made_up

from causal_phantom import InputError, load_release
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.release.export import write_simulated
from causal_phantom.release.process import copy_process, write_process
from causal_phantom.release.stata import write_stata

SURVIVAL = ["--treatment", "drug", "--control", "none", "--outcome", "y", "--event", "event", "--horizon", "365"]


@pytest.fixture(scope="module")
def release(toy_run):
    return load_release(toy_run)


@pytest.fixture(scope="module")
def follow_up(tmp_path_factory):
    path = tmp_path_factory.mktemp("follow_up") / "table.csv"
    table = made_up("survival", 2500).drop(columns="by_horizon")
    table.assign(event=(table["event"] == 1).astype(int)).to_csv(path, index=False)
    return path


def test_a_replicate_keeps_the_patients_and_their_truth_and_redraws_the_rest(release):
    replicate, covariates = release.simulate("paper", seed=1), ["patient_id", *release.adjustment_set]
    pd.testing.assert_frame_equal(replicate.patients[covariates], release.patients[covariates])
    stored = pd.read_csv(release.folder / "truth.csv").filter(like="mu_")
    pd.testing.assert_frame_equal(replicate.truth.filter(like="mu_"), stored)
    assert (replicate.patients["drug"] != release.patients["drug"]).mean() > 0.3
    own = [replicate.truth[f"y_{arm}"][row] for row, arm in enumerate(replicate.patients["drug"])]
    assert replicate.patients["after"].tolist() == own


def test_a_seed_and_a_number_fix_the_draw_however_the_scenario_is_given(release):
    def outcomes(*arguments):
        return tuple(release.simulate(*arguments).patients["after"])

    assert outcomes("confounded") == outcomes({}, 1) == outcomes(Scenario(), 1, 1)
    assert len({outcomes("confounded", *key) for key in ((1, 1), (1, 2), (2, 1))}) == 3


def test_a_replicate_is_scored_on_its_own_truth_whatever_its_user_changes(release):
    replicate = release.simulate({"effects": {"alpha": 1, "beta": 2}, "hidden": ["age"]})
    replicate.truth["mu_alpha"] = 0.0
    assert replicate.score({"alpha": 2, "beta": 3})["bias"].item() == pytest.approx(1)
    assert set(release.adjustment_set) - set(replicate.adjustment_set) == {"age"}


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("informative_censoring", "Unknown scenario"),
        ({"censoring": 2}, "only for a time to an event"),
        ({"confunding": 2}, "Unknown setting"),
        (3, "name from release.suite"),
    ],
)
def test_a_faulty_scenario_is_explained(release, scenario, message):
    with pytest.raises(InputError, match=message):
        release.simulate(scenario)


def test_simulating_needs_no_torch(release):
    code = "import sys, causal_phantom as cp; cp.load_release(sys.argv[1]).simulate('nonlinear').effects; "
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules", release.folder], check=True)


def test_the_new_files_were_audited_and_attacked(toy_run):
    audit = json.loads((toy_run / "private/audit.json").read_text())
    assert {"truth.csv", "ingredients.parquet", "process.json"} <= set(audit["checksums"])
    assert "ingredients" in [attack["name"] for attack in audit["privacy"]["truth_file"]]


def test_the_process_names_no_column_that_is_not_released(release, tmp_path):
    assert "person" not in (release.folder / "process.json").read_text()
    suite = {
        "hides": Scenario(hidden=["secret"]),
        "reads": Scenario(modifiers=[{"when": "secret = 1", "add": 1}]),
        "fine": Scenario(modifiers=[{"when": "age > 60", "add": 1}]),
    }
    write_process(release.simulation, Scenario(), suite, tmp_path)
    assert list(json.loads((tmp_path / "process.json").read_text())["suite"]) == ["fine"]


def test_the_process_goes_only_with_the_patients_that_it_was_computed_for(release, tmp_path):
    write_process(release.simulation, Scenario(), {}, tmp_path)
    (folder := tmp_path / "candidate").mkdir()
    for patients, copied in ((release.patients[::-1], 0), (release.patients[:-1], 0), (release.patients, 2)):
        copy_process(tmp_path, patients, folder)
        assert len(list(folder.iterdir())) == copied


def test_an_earlier_release_says_why_it_cannot_simulate():
    with pytest.raises(InputError, match="an earlier version"):
        load_release(Path(__file__).parent / "format_1").simulate("confounded")


def test_a_survival_release_that_hides_a_confounder(follow_up, tmp_path):
    result = run_synthesize(follow_up, tmp_path / "out", "scenario.hidden=[severity]", roles=SURVIVAL)
    assert result.exit_code == 0, result.output
    release = load_release(tmp_path / "out")
    assert (release.manifest.family, release.manifest.event, release.manifest.horizon) == ("survival", "event", 365)
    assert not {"process.json", "ingredients.parquet"} & {path.name for path in release.folder.iterdir()}
    with pytest.raises(InputError, match="withholds covariates"):
        release.simulate("confounded")
    datasheet = (release.folder / "DATASHEET.md").read_text()
    for phrase in (
        "withholds covariates",
        "**survival**",
        "horizon is 365",
        *release.effects.columns.drop(["arm", "n"]),
    ):
        assert phrase in datasheet


def test_a_scenario_that_does_not_suit_is_refused_before_training(follow_up, tmp_path):
    result = run_synthesize(follow_up, tmp_path / "out", "release.scenarios=[binary]", roles=SURVIVAL)
    assert (result.exit_code, "release.scenarios names 'binary'" in result.output) == (2, True)
    assert not list(tmp_path.rglob("*.safetensors"))


@pytest.mark.parametrize(("format", "read"), [("csv", pd.read_csv), ("dta", pd.read_stata)])
def test_written_replicates_are_scored_by_the_command(release, tmp_path, format, read):
    folder, rows = tmp_path / "made", []
    write_simulated(release, "heterogeneous", 2, folder, format, 7)
    for number in (1, 2):
        patients, truth = (
            read(folder / f"scenarios/heterogeneous/{number}/{name}.{format}") for name in ("patients", "truth")
        )
        assert patients["after"].tolist() == release.simulate("heterogeneous", 7, number).patients["after"].tolist()
        for arm in ("alpha", "beta"):
            att = (truth[f"mu_{arm}"] - truth["mu_none"])[patients["drug"] == arm].mean()
            rows.append({"arm": arm, "estimate": att + number, "estimand": "att", "replicate": number})
    pd.DataFrame(rows).to_csv(tmp_path / "mine.csv", index=False)
    assert "1.500 ± 0.500" in phantom("score", folder, tmp_path / "mine.csv").output
    for taken in (folder, release.folder / "more"):
        with pytest.raises(InputError, match="Choose another folder"):
            write_simulated(release, "confounded", 1, taken, format, 7)


def test_stata_gets_valid_names_and_every_kind_of_column(tmp_path):
    table = pd.DataFrame(
        {
            "mu_No RHC": [0.1, np.nan],
            "mu_No_RHC": pd.array([1, None], "Int64"),
            "in": pd.array([True, None], "boolean"),
            "2nd": pd.array(["é", None], "str"),
            "x" * 40: pd.Categorical(["a", None]),
            "x" * 41: [2**60 + 1, 1],
            "年齢": pd.to_datetime(["2020-01-02", None]),
        }
    )
    write_stata({"patients": table}, tmp_path)
    found = pd.read_stata(tmp_path / "patients.dta")
    assert list(found) == ["mu_No_RHC_2", "mu_No_RHC", "v_in", "v_2nd", "x" * 32, "x" * 30 + "_2", "v_"]
    assert found.iloc[0].tolist() == [0.1, 1, 1, "é", "a", str(2**60 + 1), pd.Timestamp("2020-01-02")]
    back = pd.read_csv(tmp_path / "names.csv").set_index("stata_name")["column"].to_dict()
    assert list(found.rename(columns=back)) == list(table)
