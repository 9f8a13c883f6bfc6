"""The claim itself: what is charged, what one person can change, and what an attacker can find."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from opacus.accountants.analysis.rdp import compute_rdp, get_privacy_spent
from scipy.stats import norm
from support import toy_patients
from support.outcomes import made_up
from support.privacy import TOY_ROLES, audited_epsilon, declared, noisy_answers

from causal_phantom import InputError, make_generator
from causal_phantom.privacy_budget import curator
from causal_phantom.privacy_budget.accounting import Charge, epsilon_of, gaussian, rho_for
from causal_phantom.privacy_budget.measuring import measure
from causal_phantom.privacy_budget.products import UNIT, clipped_products
from causal_phantom.reports.guarantee import most_found

TOY = toy_patients(3000)


def by_opacus(multipliers, delta):
    orders = 1 + np.geomspace(0.01, 500, 2000)
    spent = sum(compute_rdp(q=1, noise_multiplier=multiplier, steps=1, orders=orders) for multiplier in multipliers)
    return get_privacy_spent(orders=orders, rdp=spent, delta=delta)[0]


@pytest.mark.parametrize("epsilon", [1, 3, 10])
def test_the_noise_that_was_really_added_comes_to_epsilon_by_another_library(epsilon, monkeypatch):
    multipliers, with_noise = [], curator.Curator._with_noise

    def watched(self, exact, sensitivity, cost):
        noisy = with_noise(self, exact, sensitivity, cost)
        multipliers.append(noisy.noise / sensitivity)
        return noisy

    monkeypatch.setattr(curator.Curator, "_with_noise", watched)
    answers = noisy_answers(TOY, privacy={"epsilon": epsilon})
    thresholds = [charge for charge in answers.charges if charge.delta]
    assert len(thresholds) == 2 and len(multipliers) + 2 == len(answers.charges)
    multipliers += [(2 * charge.rho) ** -0.5 for charge in thresholds]
    spent = by_opacus(multipliers, 1e-6 - sum(charge.delta for charge in thresholds))
    assert 0.97 * epsilon < spent <= epsilon * 1.0001


def test_the_conversion_gives_the_published_figures():
    assert [rho_for(epsilon, 1e-6) for epsilon in (1, 3, 10)] == pytest.approx([0.0244, 0.185, 1.54], rel=0.005)


@pytest.mark.parametrize("epsilon", [0.5, 3, 10])
def test_the_reports_bound_on_an_attacker_is_above_the_best_attack_on_gaussian_noise(epsilon):
    rho = rho_for(epsilon, 1e-6)
    best = norm.cdf((2 * rho) ** 0.5 + norm.ppf(0.01))
    assert best < most_found(epsilon, 1e-6, rho) < 4 * best


ODD_PEOPLE = [
    {"age": 1e9, "weight": -1e9, "hba1c": 1e-9, "before": 1e6, "after": -1e6, "sex": "\x00other", "diabetic": 7},
    {"age": np.nan, "weight": np.nan, "hba1c": 9, "sex": None, "diabetic": np.nan, "after": 400, "drug": "BETA"},
]


@pytest.mark.parametrize("case", ["outlier", "gaps", "survival"])
def test_no_query_moves_by_more_than_its_sensitivity(case, monkeypatch):
    """The neighbour is given the first table's noisy answers, so it is asked the very same questions."""
    if case == "survival":
        table = made_up("survival", 3000).drop(columns="by_horizon")
        roles, odd = {"treatment": "drug", "control": "none", "outcome": "y", "event": "event"}, {"y": 1e7, "age": 1e4}
    else:
        table, roles, odd = TOY, TOY_ROLES, ODD_PEOPLE[case == "gaps"] | {"person": 1}
    asked, labels, moves = [], [], []
    with_noise, common_labels = curator.Curator._with_noise, curator.Curator.common_labels

    def recorded(self, exact, sensitivity, cost):
        asked.append((exact, noisy := with_noise(self, exact, sensitivity, cost)))
        return noisy

    def replayed(self, exact, sensitivity, cost):
        before, noisy = asked[len(moves)]
        moves.append(np.linalg.norm((exact - before).astype(float)) / sensitivity)
        return noisy

    monkeypatch.setattr(curator.Curator, "_with_noise", recorded)
    monkeypatch.setattr(
        curator.Curator, "common_labels", lambda *given: labels.append(common_labels(*given)) or labels[-1]
    )
    first = noisy_answers(table, roles)
    monkeypatch.setattr(curator.Curator, "_with_noise", replayed)
    monkeypatch.setattr(curator.Curator, "common_labels", lambda *given: labels.pop(0))
    second = noisy_answers(pd.concat([table[:1].assign(**odd), table]), roles)
    assert len(moves) == len(asked) and max(moves) <= 1 and min(moves[-4:]) > 0
    assert first.model_dump(exclude={"charges"}) == second.model_dump(exclude={"charges"})


@given(arrays(float, (1, 6), elements=st.floats(-1e6, 1e6)), st.floats(0.01, 100))
def test_one_rows_products_are_bounded(row, radius):
    for sides in ((row, row), (row[:, :4], row[:, 4:])):
        assert sum(int(value) ** 2 for value in clipped_products(*sides, radius).ravel()) <= UNIT**4


def test_canaries_show_no_more_than_the_claim_but_do_show_noise_that_is_ten_times_too_small(monkeypatch):
    assert audited_epsilon(1) < 1
    monkeypatch.setattr(curator, "gaussian", lambda scale: WithLessNoise(scale))
    assert audited_epsilon(1) > 1


class WithLessNoise:
    def __init__(self, scale):
        self.map, self.scale = gaussian(scale).map, scale

    def __call__(self, exact):
        return gaussian(self.scale / 10)(exact)


def test_the_curator_refuses_to_overspend():
    holder = curator.Curator(TOY, 0.1, 0, charges := [])
    holder.people(Charge("first", "", 0.06))
    with pytest.raises(RuntimeError, match="overspend"):
        holder.people(Charge("second", "", 0.06))
    assert len(charges) == 1


def fit(ledger, **settings):
    return make_generator("private", ledger=str(ledger), **settings).fit(TOY[["age", "sex"]])


def test_a_ledger_adds_up_and_keeps_its_limit(tmp_path):
    ledger = tmp_path / "ledger.json"
    fit(ledger, epsilon=2, lifetime_epsilon=3)
    fit(ledger, epsilon=2)
    entries = json.loads(before := ledger.read_text())["entries"]
    assert 2.7 < by_opacus([(2 * entry["rho"]) ** -0.5 for entry in entries], 0.98e-6) < 3
    with pytest.raises(InputError, match="past its lifetime limit of 3"):
        fit(ledger, epsilon=2)
    with pytest.raises(InputError, match="cannot raise"):
        fit(ledger, epsilon=2, lifetime_epsilon=30)
    assert ledger.read_text() == before


def test_another_file_is_not_taken_for_a_ledger(tmp_path):
    (other := tmp_path / "other.json").write_text("{}")
    with pytest.raises(InputError, match="not a privacy ledger"):
        fit(other)
    assert other.read_text() == "{}"


def test_a_refusal_is_paid_for_and_comes_early(tmp_path):
    ledger = tmp_path / "ledger.json"
    with pytest.raises(InputError, match="control level 'nome'"):
        measure(*declared(TOY, TOY_ROLES | {"control": "nome"}, privacy={"ledger": str(ledger)}), "test")
    assert 0 < epsilon_of(json.loads(ledger.read_text())["entries"][0]["rho"], 1e-6) < 0.7
