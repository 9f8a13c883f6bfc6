"""`phantom synthesize --epsilon`, from the table to the pages."""

import json
import shutil
from unittest.mock import Mock

import pandas as pd
import pytest
import yaml
from kedro.pipeline import Node, Pipeline
from support import ROLES, as_options, parameters, phantom, toy_patients

from causal_phantom import InputError, load_release
from causal_phantom.generators.private.model import NoisyModel
from causal_phantom.kedro_ext.privacy_checks import check_privacy
from causal_phantom.kedro_ext.session import run_pipeline
from causal_phantom.pipeline_registry import register_pipelines
from causal_phantom.privacy_budget.answers import NoisyAnswers

ODD = {"person": 1, "sex": "Quillfeather", "weight": 98765.4, "age": None}
BRIEF = as_options("outcome.steps=40", "outcome.hidden=8", "audit.most_queries=1000", "release.rows=2000")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Killed once after spending, and then resumed. The gate cannot pass, since one of its limits is a coin toss."""
    folder, table = tmp_path_factory.mktemp("private"), toy_patients(4000).rename(columns={"hba1c": "<b>a1c"})
    pd.concat([table, table[:1].assign(**ODD)]).to_csv(folder / "toy.csv", index=False)
    more = as_options(
        f"privacy.ledger={folder}/ledger.json", "privacy.lifetime_epsilon=4.5", "audit.limits.inconclusive_auc=0.501"
    )
    command = ["synthesize", folder / "toy.csv", *ROLES, "--epsilon", 3, "--out", folder / "out", *BRIEF, *more]
    with pytest.MonkeyPatch.context() as monkeypatch, pytest.raises(MemoryError):
        monkeypatch.setattr(NoisyModel, "fit", Mock(side_effect=MemoryError))
        raise AssertionError(phantom(*command).output)
    result = phantom(*command)
    assert result.exit_code == 0, result.output
    return folder


def answers_in(folder):
    (path,) = folder.glob("**/noisy_answers.json/*/noisy_answers.json")
    return NoisyAnswers.model_validate_json(path.read_bytes())


def test_a_resumed_run_spends_once_and_the_gate_only_advises(run):
    (entry,) = json.loads((run / "ledger.json").read_text())["entries"]
    assert entry["rho"] == pytest.approx(sum(charge.rho for charge in answers_in(run).charges))
    assert json.loads((run / "out/private/audit.json").read_text())["verdict"] != "pass"
    assert "must not leave" in (run / "out/private/report.html").read_text()
    release = load_release(run / "out")
    assert len(release.simulate("nonlinear", seed=1).patients) == len(release.patients) == 2000


def test_the_pages_state_the_guarantee_and_nothing_of_one_person(run):
    files = {path.name: path.read_bytes() for path in (run / "out/release").iterdir()}
    assert not [name for name, content in files.items() if b"Quillfeather" in content or b"98765.4" in content]
    for page in ("report.html", "DATASHEET.md"):
        text = files[page].decode()
        assert "ε = 3 and δ = 1e-06" in text and "Where the budget went" in text and "&lt;b&gt;a1c" in text
        assert "<b>a1c" not in text and "gate" not in text.split("data:image")[0]
    assert json.loads(files["manifest.json"])["settings"]["privacy"] == {"epsilon": 3, "delta": 1e-6}


def test_the_release_is_rebuilt_from_the_noisy_answers_with_the_real_rows_deleted(run, tmp_path):
    data = tmp_path / "kept/private/data"
    for part in ("runs", "05_models/noisy_answers.json"):
        shutil.copytree(run / "out/private/data" / part, data / part, ignore=shutil.ignore_patterns("checkpoints"))
    hidden = run.with_name("hidden")
    run.rename(hidden)
    try:
        result = phantom("rebuild", tmp_path / "kept", "--out", tmp_path / "again", *BRIEF)
    finally:
        hidden.rename(run)
    assert result.exit_code == 0, result.output
    first, second = (
        {path.name: path.read_bytes() for path in (folder / "release").iterdir()}
        for folder in (run / "out", tmp_path / "again")
    )
    assert first == second


def test_compare_is_charged_to_the_ledger_that_the_release_named(run, tmp_path):
    def compare(runs):
        given = f"compare={{generators: [independent, private], runs: {runs}, estimators: [], rows: 600, jobs: 1}}"
        return phantom("compare", run / "out", "--set", given)

    before = (run / "ledger.json").read_text()
    try:
        assert "past its lifetime limit of 4.5" in compare(2).output
        assert compare(1).exit_code == 0
        assert [entry["use"] for entry in json.loads((run / "ledger.json").read_text())["entries"]] == [
            "release",
            "generator",
        ]
    finally:
        (run / "ledger.json").write_text(before)


def test_no_run_claims_or_drops_the_guarantee_in_silence(tmp_path):
    pipelines, private = register_pipelines(), parameters(privacy={"epsilon": 3})
    check_privacy(private, whole := pipelines["synthesize_private"])
    check_privacy(parameters(), pipelines["rebuild"])
    peeking = Node(lambda rows: rows, "measured_rows", "outcome_model")
    others = Pipeline([node for node in whole.nodes if "outcome_model" not in node.outputs])
    cases = {
        "does not make from the noisy answers": (private, others + Pipeline([peeking])),
        "depend on 'outcome_model'": (private, others),
        "gives no such guarantee": (private, pipelines["synthesize"]),
        "needs the setting privacy.epsilon": (parameters(), whole),
        "its cost has no bound": (parameters(privacy={"ledger": str(tmp_path / "ledger")}), pipelines["synthesize"]),
        "always private": (parameters(privacy={"epsilon": 3}, generator={"name": "smote"}), whole),
        "deidentify.times has no effect": (parameters(privacy={"epsilon": 3}, deidentify={"times": "shift"}), whole),
    }
    for message, arguments in cases.items():
        with pytest.raises(InputError, match=message):
            check_privacy(*arguments)


def test_plan_drafts_a_declaration_and_a_doubt_does_not_stop_the_run(tmp_path):
    table = toy_patients(3000).assign(visit=pd.Timestamp("2020-01-01") + pd.to_timedelta(range(3000), "h"))
    table.loc[0, "sex"] = "Quillfeather"
    table.to_csv(tmp_path / "toy.csv", index=False)
    result = phantom("plan", tmp_path / "toy.csv", *ROLES, "--epsilon", 3, "--out", tmp_path / "plan.yml")
    assert "What this budget can keep of 2,700 people" in result.output
    settings = yaml.safe_load((tmp_path / "plan.yml").read_text())
    assert settings["privacy"]["domain"]["sex"] == {"levels": ["female", "male"]}
    assert settings["privacy"]["domain"]["weight"] == {"lower": 40, "upper": 120, "decimals": 1}
    assert (settings["table"]["roles"]["drop"], settings["deidentify"]) == (["visit"], {"age_column": "age"})

    table.assign(after=table["after"].mask(table.index < 150, 999)).to_csv(tmp_path / "toy.csv", index=False)
    run_pipeline("source,measure", tmp_path / "out", settings)
    assert all(column.is_declared for column in answers_in(tmp_path).declaration.columns.values())


def test_an_event_study_has_the_columns_that_were_declared(tmp_path):
    assert phantom("init", tmp_path / "project", "--design", "new_user").exit_code == 0
    settings = yaml.safe_load((tmp_path / "project/conf/local/parameters.yml").read_text())
    flags = {"condition_year_gastric_ulcer": {}, "drug_month_unheard_of": {}}
    settings |= {"simulator": {"patients": 6000}, "privacy": {"epsilon": 10, "domain": flags}}
    with pytest.raises(InputError, match=r"needs cohort\.study_end"):
        run_pipeline("source,measure", tmp_path / "first", settings)
    settings["cohort"] |= {"study_end": "2030-01-01", "negative_controls": {}}
    run_pipeline("source,measure", tmp_path / "second", settings)
    answers = answers_in(tmp_path)
    assert answers.declaration.others == ["index_year", "age", "sex", *flags]
    assert answers.levels("treatment") == ["diclofenac", "celecoxib", "naproxen"]
    assert answers.variables["condition_year_gastric_ulcer"].shares[1] > 0.05
