import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from causal_phantom.core.errors import InputError
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.layout import Encoded
from causal_phantom.encoding.marginal import Marginal

N = 3000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def round_trip(table, rng):
    encoder = TableEncoder.fit(table, rng)
    return encoder.decode(encoder.encode(table, rng)), encoder


def from_noise(table, rng):
    """What comes out when a generator has learned nothing but the categories."""
    encoder = TableEncoder.fit(table, rng)
    data = encoder.encode(table, rng)
    return encoder.decode(Encoded(data.codes, 2 * rng.standard_normal(data.scores.shape))), encoder


def test_every_kind_of_column_comes_back_but_for_its_tails(rng):
    table = pd.DataFrame(
        {
            "continuous": rng.lognormal(0, 1, N).round(2),
            "count": rng.poisson(20, N),
            "zero_inflated": rng.gamma(2, 50, N).round() * (rng.random(N) < 0.4),
            "binary": rng.random(N) < 0.3,
            "levels": [f"code{i % 200}" for i in rng.permutation(N)],
            "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, N), "D"),
            "constant": "x",
            "gappy": pd.array(np.where(rng.random(N) < 0.3, None, rng.integers(0, 90, N)), "Int32"),
            "empty": np.nan,
        }
    )
    back, _ = round_trip(table, rng)
    assert back.dtypes.equals(table.dtypes)
    assert back.isna().equals(table.isna())
    changed = ((back != table) & table.notna()).sum()
    assert changed.max() <= 20
    assert changed[["binary", "levels", "constant"]].sum() == 0


@given(st.lists(st.integers(-500, 500), min_size=30, max_size=300), st.sampled_from([1, 0.1, 0.25, 30]))
def test_a_marginal_stays_on_its_grid_and_inside_the_eleventh_values(steps, step):
    values, rng = np.round(np.array(steps) * step, 2), np.random.default_rng(0)
    marginal = Marginal.fit(values, Grid.of(values))
    drawn = marginal.values(np.linspace(-6, 6, 200))
    assert (
        np.sort(values)[10] <= drawn.min() <= drawn.max() <= np.sort(values)[-11]
        or len(set(np.round(values % step, 6))) > 1
    )
    np.testing.assert_allclose(drawn / step, np.rint(drawn / step), atol=1e-6)
    assert (np.diff(drawn) >= 0).all()
    assert np.isfinite(marginal.scores(values, rng)).all()


def test_scores_are_normal_even_for_skewed_counts(rng):
    table = pd.DataFrame({"visits": rng.negative_binomial(3, 0.2, N)})
    assert stats.kstest(TableEncoder.fit(table, rng).encode(table, rng).scores[:, 0], "norm").pvalue > 0.01


def test_a_heap_is_kept_only_if_eleven_people_hold_it(rng):
    days = np.r_[rng.uniform(0, 1000, N).round(3), [365.0] * 60, [730.123] * 10]
    made = Marginal.fit(days, Grid.of(days)).values(rng.standard_normal(200_000))
    assert np.mean(made == 365) == pytest.approx(60 / len(days), rel=0.15)
    assert np.mean(made == 730.123) < 0.1 / len(days)


def test_rare_levels_tails_and_digits_never_come_out(rng):
    lab = np.r_[rng.normal(100, 10, N - 1).round(), 98765.4321]
    names = pd.Categorical(["common"] * (N - 31) + ["kuru"] * 10 + ["other kind"] * 21)
    made, encoder = from_noise(pd.DataFrame({"lab": lab, "illness": names}), rng)
    assert made["lab"].max() <= np.sort(lab)[-11]
    assert (made["lab"] % 1 == 0).all()
    assert "kuru" not in made["illness"].cat.categories
    assert "kuru" not in encoder.model_dump_json()
    assert "98765" not in encoder.model_dump_json()


def test_derived_columns_keep_their_formula(rng):
    a, b, c = (rng.normal(mean, mean / 8, N).round() for mean in (120, 50, 90))
    d = rng.normal(40, 5, N).round(1)
    table = pd.DataFrame(
        {"a": a, "b": b, "total": a + b, "c": c, "d": d, "ratio": (10 * d / c).round(2), "alone": rng.normal(size=N)}
    )
    made, encoder = from_noise(table, rng)
    assert set(encoder.computed) == {"total", "ratio"}
    assert (made["a"] + made["b"] == made["total"]).all()
    assert (10 * made["d"] / made["c"] / made["ratio"] - 1).abs().max() < 0.01


def test_a_column_that_others_nearly_fix_stays_near(rng):
    hemoglobin = rng.normal(14, 1.5, N).round(1)
    table = pd.DataFrame({"hemoglobin": hemoglobin, "hematocrit": (3 * hemoglobin + rng.normal(0, 0.5, N)).round(1)})
    made, encoder = from_noise(table, rng)
    assert not encoder.computed
    assert 0.3 < (made["hematocrit"] - 3 * made["hemoglobin"]).std() < 1.5


def test_columns_fixed_by_one_key_or_by_several_together_stay_so(rng):
    area = rng.integers(0, 60, N)
    table = pd.DataFrame(
        {
            "income": 1000.0 * np.minimum(area, 55),
            "poverty": np.maximum(area, 5) / 100,
            "region": (area // 20).astype(str),
        }
    )
    made, _ = from_noise(table, rng)
    assert set(made.itertuples(index=False)) == set(table.itertuples(index=False))


def test_pounds_stored_as_kilograms_stay_whole_pounds(rng):
    made, _ = from_noise(pd.DataFrame({"kg": rng.normal(170, 25, N).round() * 0.45359237}), rng)
    np.testing.assert_allclose(made["kg"] / 0.45359237, (made["kg"] / 0.45359237).round(), atol=1e-6)


def test_unusable_tables_are_refused(rng):
    with pytest.raises(InputError, match="needs 11 rows"):
        TableEncoder.fit(pd.DataFrame({"a": range(5)}), rng)
    with pytest.raises(InputError, match="'a' holds an infinite value in row 3"):
        TableEncoder.fit(pd.DataFrame({"a": [1, 2, np.inf] + [3] * 20}), rng)
    with pytest.raises(InputError, match="limit is 2,000"):
        TableEncoder.fit(pd.DataFrame(np.zeros((20, 2001))), rng)


def test_every_value_that_cannot_come_back_is_counted(rng):
    table = pd.DataFrame(
        {
            "lab": rng.permutation(np.r_[np.arange(N - 3.0), [np.nan] * 3]),
            "illness": ["common"] * (N - 27) + ["kuru"] * 7 + ["other kind"] * 20,
            "town": [f"town {min(row, 400)}" for row in rng.permutation(N)],
            "sex": rng.choice(["f", "m"], N),
        }
    )
    assert TableEncoder.fit(table, rng).not_reproduced(table) == {
        "rare levels dealt out to common ones": {"illness": 7},
        "rare levels pooled as Other": {"town": 400},
        "extremes pulled in": {"lab": 20},
        "rare gaps filled": {"lab": 3},
    }
