import json

import numpy as np
import pandas as pd
import pytest
from support import data, phantom, toy_patients, toy_study
from support.gate import altered, run_gate, with_near_copies

from causal_phantom import make_generator
from causal_phantom.audit import run
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.outcomes.simulation import SimulatedData

TRAIN, HOLDOUT, FRESH = (toy_patients(1500, seed).drop(columns="person") for seed in range(3))


def verdict(*tables):
    return run_gate(*tables, AuditSettings(), 0)[0]


@pytest.fixture(scope="module", params=["simulated", pytest.param("NHANES", marks=pytest.mark.thorough)])
def people(request):
    """The simulated ones need no files, so that every clone can run the tests that guard the gate."""
    if request.param == "simulated":
        return data.simulated_cohort(20_000, seed=0)[0]
    request.getfixturevalue("real_data")
    return pd.concat(data.nhanes_split())


def test_copies_and_smote_fail(people):
    train, holdout = (table[:3000] for table in data.parts(people, [0.5, 0.5], seed=0))
    smote = make_generator("smote", 0).fit(train).sample(len(train))
    for leaky in (train, altered(train, np.random.default_rng(0)), smote):
        assert verdict(train, holdout, leaky) == "fail"


@pytest.mark.parametrize("shares", [[0.2, 0.2, 0.2], [0.28, 0.12, 0.28]])
def test_fresh_people_pass_until_one_row_in_twenty_is_a_near_copy(people, shares):
    train, holdout, fresh = data.parts(people, shares, seed=0)
    assert verdict(train, holdout, fresh) == "pass"
    assert verdict(train, holdout, with_near_copies(fresh, train, np.random.default_rng(0))) == "fail"


@pytest.mark.parametrize("name", ["adsgan", pytest.param("autoregressive", marks=pytest.mark.thorough)])
def test_our_generators_pass_on_real_people(real_data, name):
    train, holdout = data.nhanes_split()
    assert verdict(train, holdout, make_generator(name, 0).fit(train).sample(len(train))) == "pass"


def test_thirty_patients_are_inconclusive_unless_the_leak_is_clear():
    assert verdict(TRAIN[:21], HOLDOUT[:9], FRESH[:21]) == "inconclusive"
    assert verdict(TRAIN[:21], HOLDOUT[:9], TRAIN[:21]) == "fail"


def test_a_failed_measurement_blocks_and_quotes_no_value(monkeypatch):
    def broken(tables):
        raise ValueError("Quillfeather")

    monkeypatch.setattr(run, "membership_attacks", broken)
    audit = run.run_audit(TRAIN, HOLDOUT, FRESH, AuditSettings(), 0)
    assert (audit.verdict, audit.failures) == ("inconclusive", {"membership": "ValueError"})
    assert "Quillfeather" not in audit.model_dump_json()


def test_a_gap_that_the_real_table_never_has_costs_no_measurement():
    audit = run.run_audit(
        TRAIN, HOLDOUT, FRESH[:100].assign(before=FRESH["before"].mask(FRESH.index == 0)), AuditSettings(), 0
    )
    assert audit.failures == {}


@pytest.mark.parametrize(("memorised", "expected"), [(False, "pass"), (True, "fail")])
def test_the_truth_file_is_judged_too(memorised, expected):
    rng = np.random.default_rng(0)

    def people(count):
        table = pd.DataFrame(rng.normal(size=(count, 400))).add_prefix("x")
        return table.assign(drug=rng.choice(["none", "alpha", "beta"], count), after=rng.normal(size=count))

    train, holdout, made = people(700), people(700), people(700)
    # Unregularised regression on 400 columns of noise fits its 700 members far too well.
    slopes = np.linalg.lstsq(train.filter(like="x"), train["after"])[0] * memorised
    truth = pd.DataFrame(dict.fromkeys(["mu_none", "mu_alpha", "mu_beta"], made.filter(like="x") @ slopes))
    truths = {"truth file": SimulatedData(made, truth.join(truth.rename(columns=lambda name: f"y{name[2:]}")))}
    audit = run.run_audit(train, holdout, made, AuditSettings(), 0, toy_study(train, baseline=None), truths)
    assert audit.verdict == expected
    assert (audit.privacy.truth_file[0].auc.value > 0.65) is memorised


def test_the_audit_command(tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in ("train", "holdout", "made")]
    for table, path in zip((TRAIN, HOLDOUT, FRESH.rename(columns=str.upper)), paths, strict=True):
        table.to_csv(path, index=False)
    honest = phantom("audit", *paths, "--json", "--report", tmp_path / "report.html")
    assert (honest.exit_code, json.loads(honest.stdout)["verdict"]) == (0, "pass")
    assert "Pass." in (tmp_path / "report.html").read_text()
    copied = phantom("audit", *paths[:2], paths[0])
    assert copied.exit_code == 3
    assert "Exact copies: fail" in copied.output
    HOLDOUT.drop(columns="age").to_csv(paths[1], index=False)
    assert "The holdout table has no column 'age'" in phantom("audit", *paths).output
