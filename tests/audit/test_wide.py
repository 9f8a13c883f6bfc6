"""The audit reads a wide table's rare flags as sparse matrices. No check may see less for that."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from support.gate import run_gate
from support.wide import wide_patients

from causal_phantom.audit.coverage import uncovered_columns
from causal_phantom.audit.privacy.disclosure import identity_disclosure
from causal_phantom.audit.privacy.identifiability import identifiability
from causal_phantom.audit.privacy.linkage.positions import Positions
from causal_phantom.audit.privacy.linkage.whole_rows import best_matches
from causal_phantom.audit.privacy.matches import exact_copies
from causal_phantom.audit.privacy.rebuilding import Rebuilder
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.audit.tables import Tables
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.stats.neighbours import nearest
from causal_phantom.stats.points import Points

RARE = [f"rare_{number}" for number in range(400)]


@pytest.fixture(scope="module")
def people():
    """Training rows, holdout and fresh people. Only their eight or so rare flags tell them apart."""
    rng = np.random.default_rng(0)
    common = pd.DataFrame(rng.random((3600, 1)).repeat(100, 1) < 0.3).add_prefix("common_")
    rare = pd.DataFrame(rng.random((3600, len(RARE))) < 0.02, columns=RARE)
    table = pd.concat([wide_patients(3600, 2)[["sex", "plan"]], common.astype("int8"), rare.astype("int8")], axis=1)
    return [table[start::3].reset_index(drop=True) for start in range(3)]


def prepared(train, holdout, synthetic, dense=()):
    return Tables.prepare(train, holdout, synthetic, 1000, np.random.default_rng(0), dense=dense)


def unmet(*tables):
    return {check.name for check in run_gate(*tables, AuditSettings(), 0)[1] if check.verdict != "pass"}


def with_one_flag_moved(table):
    flags = table[RARE].to_numpy().copy()
    rows = np.arange(len(flags))
    flags[rows, flags.argmax(1)], flags[rows, rows % len(RARE)] = 0, 1
    return pd.concat([table.drop(columns=RARE), pd.DataFrame(flags, table.index, RARE)], axis=1)


def test_fresh_people_pass_and_a_few_near_copies_fail(people):
    train, holdout, fresh = people
    assert len(prepared(*people).rare.names) == len(RARE)
    assert unmet(*people) == set()
    assert "Record linkage" in unmet(train, holdout, pd.concat([with_one_flag_moved(train[:5]), fresh]))


def test_a_copy_must_agree_on_the_rare_flags_too(people):
    train, holdout, fresh = people
    found = exact_copies(prepared(train, holdout, pd.concat([train[:30], fresh])), [])
    assert (found.train.count, found.holdout.count) == (30, 0)
    changed = prepared(train, holdout, train.assign(rare_0=0))
    assert exact_copies(changed, []).train.count == (train["rare_0"] == 0).sum()
    assert exact_copies(changed, ["rare_0"]).train.value == 1


def test_sparse_and_dense_reading_agree(people):
    train, holdout, fresh = (table.drop(columns=table.filter(like="common").columns) for table in people)
    made = pd.concat([train[:100], fresh[100:]])
    thin, thick = prepared(train, holdout, made), prepared(train, holdout, made, dense=RARE)
    assert thin.rare.names
    assert not thick.rare.names
    assert identifiability(thin).pooled.excess == pytest.approx(identifiability(thick).pooled.excess, abs=0.005)
    for_copies = []
    for tables in (thin, thick):
        scores = best_matches(Positions.of(tables), np.random.default_rng(0))
        for_copies.append(scores[: len(train)][tables.train.index < 100])
    # A few differ more, since the look-alikes among real people are found with random keys.
    assert np.quantile(np.abs(for_copies[0] / for_copies[1] - 1), 0.9) < 0.05


def test_rare_flags_count_towards_identity_disclosure(people):
    train, holdout, _ = (table[["sex", "plan", *RARE[:160]]][:300] for table in people)
    risks = [
        identity_disclosure(prepared(train, holdout, train, dense), ["sex", "plan"], None).risk for dense in ((), RARE)
    ]
    assert risks[0] == risks[1]
    assert risks[0].train.value > 0


def test_a_flag_in_other_codes_is_not_covered(people):
    train, holdout, fresh = people
    made = fresh.assign(rare_7=2 - fresh["rare_7"])
    assert uncovered_columns(fresh, prepared(*people)) == {}
    assert list(uncovered_columns(made, prepared(train, holdout, made))) == ["rare_7"]


def test_distances_equal_those_of_the_dense_matrix():
    rng = np.random.default_rng(0)
    matrix = np.c_[rng.random((300, 3)), (rng.random((300, 80)) < 0.05) * rng.uniform(1, 9, 80)].astype(np.float32)
    points = Points(matrix[:, :3], sparse.csr_array(matrix[:, 3:]))
    expected = np.sort(cdist(matrix[:100], matrix[90:]))[:, :20]
    np.testing.assert_allclose(nearest(points[:100], points[90:], 20)[0], expected, atol=1e-3)


def test_a_column_is_rebuilt_from_rare_flags(people):
    train, _, fresh = people
    roles = Roles(treatment="plan", control="HMO", outcome="y")
    study, weights = Study(roles=roles, origin="made up", columns=list(train)), np.linspace(-1, 1, len(RARE))
    rebuilt = Rebuilder(fresh, train, study, np.random.default_rng(0)).each(fresh[RARE].to_numpy() @ weights[:, None])
    np.testing.assert_allclose(rebuilt[:, 0], train[RARE] @ weights, atol=0.01)
