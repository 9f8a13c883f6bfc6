"""Each notebook runs in a real kernel, and then has to show what it claims."""

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT

CLAIMS = {
    "tour": "assert (crude['estimate'] - crude['truth']).min() > 2",
    "own_estimator": "assert abs(scores['bias'].item()) < 0.7 < 2 < by_scenario['bias']['hidden_confounding']",
    "nhefs": "assert status in (0, 3) and 2.5 < effects['ate'].item() < 4.5 and len(estimates) == 6",
}


NOTEBOOKS = [
    pytest.param(path, id=path.stem, marks=[pytest.mark.thorough] * (path.stem == "nhefs"))
    for path in sorted(ROOT.glob("notebooks/*.ipynb"))
]


@pytest.mark.parametrize("path", NOTEBOOKS)
def test_a_notebook(path, toy_run, monkeypatch, tmp_path):
    monkeypatch.setenv("PHANTOM_RELEASE", str(toy_run))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[path.stem] + "; print('holds')"))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": path.parent}}).execute()
    assert notebook.cells[-1].outputs[0].text == "holds\n"
