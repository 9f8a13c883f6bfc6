"""What a privacy officer reads, and signs."""

import hashlib
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support import toy_patients

from causal_phantom.audit.fidelity.shapes import violins
from causal_phantom.audit.results import Audit
from causal_phantom.audit.tables import Tables
from causal_phantom.cli.commands import main
from causal_phantom.columns.planning import plan_cohort, plan_or_describe
from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import public_share
from causal_phantom.core.study import Study
from causal_phantom.deidentify.patients import deidentify_patients
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.reports.pages import audit_page
from causal_phantom.reports.safe_harbor import checklist
from causal_phantom.reports.wording import excess_text
from causal_phantom.stats.intervals import TrainVersusHoldout

N = 600


def deidentified(meanings=None, **choices):
    rng = np.random.default_rng(0)
    cohort = pd.DataFrame(
        {
            "drug": rng.choice(["a", "b"], N),
            "sbp": rng.normal(130, 10, N).round(1),
            "age": rng.integers(30, 100, N),
            "email": [f"p{row}@example.org" for row in range(N)],
            "ssn": [f"123-45-{row:04}" for row in range(N)],
            "county": rng.choice(["Kent", "Essex", "Sussex", "Bristol"], N),
            "zip": rng.choice(["10027", "03601", "94110"], N),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, N), "D"),
        }
    )
    study = Study(roles=Roles(treatment="drug", control="a", outcome="sbp"), origin="A table", arms=["a", "b"])
    settings = DeidentifySettings(**choices)
    plan = plan_cohort(cohort, study, ColumnSettings(meanings=meanings or {}), settings)
    table, study = deidentify_patients(cohort, study, plan, settings, rng)
    return study.model_copy(update={"columns": list(table)}), table


def by_letter(study, table):
    return {item.letter: (item.status, "; ".join(item.details)) for item in checklist(study, table)}


def test_the_checklist_says_what_the_run_did():
    items = by_letter(*deidentified(times="remove"))
    assert len(items) == 18
    assert items["F"] == ("Dropped", "email: dropped")
    assert items["G"] == ("Dropped", "ssn: dropped")
    assert items["H"] == ("None found", "")
    assert items["B"][0] == items["C"][0] == "Coarsened"
    assert "county: dropped" in items["B"][1]


@pytest.mark.parametrize(
    ("settings", "letter", "status", "column"),
    [
        ({"times": "shift"}, "C", "NOT met", "seen"),
        ({"keep": ["county"]}, "B", "NOT met", "county"),
        ({"restricted_zips": []}, "B", "NOT met", "zip"),
        ({"meanings": {"zip": "category"}}, "B", "NOT met", "zip"),
        ({"meanings": {"age": "measurement"}, "times": "remove"}, "C", "To check", "age"),
        ({}, "C", "To check", "seen_weekend"),
    ],
)
def test_the_checklist_shows_what_was_left_in(settings, letter, status, column):
    found, details = by_letter(*deidentified(**settings))[letter]
    assert (found, details.split(":")[0]) == (status, column)


def test_the_checklist_reads_the_ages_that_would_leave():
    study, table = deidentified()
    assert by_letter(study, table.assign(age=table["age"] + 5))["C"][0] == "NOT met"


def test_a_run_without_a_plan_claims_no_search():
    study, table = deidentified(times="shift")
    items = by_letter(study.model_copy(update={"plan": ColumnPlan()}), table)
    assert [items[letter][0] for letter in "CFH"] == ["NOT met", "Dropped", "Not recorded"]


@pytest.mark.parametrize(
    ("patients", "strangers", "excess", "share"),
    [
        (560, 548, "1.2 more in 100", "56.0%"),
        (540, 560, "None", "54.0%"),
        (7, 0, "Too few to show (fewer than 11 in all)", "fewer than 11"),
        (40, 3, "At most 4.0 more in 100", "4.0%"),
        (997, 500, "At most 100.0 more in 100", "all but fewer than 11"),
    ],
)
def test_the_excess_gives_no_small_count_back(patients, strangers, excess, share):
    found = TrainVersusHoldout.of_shares(np.arange(1000) < patients, np.arange(1000) < strangers)
    assert (excess_text(found), public_share(found.train)) == (excess, share)


def test_violins_span_every_synthetic_value_but_give_no_real_extreme():
    rng = np.random.default_rng(0)
    train, holdout, made = (pd.DataFrame({"crp": rng.gamma(2, 3, N).round(1)}) for _ in range(3))
    train.loc[0, "crp"], made.loc[:1, "crp"] = 876.5, [876.5, -31.2]
    (violin,) = violins(Tables.prepare(train, holdout, made, N, rng, plan_or_describe(train, None)))
    real, synthetic = violin.ranges
    assert synthetic == (-50, 900)
    assert real[1] < 30
    assert "876" not in str([violin.ranges, np.round(violin.centres)])


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """A table of copies, so the verdict is to block it."""
    folder, people = tmp_path_factory.mktemp("audited"), toy_patients(2 * N)
    paths = [folder / name for name in ("train.csv", "holdout.csv", "<i>made.csv")]
    for path, table in zip(paths, (people[:N], people[N:], people[:N]), strict=True):
        table.to_csv(path, index=False)
    done = CliRunner().invoke(main, ["audit", *map(str, paths), "--json", "--report", str(folder / "report.html")])
    return Audit.model_validate_json(done.stdout), (folder / "report.html").read_text("utf-8"), paths[2]


def test_the_page_opens_with_what_is_signed(audited):
    audit, page, synthetic = audited
    checksum = hashlib.sha256(synthetic.read_bytes()).hexdigest()
    assert audit.checksums == {synthetic.name: checksum}
    opening = page[: page.index("<img")]
    for phrase in ("must not leave", checksum, "&lt;i&gt;made.csv", "The attacker", "Not assessed", "Signature"):
        assert phrase in opening
    assert "Release approved" not in page


def test_the_page_depends_on_the_audit_alone(audited):
    audit, page, _ = audited
    dated = audit_page(audit.model_copy(update={"judged_on": "2001-02-03"}))
    assert dated == re.sub(r"(Judged on</th><td>)[^.]*", r"\g<1>2001-02-03", page) != page


def test_many_files_are_covered_by_one_checksum(audited):
    names = [*(f"scenarios/{number:03}.parquet" for number in range(200)), "truth.parquet"]
    page = audit_page(audited[0].model_copy(update={"checksums": dict.fromkeys(names, "ab" * 32)}))
    assert page.count("ab" * 32) == 4
    assert "truth.parquet" in page
    assert hashlib.sha256("".join(f"{'ab' * 32}  {name}\n" for name in names).encode()).hexdigest() in page
