"""Every example of docs/extending.md, in a new project."""

import json
import re

import pandas as pd
import pytest
import yaml
from omegaconf import OmegaConf
from support import ROOT, Project, parameters, phantom, toy_patients

from causal_phantom import InputError, load_generator, load_release, make_generator
from causal_phantom.projects.init import SOURCES

BRIEF = {
    "seed": 1,
    "table": {"roles": {"id": "person", "outcome": "after", "baseline": "before"}},
    "outcome": {"steps": 100},
    "audit": {"limits": {"significance": 0.00001}},
    "evaluation": {"estimators": ["crude"], "sweep": [], "replicates": 2, "jobs": 1},
    "compare": {"runs": 1, "estimators": [], "jobs": 1},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("extended"), "table")
    toy_patients(3000).to_csv(project.folder / "data/patients.csv", index=False)
    local = project.folder / "conf/local/parameters.yml"
    as_made = OmegaConf.load(local)
    project.kedro("pipeline", "create", "counts")
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL):
        (project.folder / name).write_text(text)
    OmegaConf.save(OmegaConf.merge(as_made, OmegaConf.load(local), BRIEF), local)
    project.kedro("run")
    return project


def test_a_generator_a_metric_and_an_estimator(project):
    run = project.runs[0]
    release, private = load_release(run["folder"]), project.folder / "data/runs" / run["id"] / "private"
    assert release.manifest.settings["generator"]["name"] == "phantom_project.copula:Copula"
    holdout = pd.read_parquet(project.folder / "data/04_split/holdout.parquet" / run["id"] / "holdout.parquet")
    gap = abs(release.patients["age"].mean() - holdout["age"].mean())
    assert json.loads((private / "audit.json").read_text())["own_metrics"] == {"age_gap": pytest.approx(gap)}
    assert "age_gap" in (private / "report.html").read_text()
    assert "age_gap" not in (release.folder / "report.html").read_text()
    assert set(pd.read_csv(private / "leaderboard.csv").query("status == 'ok'")["estimator"]) == {"crude", "medians"}
    with pytest.raises(InputError, match="trusted=True"):
        load_generator(next(project.folder.rglob("*Z-*/generator.safetensors")))


def test_a_pipeline_builds_on_an_earlier_run(project):
    first = project.runs[0]
    assert f"builds on run {first['id']}" in project.kedro("run", "--pipeline=counts", "--params=counts.column=drug")
    counts = [pd.read_csv(path) for path in sorted(project.folder.glob("data/counts.csv/*/counts.csv"))]
    assert [table.columns[0] for table in counts] == ["sex", "drug"]
    assert counts[1]["count"].sum() == len(load_release(first["folder"]).patients)


def test_they_take_part_in_a_comparison_that_new_weights_need_not_repeat(project):
    project.kedro("run", "--pipeline=compare")
    table = pd.read_csv(project.private / "comparison.csv").set_index("generator")
    assert table["rank_correlation"].to_dict() == {"independent": 2, "copula": 1}
    assert table["score_geriatrics"].tolist() == pytest.approx(
        (2 * table["rank_age_gap"] + table["rank_correlation"]) / 3
    )
    assert "For mine: copula" in project.kedro("run", "--pipeline=ranking", "--params=use_cases.mine.correlation=1")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("absent:Thing", "No module named 'absent'"),
        ("os:getcwd", "subclass"),
        ("causal_phantom:Generator", "must define"),
    ],
)
def test_a_class_that_is_no_generator(target, message):
    with pytest.raises(InputError, match=message):
        make_generator(target)


@pytest.mark.parametrize("source", SOURCES)
def test_every_new_project_has_valid_settings_and_none_is_overwritten(tmp_path, source):
    Project(tmp_path, source)
    given = parameters(**yaml.safe_load((tmp_path / "conf/local/parameters.yml").read_text()))
    assert given.source == source.replace("demo", "simulator")
    assert given.mappings.named(given.events.mapping)
    assert "not an empty folder" in phantom("init", tmp_path).output
