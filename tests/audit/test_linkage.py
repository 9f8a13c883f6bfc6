"""Whether some synthetic row is somebody, and what the gate does where it cannot tell."""

import numpy as np
import pandas as pd
import pytest
from support import data, toy_patients
from support.gate import six_categories, sparse_flags, with_copied_columns, with_near_copies

from causal_phantom import make_generator
from causal_phantom.audit.gate import decide
from causal_phantom.audit.privacy.linkage.positions import Positions
from causal_phantom.audit.privacy.linkage.some_columns import copied_columns
from causal_phantom.audit.privacy.linkage.tail import beyond_the_tail
from causal_phantom.audit.privacy.linkage.whole_rows import record_linkage
from causal_phantom.audit.results import Privacy
from causal_phantom.audit.run import run_audit
from causal_phantom.audit.settings import AuditSettings, Limits
from causal_phantom.audit.tables import Tables
from causal_phantom.stats.intervals import TrainVersusHoldout

SHARES = [7 / 17, 3 / 17, 7 / 17]
NOTHING = dict.fromkeys(["membership", "truth_file", "identifiability", "exact_copies", "identity_disclosure"])


@pytest.fixture(scope="module")
def people():
    return data.parts(data.simulated_cohort(12_000, seed=0)[0], SHARES, seed=0)


def unmet(train, holdout, synthetic):
    """The linkage checks that fail, with their findings."""
    rng = np.random.default_rng(0)
    tables = Tables.prepare(train, holdout, synthetic, 6000, rng)
    positions = Positions.of(tables)
    privacy = Privacy(
        **NOTHING,
        linkage=record_linkage(positions, rng),
        copied_columns=copied_columns(positions, tables.space.columns),
    )
    return {check.name: check.finding for check in decide(privacy, {}, Limits())[1] if check.verdict != "pass"}


def test_a_few_copies_are_found_and_not_counted_out(people):
    train, holdout, fresh = people
    assert unmet(train, holdout, fresh) == {}
    assert "fewer than 11" in unmet(train, holdout, pd.concat([train[:5], fresh]))["Record linkage"]
    assert "Record linkage" in unmet(train, holdout, with_near_copies(fresh, train, np.random.default_rng(0), 15))


def test_releasing_few_rows_hides_nothing(people):
    train, holdout, _ = people
    assert "Record linkage" in unmet(train, holdout, make_generator("smote", 0).fit(train).sample(100))
    assert "Record linkage" in unmet(train, holdout, pd.concat([train[:4]] * 25))


def test_copied_columns_are_named(people):
    train, holdout, fresh = people
    copied = ["age", "sex", "race", "zip", "sbp_before", "bmi", "glucose", "dbp"]
    finding = unmet(train, holdout, with_copied_columns(fresh, train, copied))["Copied columns"]
    assert sum(name in finding for name in copied) >= 3


@pytest.mark.parametrize("make", [six_categories, sparse_flags])
def test_natural_twins_are_no_copies(make):
    for seed in range(3):
        assert unmet(*data.parts(make(4000, np.random.default_rng(seed)), SHARES, seed)) == {}


def test_copies_among_sparse_flags_are_found():
    train, holdout, fresh = data.parts(sparse_flags(5000, np.random.default_rng(0)), SHARES, 0)
    assert "Record linkage" in unmet(train, holdout, pd.concat([train[:100], fresh]))


def test_the_fitted_tail_keeps_its_level_and_ignores_a_small_shift():
    rng = np.random.default_rng(0)
    p_values = [beyond_the_tail(rng.gumbel(0.5, 1, 2000), rng.gumbel(0, 1, 800)).p_value for _ in range(500)]
    assert np.mean(np.array(p_values) < 0.01) <= 0.01
    assert beyond_the_tail(np.r_[rng.gumbel(size=2000), 30], rng.gumbel(size=800)).p_value < 1e-3


def test_the_significance_is_shared_by_all_tests_and_tables():
    def verdict(p_value, tables=1):
        found = TrainVersusHoldout.of_shares(np.arange(1000) < 60, np.arange(1000) < 30)
        copies = found.model_copy(update={"p_value": p_value})
        return decide(Privacy(**NOTHING | {"exact_copies": copies}), {}, Limits(), tables)[0]

    assert [verdict(0.005), verdict(0.0015), verdict(0.0015, tables=2)] == ["pass", "fail", "pass"]


TRAIN, HOLDOUT, FRESH = (toy_patients(1200, seed).drop(columns="person") for seed in range(3))


@pytest.mark.parametrize(
    ("synthetic", "uncovered"),
    [
        (FRESH.drop(columns="weight").assign(row=np.arange(1200)), []),
        (FRESH.drop(columns="weight").assign(mass=TRAIN["weight"]), ["mass"]),
        (FRESH.assign(patient_id=np.arange(1200) + 1000), ["patient_id"]),
        (FRESH.assign(weight=TRAIN["weight"] * 1000, sex=TRAIN["sex"].str[0]), ["weight", "sex"]),
    ],
)
def test_a_column_that_cannot_be_compared_does_not_pass(synthetic, uncovered):
    audit = run_audit(TRAIN, HOLDOUT, synthetic, AuditSettings(), 0)
    assert list(audit.privacy.uncovered) == uncovered
    assert audit.verdict == ("inconclusive" if uncovered else "pass")


def test_a_holdout_that_overlaps_the_training_rows_is_no_evidence():
    audit = run_audit(TRAIN, TRAIN[:600], TRAIN, AuditSettings(), 0)
    assert {check.name: check.verdict for check in audit.checks}["One row, one person"] == "inconclusive"
    assert audit.verdict != "pass"
