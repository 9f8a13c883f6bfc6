"""Each measure against a plain computation that uses nothing of the product's."""

import weakref

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score
from support import toy_patients, toy_study

from causal_phantom.audit.fidelity import resemblance, shapes
from causal_phantom.audit.fidelity.assignment import assignment
from causal_phantom.audit.privacy import disclosure, identifiability, matches
from causal_phantom.audit.privacy.membership import judge_attack, neighbour_scores
from causal_phantom.audit.tables import Tables
from causal_phantom.stats.caching import cached_per_tables
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.intervals import Estimate
from causal_phantom.stats.neighbours import nearest, wasserstein


def prepare(train, holdout, synthetic):
    return Tables.prepare(train, holdout, synthetic, 6000, np.random.default_rng(0))


def sample(count, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "x": rng.normal(size=count),
            "y": rng.random(count),
            "z": rng.normal(size=count),
            "flag": (rng.random(count) < 0.2) * 1,
        }
    )


TRAIN, HOLDOUT, MADE = sample(150, 0), sample(150, 1), sample(150, 2)
TABLES = prepare(TRAIN, HOLDOUT, MADE)
T, H, S = (((table - TRAIN.min()) / (TRAIN.max() - TRAIN.min())).to_numpy() for table in (TRAIN, HOLDOUT, MADE))


def gap(rows, among):
    distances = cdist(rows, among)
    return np.where(distances == 0, np.inf, distances).min(1)


@pytest.mark.parametrize("count", [1, 5, 40])
def test_nearest(count):
    distances, positions = nearest(np.float32(T), np.float32(S), count)
    np.testing.assert_allclose(distances, np.sort(cdist(T, S))[:, :count], atol=1e-4)
    assert (positions[:, 0] == cdist(T, S).argmin(1)).all()


def test_distance_uses_the_real_range():
    real, made = pd.DataFrame({"age": [20, 40, 60, 100]}), pd.DataFrame({"age": [44]})
    space = FeatureSpace.fit(real)
    assert nearest(space.unit(made), space.unit(real))[0].item() == pytest.approx(4 / 80)


def test_wasserstein():
    costs = cdist(S, H)
    assert resemblance.transport(TABLES, np.random.default_rng(0)).synthetic == pytest.approx(
        costs[linear_sum_assignment(costs)].mean()
    )
    annual = np.random.default_rng(0).gamma(2, 4000, (50, 1))
    assert wasserstein(annual, annual + 1000) == pytest.approx(1000)


def test_identifiability():
    weights = 1 / np.array([stats.entropy(np.unique(column, return_counts=True)[1]) for column in np.r_[T, H].T])
    t, h, s = T * weights, H * weights, S * weights
    found = identifiability.identifiability(TABLES)
    assert found.paper.train.value == pytest.approx(np.mean(gap(t, s) < gap(t, t)))
    assert found.paper.holdout.value == pytest.approx(np.mean(gap(h, s) < gap(h, t)))
    assert found.pooled.train.value == pytest.approx(np.mean(gap(t, s) < gap(t, np.r_[t, h])))
    assert found.pooled.holdout.value == pytest.approx(np.mean(gap(h, s) < gap(h, np.r_[t, h])))


def test_nnaa():
    def accuracy(real):
        return (np.mean(gap(real, S) > gap(real, real)) + np.mean(gap(S, real) > gap(S, S))) / 2

    assert identifiability.adversarial_accuracy(TABLES).excess == pytest.approx(accuracy(H) - accuracy(T))


def test_the_neighbour_attacks_scores():
    targets, reference = T[:30], H[:16]
    scores, _ = neighbour_scores(*map(np.float32, (targets, S, reference)))
    bandwidth = np.sqrt(reference.var(0).mean()) * (16 * 6 / 4) ** (-1 / 8)

    def density(points, centres):
        return np.exp(-cdist(points, centres, "sqeuclidean") / (2 * bandwidth**2)).mean(1)

    to_made, to_reference = np.sort(cdist(targets, S)), np.sort(cdist(targets, reference))
    expected = {
        "distance": -to_made[:, 0],
        "calibrated distance": to_reference[:, :5].mean(1) / to_made[:, 0],
        "isolated match": to_made[:, 1:5].mean(1) / to_made[:, 0],
        "density ratio": np.log(density(targets, S) / density(targets, reference)) + np.log(150 / 16),
        "Gen-LRA": [np.log(density(S, np.r_[reference, [x]]) / density(S, reference) * 17 / 16).sum() for x in targets],
    }
    assert list(scores) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(scores[name], values, rtol=2e-3, err_msg=name)


@pytest.mark.parametrize("sign", [1, -1])
def test_auc_and_true_positive_rate_in_either_direction(sign):
    member = np.arange(2000) < 1000
    scores = np.random.default_rng(0).normal(0.5 * member)
    attack = judge_attack("test", sign * scores, member)
    assert attack.auc.value == pytest.approx(roc_auc_score(member, scores))
    assert attack.found.train.value == np.mean(scores[member] > np.sort(scores[~member])[-10])
    assert attack.found.holdout.value <= 0.01


def test_intervals():
    rng = np.random.default_rng(0)
    true = stats.norm.cdf(0.4 / np.sqrt(2))
    intervals = [Estimate.of_auc(rng.normal(0.4, 1, 300), rng.normal(0, 1, 150)) for _ in range(400)]
    assert 0.93 <= np.mean([found.low <= true <= found.high for found in intervals]) <= 0.98
    wilson = Estimate.of_share(np.arange(100) < 10)
    assert (wilson.low, wilson.high) == pytest.approx((0.0552, 0.1744), abs=1e-4)


def test_copies_are_found_in_any_letter_case_and_with_a_fresh_outcome():
    train, holdout = (table.assign(sex="Male") for table in (TRAIN, HOLDOUT))
    made = pd.concat([train[:15].assign(sex="MALE", z=0.0), MADE.assign(sex="Male")])
    found = matches.exact_copies(prepare(train, holdout, made), ignored=["z"])
    assert (found.train.count, found.holdout.count) == (15, 0)
    assert found.p_value == pytest.approx(stats.hypergeom.sf(14, 300, 15, 150))


def test_singling_out():
    made = pd.concat([TRAIN[:10], HOLDOUT[:5], MADE[:25]])  # every row is unique on any three columns
    found = matches.singling_out(prepare(TRAIN, HOLDOUT, made), np.random.default_rng(0))
    assert (found.isolated.train.value, found.isolated.holdout.value) == (10 / 40, 5 / 40)
    assert found.completed == 60 * 40 < found.attempted


def test_attribute_inference():
    def table(known, secret):
        return pd.DataFrame({"age": known, "secret": secret})

    ages, secrets = np.arange(40.0), np.resize(list("abcd"), 40)
    tables = prepare(table(ages, secrets), table(ages, np.where(ages < 10, secrets, "e")), table(ages + 0.1, secrets))
    found = disclosure.attribute_inference(tables, ["age"])
    assert (found.train.value, found.holdout.value) == pytest.approx((1, 0.25))


def test_identity_disclosure_by_hand():
    def table(text):
        return pd.DataFrame([tuple(person) for person in text.split()], columns=["town", "illness"])

    # Town A's one resident is matched and taught a rare illness: risk 1. Of town B's two, one is: risk 1/2.
    # Town C's learn only the illness that most people have, and town D is not matched.
    tables = prepare(table("Ax By Bo Co Co Dz"), table("Eo Eo Eo Eo Eo Ay"), table("Ax By Co Co"))
    found = disclosure.identity_disclosure(tables, ["town"], pd.DataFrame({"town": list("AAAABBBBBCCD")}))
    assert (found.risk.train.value, found.risk.holdout.value) == pytest.approx((1.5 / 6, 0))
    assert found.population_risk == pytest.approx(max(1.5 / 12, (1 / 4 + 1 / 5) / 6))


def test_a_cached_result_belongs_to_its_tables_and_goes_with_them():
    @cached_per_tables
    def column(tables, name):
        return np.array(tables.synthetic[name])

    tables = prepare(TRAIN, HOLDOUT, MADE)
    result = weakref.ref(column(tables, "x"))
    assert column(tables, "x") is result()
    assert column(tables, "y") is not result()
    assert column(TABLES, "x") is not result()
    del tables
    assert result() is None


def test_marginals_share_one_vocabulary():
    real, made = pd.DataFrame({"drug": list("AB") * 10}), pd.DataFrame({"drug": list("BC") * 10})
    assert resemblance.marginals(prepare(real, real, made))["drug"].synthetic == 0.5
    assert resemblance.marginals(TABLES)["x"].synthetic == pytest.approx(
        stats.ks_2samp(MADE["x"], HOLDOUT["x"]).statistic
    )


def test_missingness_patterns():
    real = pd.DataFrame({"a": [1, None] * 10, "b": [1, None] * 10})
    found = resemblance.missingness(prepare(real, real, real.assign(b=[None, 1] * 5 + [1, None] * 5)))
    assert (found.synthetic, found.floor) == (0.5, 0)


def test_correlations():
    made = MADE.assign(z=MADE["x"] + MADE["z"])
    found = shapes.correlations(prepare(TRAIN, HOLDOUT, made))
    np.testing.assert_allclose(found.real, TRAIN.corr("spearman"), atol=0.006)
    expected = (made.corr("spearman") - HOLDOUT.corr("spearman")).abs().to_numpy()[np.triu_indices(4, 1)].mean()
    assert found.gap.synthetic == pytest.approx(expected, abs=0.01)
    assert np.diag(shapes.correlations(prepare(TRAIN, HOLDOUT, TRAIN)).between).tolist() == [1] * 4


def test_detection_of_a_known_shift():
    train, holdout, fresh = (sample(4000, seed) for seed in range(3))
    assert resemblance.detection(prepare(train, holdout, fresh)).value < 0.53
    shifted = resemblance.detection(prepare(train, holdout, fresh.assign(x=fresh["x"] + 2)))
    assert shifted.value == pytest.approx(stats.norm.cdf(2 / np.sqrt(2)), abs=0.025)


def test_arm_shares_balance_and_propensities():
    real = toy_patients(3000).drop(columns="person")
    randomised = real.assign(drug=real["drug"].sample(frac=1, random_state=0).to_numpy())
    found = assignment(prepare(real, real, randomised), toy_study(real))
    treated, control = (real["age"][real["drug"] == arm] for arm in ("beta", "none"))
    assert found.real["beta"].share == len(treated) / 3000
    assert found.real["beta"].balance[0] == pytest.approx(
        (treated.mean() - control.mean()) / np.sqrt((treated.var() + control.var()) / 2), abs=0.01
    )
    apart = {
        side: profiles["none"].propensity_inside[2] - profiles["none"].propensity_outside[2]
        for side, profiles in found
        if side != "balance_correlation"
    }
    assert apart["real"] > 0.15 > 0.02 > apart["synthetic"]
