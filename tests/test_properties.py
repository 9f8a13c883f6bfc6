"""What must hold for any table. The examples are seeded."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import toy_patients, toy_study
from support.data import deidentified

from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.model import fit_outcome_model
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.scoring.scores import true_effects

SEEDS = st.integers(0, 2**32)
COLUMNS = {
    "count": lambda rng, n: pd.Series(rng.poisson(rng.uniform(0.2, 40), n)),
    "lab": lambda rng, n: pd.Series(rng.lognormal(rng.uniform(0, 5), 0.5, n).round(rng.integers(0, 3))),
    "change": lambda rng, n: pd.Series((rng.normal(0, 20, n) * (rng.random(n) < 0.6)).round(1)),
    "label": lambda rng, n: pd.Series(rng.zipf(1.7, n)).map("level {}".format),
    "flag": lambda rng, n: pd.Series(rng.random(n) < rng.uniform(0.1, 0.9), dtype="boolean"),
    "day": lambda rng, n: pd.Series(pd.Timestamp("2001-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D")),
}


@given(
    st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4),
    st.integers(60, 400),
    st.sampled_from([0, 0.3]),
    SEEDS,
)
def test_encoding_gives_back_what_eleven_people_share(kinds, rows, gaps, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({f"{kind} {n}": COLUMNS[kind](rng, rows) for n, kind in enumerate(kinds)})
    table = table.mask(rng.random(table.shape) < gaps)
    encoder = TableEncoder.fit(table, rng)
    back = encoder.decode(encoder.encode(table, rng))
    assert back.dtypes.equals(table.dtypes)
    for name, column in table.items():
        if column.isna().sum() >= 11:
            assert back[name].isna()[column.isna()].all()
        if name in encoder.categorical:
            shared = column.map(column.value_counts()).fillna(0) >= 11
            assert (back[name][shared] == column[shared]).all()
            assert set(back[name].dropna()) <= {*column[shared], "Other"} or not shared.any()
        else:
            known = column.dropna().sort_values()
            inner = known[known.between(known.iloc[10], known.iloc[-11], "neither")]
            assert (back[name][inner.index] == inner).all()
            assert back[name].dropna().between(known.iloc[0], known.iloc[-1]).all()


@given(st.integers(150, 400), st.sampled_from(["ref", "col_7", "Value"]), st.sampled_from(["code", "patient"]), SEEDS)
def test_deidentification_leaves_no_id_date_zip_extreme_age_or_rare_level(rows, name, rare, seed):
    rng = np.random.default_rng(seed)
    planted = {
        name: rng.choice(10**8, rows, replace=False) + 10**8,
        "age": rng.integers(5, 105, rows),
        "zip": rng.choice(["02139", "03601", "94110"], rows),
        "seen": COLUMNS["day"](rng, rows),
        "illness": COLUMNS["label"](rng, rows),
    }
    people = toy_patients(rows, seed).assign(**planted)
    untouched = people.copy()
    table, study = deidentified(people, toy_study(people, id="person"), rare=rare)
    pd.testing.assert_frame_equal(people, untouched)
    assert not {"person", name} & set(table)
    assert table.select_dtypes("datetime").columns.empty
    assert table["age"].between(18, 90).all()
    assert set(table["zip"]) <= {"021", "000", "941", "Other"}
    if "illness" in table:  # where most values are rare, the whole column goes
        assert (table["illness"].value_counts().drop("Other", errors="ignore") >= 11).all()
    assert len(table) + sum(step.removed for step in study.attrition) == rows


@pytest.fixture(scope="module")
def process():
    people = toy_patients(800).drop(columns="person")
    model = fit_outcome_model(people, toy_study(people), NetworkSettings(steps=60), np.random.default_rng(0))
    return DataGeneratingProcess(toy_study(people), model, model.propensity, people)


EFFECT = st.floats(-20, 20)


@given(
    st.fixed_dictionaries(
        {
            "effects": st.fixed_dictionaries({"alpha": EFFECT, "beta": EFFECT}),
            "effect_scale": st.floats(0, 3),
            "noise": st.floats(0.1, 3),
            "hidden": st.integers(0, 2),
            "outcome": st.sampled_from(["observed", "binary"]),
        }
    ),
    st.just({})
    | st.fixed_dictionaries(
        {"assignment": st.just("model"), "confounding": st.floats(0, 3), "overlap": st.floats(0, 1)}
    ),
    SEEDS,
)
def test_the_truth_is_consistent_in_any_scenario(process, dials, assignment, seed):
    scenario, arms = Scenario(**dials, **assignment), process.study.arms
    patients, truth = process.draw(process.reference, scenario, np.random.default_rng(seed))
    assert patients["after"].tolist() == [truth[f"y_{arm}"][row] for row, arm in enumerate(patients["drug"])]
    effects = true_effects(truth, process.study.arm_codes(patients), arms).set_index("arm")["ate"]
    for arm, given_effect in dials["effects"].items():
        planted, errors = given_effect * dials["effect_scale"], truth[f"y_{arm}"] - truth[f"mu_{arm}"]
        assert abs(errors.mean()) < 5 * errors.sem() + 0.005
        if dials["outcome"] == "observed":
            assert effects[arm] == pytest.approx(planted, abs=1e-9)
        else:
            assert effects[arm] * planted >= -1e-12
            assert truth[f"mu_{arm}"].between(0, 1).all()
    if assignment:
        np.testing.assert_allclose(truth.filter(like="propensity_").sum(axis=1), 1)
