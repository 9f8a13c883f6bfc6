"""The project as a data engineer uses it: `kedro run` in what `phantom init` made."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
import yaml
from omegaconf import OmegaConf
from support import ROOT, Project

from causal_phantom import load_release
from causal_phantom.kedro_ext.parameters import Parameters
from causal_phantom.pipeline_registry import register_pipelines

LOCAL = {
    "seed": 1,
    "simulator": {"patients": 7000},
    "generator": {"steps": 100, "sparsity": 2, "blur": 10},
    "outcome": {"steps": 100},
    "audit": {"limits": {"significance": 0.00001}},
    "evaluation": {"estimators": ["regression"], "sweep": [], "replicates": 2, "jobs": 1},
}
UNVERSIONED = {"logins", "checkpoints", "published_release"}
CATALOG = {
    name: entry
    for name, entry in yaml.safe_load((ROOT / "conf/base/catalog.yml").read_text()).items()
    if name[0] != "_"
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    project.configure(LOCAL)
    project.log = project.kedro("run", "--pipeline=synthesize")
    return project


def test_the_simulator_becomes_a_release_that_says_it_is_simulated(project):
    release = load_release(project.runs[0]["folder"])
    assert len(release.effects) == 10
    assert (release.patients["refills"][release.patients["drug"] == "none"] == 0).all()
    for name in ("report.html", "DATASHEET.md", "manifest.json", "patients.parquet"):
        assert b"source is simulated" in (release.folder / name).read_bytes()


def test_the_log_is_short_and_ends_with_the_verdict_and_where_to_look(project):
    lines = project.log.splitlines()
    assert len(lines) < 50
    assert "warn" not in project.log.lower()
    assert [line.split(":")[0] for line in lines[-4:]] == ["Verdict", "Usefulness", "Release", "Report"]


def test_two_runs_at_once_never_mix(project):
    def cohort_of(patients):
        log = project.kedro(
            "run", "--pipelines=source,cohort,deidentify,split", f"--params=simulator.patients={patients}"
        )
        run_id = log.split()[1].rstrip(".")
        return [
            len(pd.read_parquet(project.folder / CATALOG[name]["filepath"] / run_id / f"{name}.parquet"))
            for name in ("cohort", "train")
        ]

    with ThreadPoolExecutor(2) as pool:
        small, large = pool.map(cohort_of, (3000, 6000))
    assert small[1] < small[0] < large[1] < large[0]


def test_every_dataset_has_the_runs_one_version(project):
    first = project.runs[0]
    assert first["versions"] == dict.fromkeys(
        register_pipelines()["synthesize"].all_outputs() - UNVERSIONED, first["id"]
    )
    assert all((project.folder / CATALOG[name]["filepath"] / first["id"]).is_dir() for name in first["versions"])


def test_overriding_one_key_keeps_its_siblings(project):
    assert project.runs[0]["settings"]["generator"] == {"name": "adsgan", "rules": [], **LOCAL["generator"]}


def test_a_downstream_pipeline_builds_on_one_run_and_never_mixes(project):
    first = project.runs[0]
    assert f"builds on run {first['id']}" in project.kedro(
        "run", "--pipelines=outcomes", "--params", "scenario.effect_scale=3"
    )
    second = project.runs[-1]
    assert "audit" not in second["versions"]  # the first run's audit is not about these outcomes
    assert "would mix runs" in project.kedro("run", "--pipelines=generate,release", status=2)
    truths = []
    for base in (first, second):
        project.kedro("run", "--pipeline=evaluate", "--params", f"run.base={base['id']}")
        estimates = pd.read_csv(Path(project.runs[-1]["folder"], "private/estimates.csv"))
        truths.append(estimates["truth"][estimates["scenario"] == "release"])  # the suite sets its own effects
    assert truths[1].tolist() == pytest.approx((3 * truths[0]).tolist())
    assert Path(first["folder"], "private/leaderboard.csv").exists()


def test_a_failure_is_a_short_message_and_resumes_only_unchanged(project):
    output = project.kedro("run", "--pipelines=source,cohort", "--params", "cohort.history_days=9000", status=2)
    assert "The cohort is empty" in output
    assert "Traceback" not in output
    resume = f"run.resume={project.runs[-1]['id']}"
    assert "have changed" in project.kedro(
        "run", "--pipelines=source,cohort", "--only-missing-outputs", "--params", resume, status=2
    )


def test_event_tables_are_deidentified_and_stay_private(project):
    project.kedro("run", "--pipeline=deidentify_events")
    folder = Path(project.runs[-1]["folder"])
    patients, labs = (pd.read_parquet(folder / f"private/events/{name}.parquet") for name in ("patients", "labs"))
    assert not (folder / "release").exists()
    assert labs["patient_id"].isin(patients["patient_id"]).all()
    assert list(labs) == ["patient_id", "date_minutes", "date_weekend", "value", "code"]
    assert patients["zip"].str.len().max() == 3
    assert patients["age"].between(18, 90).all()


@pytest.mark.thorough
def test_nhanes_as_a_table_with_the_papers_criteria(project, real_data):
    example = (ROOT / "docs/your-data.md").read_text().split("```yaml")[1].split("```")[0]
    settings = yaml.safe_load(example) | {key: LOCAL[key] for key in ("seed", "generator", "outcome", "audit")}
    settings["table"]["path"] = str(real_data / "nhanes_htn.parquet")
    (project.folder / "conf/nhanes").mkdir()
    (project.folder / "conf/nhanes/parameters.yml").write_text(yaml.safe_dump(settings))
    project.kedro("run", "--pipeline=synthesize", "--env=nhanes")
    folder = Path(project.runs[-1]["folder"])
    remaining = pd.read_csv(folder / "private/attrition.csv").set_index("step")["remaining"]
    assert remaining["Control, or one of the 10 commonest arms"] == 10_802  # as the data's own notes count it
    patients = load_release(folder).patients
    assert patients["drug"].nunique() == 11
    assert patients["age"].between(18, 85).all()


def test_viz_shows_layers_and_no_rows(project):
    project.kedro("viz", "build", "--include-previews")
    graph = json.loads((project.folder / "build/api/main").read_text())
    assert graph["layers"][:3] == ["source", "cohort", "de-identified"]
    stages = {child["id"] for child in graph["modular_pipelines"]["__root__"]["children"] if child["type"] != "data"}
    assert stages >= {"source", "cohort", "outcomes", "audit", "release", "evaluate"}
    details = [json.loads(path.read_text()) for path in (project.folder / "build/api/nodes").iterdir()]
    assert len(details) > len(CATALOG) / 2
    assert not any(detail.get("preview") for detail in details)


def test_the_catalog_and_the_pipelines_agree():
    assert set(CATALOG) == {
        name
        for pipeline in register_pipelines().values()
        for name in pipeline.datasets()
        if not name.startswith("param")
    }
    assert {name for name, entry in CATALOG.items() if not entry.get("versioned")} == UNVERSIONED
    assert all(entry["metadata"]["kedro-viz"]["preview"] is False for entry in CATALOG.values())


def test_every_parameter_is_used_and_conf_shows_the_codes_defaults():
    written = OmegaConf.to_container(OmegaConf.merge(*map(OmegaConf.load, ROOT.glob("conf/base/parameters*.yml"))))
    read = {
        name.removeprefix("params:").split(".")[0]
        for pipeline in register_pipelines().values()
        for name in pipeline.inputs()
        if ":" in name
    }
    assert set(written) == set(Parameters.model_fields) == read | {"run"}
    required = {key: written[key] for key in ("mappings", "codes", "scenarios", "use_cases")} | {
        "generator": {"rules": []}
    }
    assert Parameters.parse(written) == Parameters.parse(required)
