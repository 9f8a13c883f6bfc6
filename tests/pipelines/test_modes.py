"""Who else on the machine can read what a run leaves."""

import os
import stat

import pytest
from support import Project, toy_patients

from causal_phantom.generators.registry import make_generator


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(folder):
    """The files that somebody else can reach and read."""
    if not mode(folder) & 0o077:
        return []
    return [file for path in folder.iterdir() for file in open_to_others(path)] if folder.is_dir() else [folder]


@pytest.fixture
def generous_umask():
    usual = os.umask(0o002)
    yield
    os.umask(usual)


def test_others_can_read_only_the_release_and_the_users_own_files(tmp_path, generous_umask):
    project, elsewhere = Project(tmp_path / "project", "table"), tmp_path / "elsewhere"
    data = project.folder / "data"
    toy_patients(3000).to_csv(data / "toy.csv", index=False)
    roles = {"treatment": "drug", "control": "none", "outcome": "after", "baseline": "before", "id": "person"}
    project.configure(
        {
            "seed": 1,
            "table": {"path": "data/toy.csv", "roles": roles},
            "generator": {"name": "autoregressive", "steps": 50},
            "outcome": {"steps": 50},
            "audit": {"limits": {"significance": 0.00001}},
            "release": {"scenarios": ["confounded"], "replicates": 1},
        }
    )
    elsewhere.mkdir()
    (project.folder / "conf/local/catalog.yml").write_text(f"train: {{filepath: '{elsewhere}/train.parquet'}}")
    project.kedro("run", "--pipeline=synthesize")
    release = project.private.with_name("release")
    public = {path for path in release.rglob("*") if path.is_file()} | {data / "toy.csv"}
    assert {*open_to_others(data), *open_to_others(elsewhere)} == public
    assert {mode(path) for path in release.rglob("*")} == {0o775, 0o664}

    for path in [*data.rglob("*"), *elsewhere.rglob("*")]:  # as an earlier version left them
        path.chmod(0o775 if path.is_dir() else 0o664)
    project.kedro("run", "--pipeline=cohort")
    assert {*open_to_others(data), *open_to_others(elsewhere)} == public
    assert mode(data) == mode(elsewhere) == 0o775


def test_a_saved_generator_is_private_even_over_an_open_file(tmp_path, generous_umask):
    (tmp_path / "model").touch()
    make_generator("smote", 0).fit(toy_patients(200)).save(tmp_path / "model")
    assert mode(tmp_path / "model") == 0o600
