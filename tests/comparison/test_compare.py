"""The comparison as users run it."""

import shutil

import pandas as pd
import pytest
import yaml
from support import ROLES, as_options, coded_patients, phantom, run_synthesize

from causal_phantom.comparison import procedure
from causal_phantom.comparison.results import GeneratorComparison

SETTINGS = [
    "compare={runs: 3, kept: 2, jobs: 1, estimators: [crude, regression, doubly_robust_linear]}",
    "outcome.steps=100",
    "audit.limits.significance=0.00001",
]


def compare(out, *settings):
    return phantom("compare", out, *as_options(*SETTINGS, *settings))


def results(out):
    latest = max(out.glob("private/data/08_evaluation/comparison.json/*/*"))
    table = pd.read_csv(out / "private/comparison.csv").set_index("generator")
    return (
        GeneratorComparison.model_validate_json(latest.read_bytes()),
        table,
        (out / "private/comparison.html").read_text(),
    )


@pytest.fixture(scope="module")
def synthesized(tmp_path_factory):
    """With DPGAN, and after a first comparison, which leaves the rows for other tools."""
    folder = tmp_path_factory.mktemp("compare")
    coded_patients(4000).to_csv(folder / "people.csv", index=False)
    assert (
        run_synthesize(folder / "people.csv", folder / "out", "generator.name=dpgan", roles=ROLES[:-2]).exit_code == 0
    )
    assert compare(folder / "out", "compare={generators: [independent, smote], runs: 1}").exit_code == 0
    return folder / "out"


@pytest.fixture
def out(synthesized, tmp_path):
    return shutil.copytree(synthesized, tmp_path / "out")


def test_the_report_says_what_epsilon_covers(synthesized):
    for name in ("report.html", "DATASHEET.md"):
        assert "It does not cover de-identification" in (synthesized / "release" / name).read_text()


def test_the_rows_are_70_percent_of_the_training_rows_and_none_of_the_holdout(synthesized):
    train, holdout = (pd.read_parquet(next(synthesized.rglob(f"*Z-*/{name}.parquet"))) for name in ("train", "holdout"))
    rows = pd.read_parquet(synthesized / "private/comparison_rows.parquet").drop(columns="after")
    assert len(rows) == pytest.approx(0.7 * len(train), abs=3)
    assert len(rows.merge(train)) >= len(rows)
    assert len(rows.merge(holdout)) < 3  # two people can happen to be alike


def test_the_controls_behave(out, tmp_path):
    rows = pd.read_parquet(out / "private/comparison_rows.parquet")
    rows.rename(columns=str.upper).to_csv(tmp_path / "copy.csv", index=False, sep=";")
    rows.drop(columns="age").to_parquet(tmp_path / "short.parquet")
    result = compare(
        out,
        "compare.generators=[independent, {name: autoregressive, steps: 200, label: <b>ours}]",
        "compare.synthesis=[combined, separate]",
        f"compare.files={{copy: {tmp_path}/copy.csv, short: {tmp_path}/short.parquet}}",
        "use_cases.mine={correlation: 1, tstr: 1}",
    )
    assert result.exit_code == 0, result.output
    found, table, page = results(out)
    ranks = table.filter(like="rank_").drop("short").rename(columns=lambda name: name.removeprefix("rank_"))
    for name, note in found.metrics.items():
        if name != "trts":  # which rewards a label that is easier than the real one
            assert ranks.loc["copy", name] == (ranks[name].max() if note.kind == "privacy" else ranks[name].min()), name
    assert ranks["correlation"].idxmax() == ranks["knowledge_violation"].idxmax()[:11] == "independent"
    assert table.loc["independent", "tstr"] < 0.65 < 0.8 < table.loc["independent, separate", "tstr"]

    runs = [its for its in found.candidates if its.entrant == "independent"]
    assert [bool(its.verdict) for its in sorted(runs, key=lambda its: its.values["dimension_wise"])] == [
        True,
        True,
        False,
    ]
    assert table["score_mine"].idxmin() == "copy"
    assert "Ranked higher, but did not pass the gate: copy" in page
    assert "<b>copy</b>" not in page
    assert "The table has no column &#39;age&#39;" in page
    assert "<b>ours" not in page
    adopted = [yaml.safe_load(part.split("</pre>")[0]) for part in page.split("<pre>")[1:]]
    assert adopted[-1] == {"seed": 1, "generator": {"name": "autoregressive", "steps": 200}}
    assert page.count("<img") == 3


def test_a_run_that_fails_or_dies_costs_none_of_the_others(out):
    result = compare(
        out,
        "compare={runs: 1, jobs: 2}",
        "compare.generators=['comparison.faulty:Raises', 'comparison.faulty:Dies', independent]",
    )
    assert result.exit_code == 0, result.output
    found, table, page = results(out)
    assert [its.failure and its.failure[:16] for its in found.candidates] == ["ValueError", "its process died", None]
    assert table["score_education"].notna().tolist() == [False, False, True]
    assert "A run failed" in page
    assert "Quillfeather" not in page


def test_an_interrupted_comparison_resumes_without_training_again(synthesized, out, monkeypatch):
    def interrupt(*arguments):
        raise OSError(28, "No space left on device")

    settings = "compare={generators: [independent, smote], runs: 1}"
    with monkeypatch.context() as patch:
        patch.setattr(procedure, "_measure", interrupt)
        assert compare(out, settings).exit_code == 2
    monkeypatch.setattr(procedure, "_make", interrupt)
    assert compare(out, settings).exit_code == 0
    pd.testing.assert_frame_equal(*(results(folder)[1].drop(columns="seconds") for folder in (out, synthesized)))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("compare.generators=[smote]", "at least two"),
        ("compare.generators=[smote, smote]", "same name"),
        ("compare.generators=[smote, gpt]", "Unknown generator 'gpt'"),
        ("compare.files.other=absent.csv", "'absent.csv' does not exist"),
        ("compare.label=age", "two values"),
        ("use_cases.mine.speed=1", "weighs 'speed'"),
    ],
)
def test_a_mistake_is_named(out, setting, message):
    result = compare(out, setting)
    assert (result.exit_code, message in result.output) == (2, True), result.output
