import json

import pytest

from benchmarks.data import ROOT


def test_the_tour_runs_on_a_release(toy_run, monkeypatch):
    monkeypatch.setenv("PHANTOM_RELEASE", str(toy_run))
    names = {}
    for cell in json.loads((ROOT / "notebooks/tour.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["crude_scores"]["bias"].item() > 2
    assert names["adjusted_scores"]["bias"].item() == pytest.approx(0, abs=0.7)
