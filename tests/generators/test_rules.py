import numpy as np
import pandas as pd
import pytest
from support import toy_patients

from causal_phantom import Roles, make_generator

N = 3000
ROLES = Roles(treatment="drug", control="none", outcome="after", post_treatment=["refills"])


@pytest.fixture(scope="module")
def table():
    rng, table = np.random.default_rng(1), toy_patients(N).drop(columns=["person", "after"])
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 100, N), "D")
    return table.assign(
        refills=rng.integers(0, 4, N) * (table["drug"] != "none"),
        pregnancies=rng.integers(0, 3, N) * (table["sex"] == "female"),
        allergic=(rng.random(N) < 0.2) & (table["drug"] != "alpha"),
        retired=(rng.random(N) < 0.8) & (table["age"] >= 60),
        start=start,
        end=start + pd.to_timedelta(rng.integers(0, 100, N), "D"),
    )


@pytest.fixture(scope="module", params=["adsgan", "autoregressive"])
def made(request, table):
    # Hardly trained, so that only the rules can be what keeps the rows lawful.
    return (
        make_generator(request.param, 0, steps=10, rules=["weight < 100 or sex = 'male'"])
        .fit(table, ROLES)
        .sample(10_000)
    )


def test_inferred_and_declared_rules_hold_in_every_row(made):
    assert (made["refills"][made["drug"] == "none"] == 0).all()
    assert (made["pregnancies"][made["sex"] == "male"] == 0).all()
    assert (made["age"][made["retired"]] >= 60).all()
    assert (made["start"] <= made["end"]).all()
    assert (made["weight"][made["sex"] == "female"] < 100).all()


def test_no_zero_is_inferred_between_treatment_and_a_baseline_covariate(made, table):
    assert (made["allergic"] & (made["drug"] == "alpha")).any()
    unaware = make_generator("autoregressive", 0, steps=10).fit(table).sample(10_000)
    assert not (unaware["allergic"] & (unaware["drug"] == "alpha")).any()


@pytest.mark.parametrize(("holders", "inferred"), [(100, False), (110, True)])
def test_a_zero_needs_eleven_expected_people(holders, inferred):
    rows = np.arange(1000)
    table = pd.DataFrame({"a": rows < holders, "b": rows >= 900})  # a tenth of the holders are expected to have both
    assert bool(make_generator("smote", 0).fit(table).state.inferred.zeros) is inferred


def clinics(rows, offered_share, seed=0):
    """Forty clinics and thirty services. Even in 4,000 rows, no pair of them expects 11 people."""
    rng = np.random.default_rng(seed)
    offered = np.argwhere(rng.random((40, 30)) < offered_share)
    clinic, service = offered[rng.integers(len(offered), size=rows)].T
    return pd.DataFrame({"clinic": [f"c{i}" for i in clinic], "service": [f"s{i}" for i in service]})


def test_services_that_a_clinic_does_not_give_stay_rare():
    table = clinics(4000, 0.3)
    # The people of small clinics are dealt out to large ones, with services that those do not give.
    table.loc[:299, "clinic"] = [f"small{row // 5}" for row in range(300)]
    made = make_generator("autoregressive", 0, steps=10).fit(table).sample(4000)
    assert (made["clinic"] + made["service"]).isin(table["clinic"] + table["service"]).mean() > 0.98


@pytest.mark.parametrize("rows", [600, 2000, 6000])
def test_cells_that_are_empty_by_chance_make_no_rule(rows):
    assert not make_generator("smote", 0).fit(clinics(rows, 1)).state.inferred.zeros


def test_many_small_gaps_make_no_rule_for_the_treatment():
    roles = Roles(treatment="service", control="s0", outcome="after")
    assert not make_generator("smote", 0).fit(clinics(4000, 0.3), roles).state.inferred.zeros
