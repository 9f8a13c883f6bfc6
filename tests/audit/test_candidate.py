"""The gate on a candidate with several scenarios, each of which withholds other columns."""

import numpy as np
import pytest
from support import toy_patients, toy_study

from causal_phantom.audit.candidate import audit_candidate
from causal_phantom.audit.privacy.residual import residual_attack
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.core.errors import ReleaseBlockedError
from causal_phantom.outcomes.simulation import SimulatedData
from causal_phantom.release.candidate import read_candidate, write_tables

TRAIN, HOLDOUT, FRESH, MORE = (toy_patients(1500, seed).drop(columns="person") for seed in range(4))
STUDY = toy_study(TRAIN)


def with_truth(patients, expected=None):
    patients = patients.assign(patient_id=np.arange(1, len(patients) + 1))
    expected = patients["before"] + 0.25 * (patients["age"] - 55) if expected is None else expected
    columns = {f"{kind}_{arm}": expected for kind in ("mu", "y") for arm in STUDY.arms}
    return SimulatedData(patients, patients[["patient_id"]].assign(**columns))


def audit(**scenarios):
    return audit_candidate(TRAIN, HOLDOUT, {"release": with_truth(FRESH), **scenarios}, AuditSettings(), 0, STUDY)


@pytest.mark.parametrize(("replicate", "verdict"), [(MORE, "pass"), (TRAIN, "fail")])
def test_a_replicate_is_judged_on_the_columns_that_it_has(replicate, verdict):
    found = audit(hidden=with_truth(replicate.drop(columns="diabetic")))
    assert (found.verdict, found.rows["synthetic"]) == (verdict, 3000)


def test_a_truth_file_with_a_column_of_its_own_does_not_pass():
    patients, truth = with_truth(MORE)
    found = audit(extra=SimulatedData(patients, truth.assign(weight=TRAIN["weight"])))
    assert found.verdict == "inconclusive"
    assert "'weight'" in found.summary()


def test_a_file_that_the_gate_cannot_read_is_refused(tmp_path):
    write_tables(with_truth(FRESH), STUDY, tmp_path)
    assert list(read_candidate(tmp_path)) == ["release"]
    (tmp_path / "notes.txt").touch()
    with pytest.raises(ReleaseBlockedError, match=r"notes\.txt"):
        read_candidate(tmp_path)


@pytest.mark.parametrize("shift", [0, 40])
def test_a_memorised_outcome_shows_in_the_truth_file_whatever_the_effects(shift):
    def auc(people):
        patients, truth = with_truth(people, people["after"])
        released = SimulatedData(patients, truth.assign(mu_alpha=truth["mu_alpha"] + shift))
        return residual_attack("truth", TRAIN, HOLDOUT, released, STUDY, 6000, np.random.default_rng(0)).auc.value

    assert auc(FRESH) < 0.53 < 0.56 < auc(TRAIN)
