"""The commands that need nothing but a release."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import as_options, phantom

BRIEF = as_options("evaluation={estimators: [crude, regression], sweep: [], jobs: 1, replicates: 6, rows: 800}")


def test_a_release_alone_is_evaluated_without_torch_or_kedro(toy_run, tmp_path):
    release = shutil.copytree(toy_run / "release", tmp_path / "alone")
    script = (
        "import sys; from causal_phantom.cli import main; main(standalone_mode=False); "
        "assert not {'torch', 'kedro'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "evaluate", release, "--out", tmp_path / "board", *BRIEF], check=True)
    board = pd.read_csv(tmp_path / "board/leaderboard.csv")
    assert board["scenario"].unique().tolist() == ["release", "confounded", "nonlinear"]
    ranks = board.query("scenario == 'confounded'")[["estimator", "rank", "replicates"]]
    assert ranks.to_numpy().tolist() == [["regression", 1, 6], ["crude", 2, 6]]
    assert pd.read_csv(tmp_path / "board/estimates.csv")["estimate"].is_unique


def test_an_earlier_release_is_scored_on_its_main_tables(tmp_path):
    command = ["evaluate", Path(__file__).parent / "format_1/release", "--out", tmp_path, *BRIEF]
    assert "cannot simulate" in phantom(*command).output
    board = pd.read_csv(tmp_path / "leaderboard.csv")
    assert board[["scenario", "status"]].to_numpy().tolist() == [["release", "ok"]] * 2
    assert phantom(*command, "--set", "evaluation.scenarios=[nonlinear]").exit_code == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Add --out"),
        (["--out", "{release}/board"], "would change the input"),
        (["--out", "{other}", "--set", "generator.steps=1"], "'generator' cannot be set"),
        (["--out", "{other}", "--set", "evaluation.scenarios=[hard]"], "Unknown scenario 'hard'"),
        (["--out", "{other}", "--set", "evaluation.estimators=[ols]"], "'evaluation.estimators.0': unknown estimator"),
    ],
)
def test_evaluate_names_a_mistake(toy_run, tmp_path, options, message):
    release = toy_run / "release"
    result = phantom("evaluate", release, *(text.format(release=release, other=tmp_path / "out") for text in options))
    assert result.exit_code == 2
    assert message in result.output
    assert not (tmp_path / "out").exists()


def test_simulated_files_are_scored_by_method(toy_run, tmp_path):
    out = tmp_path / "simulated"
    result = phantom("simulate", toy_run, "--scenario", "nonlinear", "--replicates", "2", "--out", out)
    assert result.exit_code == 0, result.output
    truth = pd.concat(
        pd.read_csv(out / f"scenarios/nonlinear/{number}/effects.csv").assign(replicate=number) for number in (1, 2)
    )
    methods = [truth.assign(method=name, estimate=truth["ate"] + off) for name, off in (("exact", 0), ("off", 2))]
    pd.concat(methods).to_csv(tmp_path / "estimates.csv", index=False)
    assert phantom("score", out, tmp_path / "estimates.csv", "--out", tmp_path / "scores.csv").exit_code == 0
    scores = pd.read_csv(tmp_path / "scores.csv").set_index("method")
    assert scores["rmse"].to_dict() == pytest.approx({"exact": 0, "off": 2}, abs=1e-3)
