"""Registering a generator enrols it here."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from support import toy_patients

from causal_phantom import InputError, load_generator, make_generator
from causal_phantom.generators.registry import GENERATORS, generator_class


def quick(name, seed=0, **settings):
    """Without tuning, which test_budget.py covers, and with little noise in so few rows."""
    brief = {"steps": 60, "sparsity": 1} | ({"epsilon": 100} if name == "private" else {})
    known = generator_class(name).settings_model.model_fields
    return make_generator(name, seed, **{key: value for key, value in brief.items() if key in known} | settings)


def every_dtype(count):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 500, count), "D")
    more = {
        "flag": rng.random(count) < 0.5,
        "maybe": pd.array(rng.choice([True, False, None], count), "boolean"),
        "grade": pd.Categorical(rng.choice(["low", "high"], count), ["low", "high"], ordered=True),
        "boxed": pd.Series(rng.choice(["a", "b", None], count), dtype=object),
        "single": rng.normal(5, 1, count).round(1).astype("float32"),
        "small": rng.integers(0, 100, count).astype("uint8"),
        "day": days,
        "zoned": days.tz_localize("Europe/Paris")[::-1],
        "constant": 7,
        "empty": np.nan,
    }
    return toy_patients(count).drop(columns="person").assign(**more)


TABLE = every_dtype(500)


@pytest.fixture(scope="module", params=GENERATORS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(name):
    return quick(name).fit(TABLE.drop(columns=["day", "zoned"]) if name == "private" else TABLE)


def test_columns_types_and_ranges_are_kept(fitted):
    if fitted.name == "private":  # the real types and ranges would give people away
        assert list(fitted.sample(0)) == [name for name in TABLE if name not in ("day", "zoned")]
        return
    made = fitted.sample(700)
    assert made.index.equals(pd.RangeIndex(700))
    assert made.dtypes.equals(TABLE.dtypes)
    assert made.isna().any().equals(TABLE.isna().any())
    for column in ("age", "weight", "day"):
        assert made[column].between(TABLE[column].min(), TABLE[column].max()).all()
    assert fitted.sample(0).dtypes.equals(TABLE.dtypes)


def test_the_seed_fixes_the_rows_and_nothing_else_is_touched(name):
    real = TABLE.drop(columns=["day", "zoned"]) if name == "private" else TABLE
    table, state = real.copy(), torch.get_rng_state()
    first, again, other = (quick(name, seed).fit(table).sample(50) for seed in (1, 1, 2))
    assert first.equals(again) == (name not in ("dpgan", "private"))  # a seed must not repeat a guarantee's noise
    assert not first.equals(other)
    pd.testing.assert_frame_equal(table, real)
    assert torch.equal(state, torch.get_rng_state())


def test_each_call_gives_new_rows(fitted):
    assert not fitted.sample(50).equals(fitted.sample(50))


def test_a_saved_generator_gives_the_same_rows_without_unpickling(fitted, tmp_path, monkeypatch):
    fitted.save(tmp_path / "model")
    for function in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, function, None)
    monkeypatch.setattr(torch, "load", None)
    first, second, third = (load_generator(tmp_path / "model").sample(100, seed=seed) for seed in (1, 2, 1))
    pd.testing.assert_frame_equal(first, fitted.sample(100, seed=1))
    pd.testing.assert_frame_equal(first, third)
    assert not first.equals(second)


def test_fewer_rows_than_a_batch_are_still_learned(name):
    x = np.random.default_rng(0).normal(size=60)
    table = pd.DataFrame({"x": x, "y": x + np.random.default_rng(1).normal(0, 0.4, 60)})
    kind = generator_class(name)
    unhindered = {"epsilon": 1e6} if "epsilon" in kind.settings_model.model_fields else {}
    generator = make_generator(name, 0, **unhindered).fit(table)
    assert (generator.sample(2000).corr().loc["x", "y"] > 0.5) == kind.links_columns
    assert bool(generator.losses) == ("steps" in kind.settings_model.model_fields)


@pytest.mark.parametrize("columns", [["sex"], ["weight"], ["constant"], ["sex", "drug"]])
def test_tables_of_one_kind_of_column(name, columns):
    expected = TABLE[columns].astype({"constant": float} if (name, columns) == ("private", ["constant"]) else {})
    assert quick(name).fit(TABLE[columns][:100]).sample(20).dtypes.equals(expected.dtypes)


def test_conditional_sampling(fitted):
    made = fitted.sample(300, where="sex = 'female' and age > 65")
    assert len(made) == 300
    assert ((made["sex"] == "female") & (made["age"] > 65)).all()
    with pytest.raises(InputError, match="age > 200"):
        fitted.sample(5, where="age > 200")


def test_any_number_of_rows_comes_in_bounded_batches(fitted):
    sizes = [len(batch) for batch in fitted.batches(20_000)]
    assert sum(sizes) == 20_000
    assert max(sizes) <= 8192


def test_mistakes_are_named(name):
    with pytest.raises(InputError, match="not been fitted"):
        quick(name).sample(1)
    with pytest.raises(InputError, match=r"Unknown setting 'generator\.epoks'"):
        quick(name, epoks=3)


def test_a_pickle_is_not_a_generator(tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps({}))
    with pytest.raises(InputError, match="not a saved generator"):
        load_generator(tmp_path / "model")
