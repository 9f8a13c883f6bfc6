"""Runs that build on an earlier one: what is published was judged, and no changed setting is ignored."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import Project, toy_patients

from causal_phantom import load_release

ROLES = {"id": "person", "treatment": "drug", "control": "none", "outcome": "after", "baseline": "before"}
LOCAL = {
    "seed": 1,
    "table": {"path": "data/patients.csv", "roles": ROLES},
    "deidentify": {"opt_out": "data/opted_out.txt", "youngest": 21},
    "generator": {"name": "autoregressive", "steps": 100},
    "outcome": {"steps": 100},
    "audit": {"limits": {"significance": 0.00001}},
}
LEAKY_PIPELINE = """
from kedro.pipeline import Node, Pipeline


def real_rows(patients, truth):
    return patients, truth


def create_pipeline():
    outputs = ["synthetic_patients", "synthetic_truth"]
    return Pipeline([Node(real_rows, ["hybrid_patients", "hybrid_truth"], outputs)])
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reruns"), "table")
    toy_patients(3000).to_csv(project.folder / "data/patients.csv", index=False)
    (project.folder / "data/opted_out.txt").write_text("1001\n")
    project.configure(LOCAL)
    project.kedro("run", "--pipeline=synthesize", "--params=split.holdout_share=0.35")
    project.first = project.runs[0]
    return project


def rerun(project, *arguments, settings="", status=0):
    return project.kedro("run", *arguments, f"--params=run.base={project.first['id']}{settings}", status=status)


def test_the_audit_names_exactly_the_data_files_that_left(project):
    folder = Path(project.first["folder"])
    published = dict(load_release(folder).manifest.checksums)
    del published["report.html"], published["DATASHEET.md"]
    assert json.loads((folder / "private/audit.json").read_text())["checksums"] == published
    assert len(published) == 7


def test_a_candidate_changed_after_its_audit_is_not_published(project):
    path = next(project.folder.glob(f"data/07_reports/candidate_release/{project.first['id']}/*/patients.csv"))
    audited = path.read_bytes()
    path.write_bytes((project.folder / "data/patients.csv").read_bytes())
    try:
        output = rerun(project, "--pipeline=release", settings=",run.out=changed", status=3)
    finally:
        path.write_bytes(audited)
    assert "'patients.csv' is not the file that the gate judged" in output
    assert not (project.folder / "changed/release").exists()


def test_a_users_node_in_place_of_draw_synthetic_is_judged(project):
    registry = project.folder / "src/phantom_project/pipeline_registry.py"
    original = registry.read_text()
    (project.folder / "src/phantom_project/leaky.py").write_text(LEAKY_PIPELINE)
    replaced = 'project_pipelines() | {"leaky": __import__("phantom_project.leaky").leaky.create_pipeline()}'
    registry.write_text(original.replace("return project_pipelines()", f"return {replaced}"))
    try:
        assert "would mix runs" in rerun(project, "--pipelines=leaky,release", status=2)
        assert "Exact copies: fail" in rerun(project, "--pipelines=leaky,audit,release", status=3)
    finally:
        registry.write_text(original)
    assert not Path(project.runs[-1]["folder"], "release").exists()


def test_new_outcomes_get_a_new_audit_and_a_true_manifest(project):
    rerun(project, "--pipelines=outcomes,audit,release", settings=",scenario.effect_scale=3,run.out=second")
    first, second = load_release(project.first["folder"]), load_release(project.folder / "second")
    assert second.effects["ate"].tolist() == pytest.approx((3 * first.effects["ate"]).tolist())
    assert second.manifest.settings["scenario"]["effect_scale"] == 3
    assert second.manifest.settings["split"]["holdout_share"] == 0.35  # given once, on the first command line
    audit = json.loads((project.folder / "second/private/audit.json").read_text())
    assert audit["checksums"]["truth.parquet"] == second.manifest.checksums["truth.parquet"]
    assert (project.folder / "second/private/cohort.parquet").exists()


@pytest.mark.parametrize(
    ("nodes", "setting"),
    [
        ("--pipelines=audit,release", "deidentify.fewest_people=50"),
        ("--pipelines=deidentify,split", "deidentify.opt_out=other.txt"),
        ("--from-nodes=outcomes.draw_synthetic", "scenario.effect_scale=3"),
        ("--pipeline=evaluate", "audit.limits.membership_auc=0.51"),
    ],
)
def test_a_changed_setting_of_a_stage_that_is_not_run_stops_the_run(project, nodes, setting):
    output = rerun(project, nodes, settings=f",{setting}", status=2)
    assert f"The setting {setting.split('=')[0]} is not what run" in output


def test_so_does_a_setting_taken_out_of_the_files_or_a_longer_opt_out_list(project):
    try:
        project.configure({"deidentify": {"opt_out": "data/opted_out.txt"}})
        assert "deidentify.youngest" in rerun(project, "--pipeline=audit", status=2)
        project.configure(LOCAL)
        (project.folder / "data/opted_out.txt").write_text("1001\n1002\n")
        assert "deidentify.opt_out has changed" in rerun(project, "--pipeline=audit", status=2)
    finally:
        project.configure(LOCAL)
        (project.folder / "data/opted_out.txt").write_text("1001\n")


def test_an_interactive_session_loads_one_run(project):
    rerun(project, "--pipeline=split", settings=",split.holdout_share=0.5")
    code = """
print("holdout", len(catalog.load("holdout")), "cohort", len(catalog.load("cohort")))
print("generator", catalog.exists("generator"))
"""
    command = [Path(sys.executable).with_name("ipython"), "--ext", "kedro.ipython", "-c", code]
    output = subprocess.run(command, cwd=project.folder, capture_output=True, text=True).stdout
    latest = project.runs[-1]["id"]
    holdout = pd.read_parquet(project.folder / "data/04_split/holdout.parquet" / latest / "holdout.parquet")
    assert f"holdout {len(holdout)} cohort 2999" in output
    assert "generator False" in output  # the first run's was trained on people who are now in the holdout
