import errno
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from support import QUICK, ROLES, as_options, phantom, run_synthesize, toy_patients

from causal_phantom import load_release
from causal_phantom.pipeline_registry import register_pipelines
from causal_phantom.pipelines.audit import nodes as auditing
from causal_phantom.pipelines.generate import nodes as generating


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "toy.csv"
    toy_patients(2500).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def first(table, tmp_path_factory):
    out = tmp_path_factory.mktemp("first")
    assert run_synthesize(table, out).exit_code == 0
    return out


def checksums(out):
    return {
        name: digest
        for name, digest in load_release(out).manifest.checksums.items()
        if name.endswith((".csv", ".parquet"))
    }


def test_a_full_disk_is_explained_and_the_run_resumes_to_the_same_tables(table, first, tmp_path, monkeypatch):
    def out_of_disk(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    for writing in ("generators.base.Generator.save", "release.publishing.check_against_audit"):
        with monkeypatch.context() as patch:
            patch.setattr(f"causal_phantom.{writing}", out_of_disk)
            result = run_synthesize(table, tmp_path)
        assert (result.exit_code, "no space left on device. Nothing is lost" in result.output) == (2, True)
    assert not (tmp_path / "release").exists()
    monkeypatch.setattr(generating, "rules_that_hold", None)  # neither may be needed again
    monkeypatch.setattr(auditing, "audit_candidate", None)
    assert run_synthesize(table, tmp_path).exit_code == 0
    assert checksums(tmp_path) == checksums(first)


@pytest.mark.thorough
def test_a_run_killed_at_every_node_in_turn_ends_with_the_same_tables(table, first, tmp_path):
    arguments = ["synthesize", table, *ROLES, "--out", tmp_path, "--seed", "1", *as_options(*QUICK)]
    killer = [sys.executable, Path(__file__).with_name("killer.py"), tmp_path]
    done = subprocess.run([*killer, *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert set(done.stdout.split()) == {"publishing", *(node.name for node in register_pipelines()["synthesize"].nodes)}
    assert checksums(tmp_path) == checksums(first)
    assert len(list(tmp_path.glob("private/data/runs/*"))) == 1
    assert not list(tmp_path.glob("private/.unfinished*"))


def test_two_runs_cannot_write_to_one_folder(table, tmp_path):
    with FileLock(tmp_path / "private/.lock"):
        result = run_synthesize(table, tmp_path)
    assert (result.exit_code, "Another run is writing" in result.output) == (2, True)


def test_each_columns_role_and_type_are_shown(first):
    shown = pd.read_csv(first / "private/columns.csv").set_index("column")[["role", "type"]].apply(" ".join, axis=1)
    assert shown[["sex", "before", "drug", "after"]].tolist() == [
        "covariate category",
        "covariate number",
        "treatment category",
        "outcome number",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda people: people[:5].join(pd.DataFrame(2, range(5), range(2000))), "2,009 columns that are not flags"),
        (
            lambda people: people.assign(drug=[f"arm {n % 101 or ''}" for n in people.index]).replace("arm ", "none"),
            "101 arms; the limit is 100",
        ),
        (
            lambda people: people.assign(
                **{f"k{n}": [f"level {k}" for k in (people.index * 7919 // (n + 1)) % 211] for n in range(40)}
            ),
            "levels in all; the limit is 8,000",
        ),
    ],
)
def test_input_past_a_limit_is_refused_before_training(tmp_path, monkeypatch, change, message):
    monkeypatch.setattr(generating, "rules_that_hold", None)
    change(toy_patients(6000)).to_csv(tmp_path / "large.csv", index=False)
    result = run_synthesize(tmp_path / "large.csv", tmp_path)
    assert (result.exit_code, message in result.output) == (2, True), result.output


def test_another_seed_gives_other_tables_and_counts_as_an_attempt(table, first, tmp_path):
    assert run_synthesize(table, tmp_path, seed=2).exit_code == 0
    assert set(checksums(tmp_path).values()).isdisjoint(checksums(first).values())
    assert "This is attempt 1 " not in (tmp_path / "release/report.html").read_text()


def test_a_release_is_never_overwritten(table, first):
    before = {path: path.read_bytes() for path in first.rglob("*") if path.is_file()}
    result = run_synthesize(table, first, seed=2)
    assert (result.exit_code, "never overwritten" in result.output) == (2, True)
    assert before == {path: path.read_bytes() for path in first.rglob("*") if path.is_file()}


def test_a_blocked_run_exits_with_3_and_leaves_only_the_private_report(tmp_path):
    toy_patients(260).to_csv(tmp_path / "small.csv", index=False)
    result = run_synthesize(tmp_path / "small.csv", tmp_path / "out")
    assert result.exit_code == 3
    assert "Membership: inconclusive" in result.output
    assert "Try: Use more patients" in result.output
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["private"]
    assert json.loads((tmp_path / "out/private/audit.json").read_text())["verdict"] == "inconclusive"
    assert "must not leave" in (tmp_path / "out/private/report.html").read_text()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("table.path=absent.csv", "'absent.csv' does not exist"),
        ("table.roles.outcome=aftr", "no column 'aftr'. Did you mean 'after'?"),
        ("table.roles.control=placebo", "control level 'placebo'"),
        ("table.roles.drop=[after]", "more than one role"),
        ("generator.epoks=3", "Unknown setting 'generator.epoks'"),
        ("generator.seed=3", "Unknown setting 'generator.seed'"),
        ("generator.name=gpt", "Unknown generator 'gpt'"),
        ("generater.name=smote", "Unknown setting 'generater'"),
        ("split.holdout_share=lots", "split.holdout_share"),
        ("release.scenarios=[easy]", "Unknown scenario 'easy'"),
        ("run.out=memory://bucket/out", "run.out': a URL cannot be used"),
        ("events.path=s3://bucket/omop", "events.path': a URL cannot be used"),
        ("deidentify.opt_out=simplecache::gcs://bucket/list", "opt_out': a URL cannot be used"),
        ("nonsense", "KEY=VALUE"),
        ("table.include.old=age > 200", "empty after 'old'"),
        ("table.include.untreated=drug = 'none'", "Only one arm"),
        ("generator.learning_rate=10000", "diverged"),
        ("scenario.effects={alpha: 1}", "no effect for the arm 'beta'"),
    ],
)
def test_a_mistake_exits_with_2_and_names_its_cause(table, tmp_path, setting, message):
    result = run_synthesize(table, tmp_path, setting)
    assert result.exit_code == 2
    assert message in result.output
    assert not (tmp_path / "release").exists()


def test_criteria_opt_outs_and_a_yes_or_no_outcome_from_end_to_end(tmp_path):
    people = toy_patients(4000)
    people.assign(after=(people["after"] > 150).map({True: "yes", False: "no"})).to_csv(
        tmp_path / "toy.csv", index=False
    )
    (tmp_path / "list.txt").write_text("\n".join(map(str, people["person"][:50])))
    settings = ["table.exclude.heavy=weight > 95 and sex = 'male'", f"deidentify.opt_out={tmp_path}/list.txt"]
    assert run_synthesize(tmp_path / "toy.csv", tmp_path, *settings).exit_code == 0
    release = load_release(tmp_path)
    assert release.patients.query("weight > 95 and sex == 'male'").empty
    assert set(release.patients["after"]) == {"yes", "no"}
    ratios = {arm: release.truth[f"mu_{arm}"].mean() / release.truth["mu_none"].mean() for arm in ("alpha", "beta")}
    assert ratios["beta"] < ratios["alpha"] < 1
    assert dict(release.effects[["arm", "risk_ratio"]].to_numpy()) == pytest.approx(ratios)
    estimates = {"arm": list(ratios), "estimate": list(ratios.values()), "estimand": "risk_ratio"}
    assert release.score(estimates)["rmse"].item() == pytest.approx(0)
    assert pd.read_parquet(tmp_path / "private/cohort.parquet")["person"].astype(int).min() >= 1050


@pytest.mark.thorough
def test_framingham_with_default_settings(real_data, tmp_path):
    roles = "--id RANDID --treatment BPMEDS_2 --control 0 --baseline SYSBP --outcome SYSBP_2".split()
    assert (
        phantom("synthesize", real_data / "framingham_pairs.csv", *roles, "--out", tmp_path, "--seed", 0).exit_code == 0
    )
    release, real = load_release(tmp_path), pd.read_csv(real_data / "framingham_pairs.csv")
    assert list(release.truth) == ["patient_id", "mu_0", "mu_1", "y_0", "y_1"]
    assert release.patients["SYSBP_2"].agg(["mean", "std"]).tolist() == pytest.approx(
        real["SYSBP_2"].agg(["mean", "std"]).tolist(), abs=1.5
    )


def test_a_url_is_no_folder(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_synthesize(table, "memory://bucket/out")
    assert (result.exit_code, "a URL cannot be used" in result.output) == (2, True)
    assert not list(tmp_path.iterdir())


def test_the_packaged_settings_can_be_printed():
    assert "fewest_people: 11" in phantom("settings").output
    assert "mimic_iv:" in phantom("settings", "mappings").output
    assert "Choose from: catalog" in phantom("settings", "nothing").output


def test_help_and_a_missing_file_need_no_heavy_import():
    code = "import sys, causal_phantom.cli; sys.exit('pandas' in sys.modules or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert "'absent.csv' does not exist" in phantom("synthesize", "absent.csv", *ROLES, "--out", "unused").output


def test_the_console_shows_every_loss_and_then_the_final_count(tmp_path):
    people = toy_patients(4000).assign(illness=["kuru"] * 5 + ["flu", "gout"] * 1997 + ["flu"])
    people.loc[1000:1499, "age"], people.loc[2000:2029, "age"], people.loc[3000:3039, "after"] = 9, 95, None
    people.to_csv(tmp_path / "toy.csv", index=False)
    command = [Path(sys.executable).with_name("phantom"), "synthesize", tmp_path / "toy.csv", *ROLES, "--out", tmp_path]
    said = subprocess.run([*command, "--seed", "1", *as_options(*QUICK)], capture_output=True, text=True).stderr
    expected = [
        "40 left out, 3,960 remain: Outcome recorded",
        "500 left out, 3,460 remain: After de-identification: children",
        "30 values, in age (30)",
        "5 values, in illness (5)",
        "person: dropped",
        "Cohort: 3,460 of 4,000 people",
    ]
    places = [said.index(line) for line in expected]
    assert places == sorted(places)
