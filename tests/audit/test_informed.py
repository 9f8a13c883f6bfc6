"""The informed attacker, against generators whose leak is known from theory."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from support import toy_patients

from causal_phantom import make_generator
from causal_phantom.audit.privacy.informed import shadow_evidence
from causal_phantom.audit.run import run_audit
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.generators.shadows import informed_leak, size_correction, train_shadows

WIDTH = 20


def people(count, seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(count, WIDTH))).add_prefix("x")


def gaussian(members, rows, seed):
    """Fits every mean and covariance, and nothing else."""
    drawn = np.random.default_rng(seed).multivariate_normal(members.mean(), members.cov(), rows)
    return pd.DataFrame(drawn, columns=members.columns)


def fresh(members, rows, seed):
    return people(rows, seed)


def leak(release, cohort, released_rows):
    pairs = train_shadows(release, cohort, released_rows, 4, np.random.default_rng(0))
    return informed_leak(pairs, len(cohort), None, None)


def evidence(release, train, holdout):
    return shadow_evidence(release, train, len(holdout), len(train), None, ColumnPlan(), np.random.default_rng(0))


def verdicts(train, holdout, synthetic, shadows=None):
    audit = run_audit(train, holdout, synthetic, AuditSettings(), 0, shadows=shadows)
    return audit, {check.name: check.verdict for check in audit.checks}


@pytest.mark.parametrize("released_rows", [400, 2000, 20_000])
def test_the_auc_is_what_theory_gives_for_that_many_fitted_numbers_and_rows(released_rows):
    fitted, half = WIDTH * (WIDTH + 3) / 2, 1000
    advantage = (fitted / half / (1 + 2000 / released_rows)) ** 0.5 * size_correction(half, 2000)
    assert leak(gaussian, people(2000, 1), released_rows).auc == pytest.approx(ndtr(advantage / 2**0.5), abs=0.012)


def test_a_release_that_ignores_its_cohort_gives_nothing_away():
    found = leak(fresh, people(2000, 1), 2000)
    assert found.auc == pytest.approx(0.5, abs=0.012)
    assert found.found == pytest.approx(0.01, abs=0.004)


def test_the_unusual_are_more_exposed():
    found = leak(gaussian, people(600, 1), 600)
    assert found.exposed_auc > found.auc + 0.03
    assert found.exposed_found > found.found > 0.02


def test_thousands_of_flags_are_traced_too():
    def flags(count, seed, shares):
        return pd.DataFrame((np.random.default_rng(seed).random((count, 600)) < shares).astype("int8")).add_prefix("f")

    shares = np.r_[np.full(200, 0.4), np.full(400, 0.05)]

    def own_rare_shares(members, rows, seed):
        return flags(rows, seed, np.r_[shares[:200], members.mean().to_numpy()[200:]])

    assert leak(own_rare_shares, flags(1500, 1, shares), 1500).auc > 0.58
    assert leak(lambda _, rows, seed: flags(rows, seed, shares), flags(1500, 1, shares), 1500).auc < 0.515


@pytest.mark.parametrize(("release", "verdict"), [(gaussian, "fail"), (fresh, "pass")])
def test_shadow_models_decide_a_small_cohort(release, verdict):
    train, holdout = people(280, 1), people(120, 2)
    audit, by_check = verdicts(train, holdout, release(train, 280, 3), evidence(release, train, holdout))
    assert by_check["Informed attacker"] == audit.verdict == verdict
    assert (audit.informed_auc > 0.6) == (verdict == "fail")


def test_without_shadow_models_a_small_cohort_is_inconclusive_and_the_report_says_why():
    train, holdout = people(280, 1), people(120, 2)
    audit, _ = verdicts(train, holdout, people(280, 3))
    assert audit.verdict == "inconclusive"
    assert "no shadow models" in audit.as_text()
    assert evidence(fresh, train[:200], holdout[:90]) is None


def test_clean_shadow_models_do_not_excuse_a_release_that_leaks():
    train, holdout = people(280, 1), people(120, 2)
    blurred_copy = train + 0.7 * people(280, 3)
    audit, by_check = verdicts(train, holdout, blurred_copy / 1.22, evidence(fresh, train, holdout))
    assert by_check["Membership"] == audit.verdict == "fail"


def test_only_a_fitted_likelihood_generator_has_shadows():
    table = toy_patients(300).drop(columns="person")
    assert make_generator("smote", 0).fit(table).shadow_release(None, None) is None
    release = make_generator("adsgan", 0, steps=10, sparsity=1).fit(table).shadow_release(None, None)
    assert release(table[:150], 70, 0).shape == (70, table.shape[1])
