"""first_layout.tar.xz holds a project and a result folder as version 88ec86d left them. Never make it anew."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from omegaconf import OmegaConf
from support import Project, phantom

from causal_phantom import load_release
from causal_phantom.kedro_ext.config_loader import LayeredConfigLoader
from causal_phantom.settings import CONFIG_LOADER_ARGS

BRIEF = "evaluation={estimators: [regression], sweep: [], jobs: 1, scenarios: [confounded], replicates: 1}"


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("first_layout.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def old(stored):
    project = Project(stored / "unused")
    project.folder = stored / "project"
    return project


def configuration(project, kind):
    return LayeredConfigLoader(project.folder / "conf", **CONFIG_LOADER_ARGS)[kind]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_old_result_folder_is_evaluated_as_it_is(stored):
    result = phantom("evaluate", stored / "results", "--set", BRIEF)
    assert result.exit_code == 0, result.output
    estimates = pd.read_csv(stored / "results/private/estimates.csv")
    main = estimates.query("data == 'synthetic' and scenario == 'release'")
    assert main["truth"].tolist() == pytest.approx(load_release(stored / "results").effects["ate"].tolist())
    assert (estimates["estimate"] - estimates["truth"]).abs().max() < 1


def test_an_old_project_says_how_to_upgrade(old):
    output = old.kedro("run", status=2)
    assert "phantom upgrade ." in output
    assert "Traceback" not in output


def test_an_unedited_project_keeps_no_copy_and_builds_on_its_runs(old):
    data = files_in(old.folder / "data")
    result = phantom("upgrade", old.folder)
    assert (result.exit_code, "by hand" in result.output) == (0, False)
    assert [yaml.safe_load(path.read_text()) for path in (old.folder / "conf/base").iterdir()] == [None, None]
    assert files_in(old.folder / "data") == data
    assert "up to date" in phantom("upgrade", old.folder).output

    first = old.runs[0]["id"]
    old.configure(yaml.safe_load(BRIEF.replace("=", ": ", 1)))
    assert f"builds on run {first}" in old.kedro("run", "--pipeline=evaluate")
    assert (old.folder / "data/runs" / first / "private/leaderboard.csv").exists()
    # The old audit is bound to no files, so it cannot publish any.
    assert "Run the stage audit too" in old.kedro("run", "--pipeline=release", "--params=run.out=again", status=2)


def test_the_users_edits_survive(old):
    base = old.folder / "conf/base"
    edit(base / "parameters.yml", "fewest_people: 11", "fewest_people: 20")
    edit(base / "parameters.yml", "  youngest: 18\n", "")
    (base / "parameters_mine.yml").write_text("deidentify: {youngest: 21}")
    edit(base / "parameters_scenarios.yml", "  paper: {}\n", "  mine: {noise: 2}\n")
    edit(base / "catalog.yml", "data/04_split/train.parquet", "data/elsewhere/train.parquet")
    own = "mine:\n  <<: *models\n  type: causal_phantom.pipelines.datasets.FolderDataset\n  filepath: data/mine\n"
    (base / "catalog.yml").write_text((base / "catalog.yml").read_text() + own)
    (old.folder / "src/phantom_project/mine.py").write_text("from causal_phantom.features import FeatureSpace\n")
    before = OmegaConf.merge(
        *map(OmegaConf.load, [*base.glob("parameters*"), old.folder / "conf/local/parameters.yml"])
    )

    output = phantom("upgrade", old.folder).output
    after = configuration(old, "parameters")
    assert (after["deidentify"]["fewest_people"], after["deidentify"]["youngest"]) == (20, 21)
    assert {name: after["scenarios"][name] for name in before["scenarios"]} == before["scenarios"]
    assert "paper" not in after["scenarios"]
    catalog = configuration(old, "catalog")
    assert catalog["train"]["filepath"] == "data/elsewhere/train.parquet"
    assert catalog["train"]["versioned"]
    assert catalog["mine"]["type"] == "causal_phantom.kedro_ext.datasets.FolderDataset"
    assert "mine.py uses causal_phantom.features" in output
    assert "fewest_people: 20" in (old.folder / "before_upgrade/conf/base/parameters.yml").read_text()


def test_an_interrupted_upgrade_can_be_repeated(old):
    base = old.folder / "conf/base"
    edit(base / "parameters_scenarios.yml", "confounding: 2.5", "confounding: 3.5")
    phantom("upgrade", old.folder)
    finished = files_in(base)
    shutil.copyfile(old.folder / "before_upgrade/conf/base/catalog.yml", base / "catalog.yml")  # it is written last
    phantom("upgrade", old.folder)
    assert files_in(base) == finished
    assert configuration(old, "parameters")["scenarios"]["poor_overlap"]["confounding"] == 3.5


def test_an_unreadable_file_changes_nothing(old):
    edit(old.folder / "conf/base/parameters.yml", "seed: null", "seed: [")
    before = files_in(old.folder)
    result = phantom("upgrade", old.folder)
    assert (result.exit_code, "nothing was changed" in result.output) == (2, True)
    assert files_in(old.folder) == before
