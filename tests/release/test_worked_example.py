"""Follows docs/worked-example.md as a reader would, with brief training."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import QUICK, as_options, phantom

PAGE = Path(__file__).parents[2] / "docs/worked-example.md"
BRIEF = {
    "synthesize": QUICK,
    "evaluate": [
        "evaluation.estimators=[crude,regression]",
        "evaluation.sweep=[]",
        "evaluation.jobs=1",
        "evaluation.replicates=2",
    ],
}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


def follow_page(monkeypatch):
    """Saves the page's scripts and runs its commands in this process. Returns the variables of each script."""
    for script in blocks("python"):
        Path(script.splitlines()[0].removeprefix("# ")).write_text(script)
    monkeypatch.syspath_prepend(Path.cwd())
    variables = {}
    for line in "".join(blocks("sh")).replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line.removeprefix("PYTHONPATH=. "))
        if program == "python":
            variables[arguments[0]] = runpy.run_path(arguments[0])
        else:
            assert program == "phantom"
            result = phantom(*arguments, *as_options(*BRIEF[arguments[0]]))
            assert result.exit_code == 0, result.output
    return variables


def test_the_worked_example_goes_from_a_table_to_a_scored_estimator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        scored = follow_page(monkeypatch)["score.py"]
    finally:
        sys.modules.pop("my_estimator", None)

    release = scored["release"]
    assert release.adjustment_set == ["age", "diabetes", "sbp_before"]
    assert release.effects.set_index("arm")["ate"].to_dict() == pytest.approx({"alpha": -4, "beta": -9}, abs=0.8)
    error = release.score(scored["adjusted"])["rmse"].item()
    assert error < 1
    assert release.score(scored["unadjusted"])["bias"].item() > 3

    board = pd.read_csv("results/private/leaderboard.csv").query("data == 'synthetic' and scenario == 'release'")
    board = board.set_index("estimator")
    assert board.loc["mine", "rmse"] == pytest.approx(error)
    assert board.loc["regression", "rmse"] == pytest.approx(error, abs=0.01)
    assert board.loc["crude", "rmse"] > 3
