"""The flag model, which draws a wide table's flags for autoregressive and adsgan."""

import logging

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from support.wide import CONFOUNDERS, wide_patients

from causal_phantom import load_generator, make_generator
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.generators.flags.columns import FLAG_COUNT, without_flags
from causal_phantom.pipelines.encode.nodes import fit_encoder

ROLES = Roles(treatment="drug", control="usual", outcome="outcome")
QUICK = {"autoregressive": {"steps": 200}, "adsgan": {"steps": 10}}


@pytest.fixture(scope="module")
def real():
    table, rng = wide_patients(4000, 200).drop(columns="outcome"), np.random.default_rng(1)
    chance, rows = rng.random((4, len(table))), np.arange(len(table))
    return table.assign(
        pregnancy=(table["sex"] == "F") & (chance[0] < 0.02),
        complication=((table["dx_00004"] == 1) & (chance[1] < 0.3)).astype("int8"),
        side_effect=((table["drug"] == "new") & (chance[2] < 0.03)).astype("int8"),
        ten_people=(rows < 10).astype("int8"),
        all_but_ten=(rows >= 10).astype("int8"),
    )


@pytest.fixture(scope="module")
def generator(real):
    return make_generator("autoregressive", 0, **QUICK["autoregressive"]).fit(real, ROLES)


@pytest.fixture(scope="module")
def made(generator):
    return generator.sample(40_000, seed=0)


def differences(table, flags):
    means = table.groupby("drug")[flags].mean()
    return ((means.loc["new"] - means.loc["usual"]) / table[flags].std()).to_numpy()


def test_the_table_keeps_its_form_and_the_encoder_sees_no_flag(real, generator, made):
    pd.testing.assert_series_equal(made.dtypes, real.dtypes)
    assert len(generator.state.encoder.types) == 6


def test_frequencies_and_the_number_of_flags_are_kept(real, made):
    flags = real.filter(like="dx_").columns[real.filter(like="dx_").sum() >= 11]
    counts = real[flags].sum()
    errors = (made[flags].mean() * len(real) - counts) / np.sqrt(counts)
    assert np.sqrt((errors**2).mean()) < 1
    assert ks_2samp(real[flags].sum(axis=1), made[flags].sum(axis=1)).statistic < 0.04


def test_confounders_keep_their_strength(real, generator):
    """Given the real people's other columns, so that only the flag model is judged."""
    rng, encoder, flags = np.random.default_rng(0), generator.state.encoder, list(generator.state.flags)
    others = pd.concat([without_flags(real, flags)] * 10, ignore_index=True)
    held = generator._flag_model.draw(encoder.encode(others, rng), others[FLAG_COUNT].to_numpy(), encoder.layout, rng)
    made = pd.DataFrame(held.T, columns=flags).assign(drug=others["drug"])
    before, after = differences(real, CONFOUNDERS), differences(made, CONFOUNDERS)
    assert after @ before / (before @ before) == pytest.approx(1, abs=0.1)


def test_what_never_goes_together_stays_apart_but_overlap_remains(made):
    assert set(made.loc[made["pregnancy"], "sex"]) == {"F"}
    assert set(made.loc[made["complication"] == 1, "dx_00004"]) == {1}
    assert 0 < (made.loc[made["side_effect"] == 1, "drug"] == "usual").mean() < 0.2


def test_what_under_eleven_people_have_is_not_reproduced_and_is_counted(real, made, caplog):
    assert (made["ten_people"].max(), made["all_but_ten"].min()) == (0, 1)
    table = real.assign(outcome=0.0)
    holders = real.filter(like="dx_").sum()
    with caplog.at_level(logging.INFO, "causal_phantom"):
        fit_encoder(table, Study(roles=ROLES, origin="made up", columns=list(table)), 0)
    assert f"left at 0: {10 + holders[holders < 11].sum()} values" in caplog.text
    assert "set to 1: 10 values, in all_but_ten (10)" in caplog.text


def test_a_high_sparsity_leaves_little_fitted(real, generator, caplog):
    with caplog.at_level(logging.INFO, "causal_phantom"):
        strict = make_generator("autoregressive", 0, steps=20, sparsity=8).fit(real, ROLES)
    assert len(strict._flag_model.weights) < len(generator._flag_model.weights) / 5
    never = (strict.sample(20_000).filter(like="dx_").sum() == 0) & (real.filter(like="dx_").sum() >= 11)
    assert never.any()
    assert "flags are left at 0" in caplog.text


@pytest.mark.parametrize("name", QUICK)
def test_conditions_seeds_and_saving_work_on_flags(real, name, tmp_path):
    rule = "dx_00000 + dx_00001 < 2"
    generator = make_generator(name, 0, steps=10, sparsity=1, rules=[rule]).fit(real[:600], ROLES)
    rows = generator.sample(100, where="dx_00000 = 1", seed=3)
    assert (len(rows), rows["dx_00000"].min(), rows["dx_00001"].max()) == (100, 1, 0)
    generator.save(tmp_path / "model")
    pd.testing.assert_frame_equal(load_generator(tmp_path / "model").sample(100, where="dx_00000 = 1", seed=3), rows)
    assert list(generator.sample(0)) == list(real)


def test_other_generators_refuse_what_they_cannot_hold():
    with pytest.raises(InputError, match="use autoregressive or adsgan"):
        make_generator("medgan").fit(wide_patients(50, 2001))
