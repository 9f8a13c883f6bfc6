"""One run on a table full of things that must not get out, or must stay text."""

import base64
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support import QUICK, ROLES, as_options, toy_patients

N = 2500
SCRIPT = "<script>alert(1)</script>"
PLANTED = ["Quillfeather", "73918264", "2019-03-17", "kuru", "98765.4", "1234567890123"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("leaks"), np.random.default_rng(0)
    table = toy_patients(N).assign(
        contact=["Quillfeather", *("".join(rng.choice(list("aeilmnrt"), 8)).title() for _ in range(N - 1))],
        ref=[73918264, *rng.integers(10**7, 10**8, N - 1)],
        seen=pd.Timestamp("2019-03-17") + pd.to_timedelta([0, *rng.integers(1, 600, N - 1)], "D"),
        illness=["kuru"] * 3 + list(rng.choice(["=1+1", "$flu$", "<b>gout"], N - 3)),
        has_kuru=[1] * 3 + [0] * (N - 3),
        crp=[98765.4, *rng.gamma(2, 3, N - 1).round(1)],
        **{SCRIPT: rng.normal(-5, 1, N).round(2)},
    )
    table.to_csv(folder / "table.csv", index=False)
    command = [
        Path(sys.executable).with_name("phantom"),
        "synthesize",
        folder / "table.csv",
        *ROLES,
        "--out",
        folder / "out",
    ]
    done = subprocess.run(
        [*command, "--seed", "1234567890123", *as_options(*QUICK)], capture_output=True, text=True, check=True
    )
    return folder / "out", done.stdout + done.stderr


def readable(path):
    if path.suffix == ".parquet":
        return pd.read_parquet(path).to_csv()
    text = path.read_bytes().decode(errors="ignore")
    pictures = [base64.b64decode(picture).decode() for picture in re.findall(r"svg\+xml;base64,([^\"]+)", text)]
    return " ".join([text, *pictures])


def planted_in(text):
    return [value for value in PLANTED if value in text]


def test_nothing_planted_is_in_the_release_or_the_log(run):
    out, log = run
    assert planted_in(readable(out / "private/cohort.parquet") + readable(out / "private/run.json")) == PLANTED
    assert planted_in(log) == []
    assert {
        path.name: planted_in(readable(path)) for path in (out / "release").iterdir() if planted_in(readable(path))
    } == {}
    assert "contact" in log
    assert "Warning" not in log


def test_no_identifier_is_in_a_saved_model(run):
    models = [path for path in (run[0] / "private/data/05_models").rglob("*") if path.is_file()]
    assert len(models) == 3
    assert not {"Quillfeather", "73918264", "2019-03-17", "kuru"} & set(planted_in(" ".join(map(readable, models))))


def test_users_text_stays_text_in_the_csv_and_the_datasheet(run):
    table = pd.read_csv(run[0] / "release/patients.csv")
    assert "'=1+1" in set(table["illness"])
    assert table[SCRIPT].max() < 0
    assert "=1+1" in set(pd.read_parquet(run[0] / "release/patients.parquet")["illness"])
    datasheet = (run[0] / "release/DATASHEET.md").read_text()
    assert all(phrase in datasheet for phrase in ("must not be used for", "add up in risk", "How the truth was made"))


@pytest.mark.parametrize("name", ["release/report.html", "private/report.html", "release/DATASHEET.md"])
def test_the_checklist_says_what_became_of_the_planted_columns(run, name):
    text = (run[0] / name).read_text()
    assert re.search(r"\(C\) Dates.*seen: calendar date removed", text)
    assert re.search(r"\(R\) Any other.*Dropped.*ref", text)
    assert "NOT met" not in text


@pytest.mark.parametrize("folder", ["release", "private"])
def test_the_report_in_a_browser(run, folder, browser_path):
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=["--disable-background-networking"])
        page = browser.new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append("dialog"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
        page.goto((run[0] / folder / "report.html").as_uri())
        widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
        assert page.locator("script").count() == 0
        assert page.locator(".banner").first.inner_text().startswith("Pass.")
        browser.close()
    assert problems == []
    assert len(widths) >= 9
    assert min(widths) > 500
    assert "&lt;script&gt;" in readable(run[0] / folder / "report.html")
