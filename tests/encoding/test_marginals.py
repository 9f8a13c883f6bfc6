"""A marginal keeps the structure that a population has, and not the noise of its sample."""

import numpy as np
import pytest
from scipy.special import ndtri
from scipy.stats import kstest

from causal_phantom.encoding.categorical import is_nominal
from causal_phantom.encoding.digits import find_preferences
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.marginal import Marginal
from causal_phantom.encoding.numeric import NumericCodec
from causal_phantom.encoding.storage import Storage

EVEN_SCORES = ndtri((np.arange(50_000) + 0.5) / 50_000)
SMOOTH = {
    "normal": lambda rng, rows: rng.normal(140, 20, rows).round(),
    "narrow, around a round number": lambda rng, rows: rng.normal(140, 3, rows).round(),
    "skewed": lambda rng, rows: rng.lognormal(4, 1, rows).round(),
    "even": lambda rng, rows: rng.integers(18, 90, rows).astype(float),
    "two humps": lambda rng, rows: rng.normal(rng.choice([60, 120], rows), 15).round(),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def remade(values):
    """Through a saved codec, with fresh scores."""
    rng = np.random.default_rng(1)
    codec = NumericCodec.model_validate_json(NumericCodec.fit(values).model_dump_json())
    states = rng.choice(codec.encode(values, rng)[0], len(EVEN_SCORES))
    return codec.decode(states, EVEN_SCORES)


def pressures(rng, rows):
    """One reading in seven is rounded to ten, and a third of the rest to an even number."""
    steps = rng.choice([10, 2, 1], rows, p=[0.14, 0.29, 0.57])
    return (rng.normal(140, 25, rows) / steps).round() * steps


def means_of_three(rng, rows):
    return ((rng.normal(420, 60, rows) / 2).round() * 2 / 3 + (rng.random(rows) < 0.1) / 2).round(1)


def distance(first, second):
    """The total variation distance between the shares of each value."""
    _, which = np.unique(np.r_[first, second], return_inverse=True)
    weights = np.r_[np.full(len(first), 1 / len(first)), np.full(len(second), -1 / len(second))]
    return np.abs(np.bincount(which, weights)).sum() / 2


@pytest.mark.parametrize("draw", [pressures, means_of_three])
def test_preferred_digits_are_closer_to_the_population_than_the_sample_is(rng, draw):
    sample, population = draw(rng, 1500), draw(rng, 200_000)
    plain = Marginal.fit(sample, Grid.of(sample)).values(EVEN_SCORES)
    assert distance(remade(sample), population) < 0.8 * distance(sample, population) < distance(plain, population)


def test_one_weight_serves_every_multiple(rng):
    values = rng.normal(300, 60, 40_000).round()
    values = values[(values % 10 == 0) | (rng.random(len(values)) < 1 / 3)]
    assert find_preferences(values) == [(10, 0, pytest.approx(3, abs=0.15))]


def test_scores_stay_normal_and_give_the_values_back(rng):
    values = pressures(rng, 3000)
    marginal = Marginal.fit_recorded(values, Grid(step=1))
    scores, inside = marginal.scores(values, rng), values == values.clip(*marginal.bounds)
    assert marginal.preferences and kstest(scores, "norm").pvalue > 0.05
    np.testing.assert_array_equal(marginal.values(scores)[inside], values[inside])


@pytest.mark.parametrize("rows", [500, 5000])
@pytest.mark.parametrize("shape", SMOOTH)
def test_a_smooth_column_gets_hardly_a_knot_or_a_preference(rng, shape, rows):
    fits = [Marginal.fit_recorded(SMOOTH[shape](rng, rows), Grid(step=1)) for _ in range(10)]
    assert sum(len(fit.preferences) for fit in fits) <= 1
    assert np.mean([len(fit.knots) - 2 for fit in fits]) < 2


def test_a_single_heap_is_kept_and_is_no_preference(rng):
    values = np.r_[rng.normal(300, 60, 3000).round(), [300] * 60]
    assert find_preferences(values) == []
    assert (remade(values) == 300).mean() == pytest.approx((values == 300).mean(), rel=0.1)


def test_a_heap_among_unrounded_values_comes_back_exactly(rng):
    values = np.r_[rng.lognormal(0, 1, 3000), [np.pi] * 60]
    assert (remade(values) == np.pi).mean() == pytest.approx(60 / 3060, rel=0.1)


def test_people_beyond_the_range_stay_in_its_tails(rng):
    values = np.sort(rng.normal(size=500))
    made = remade(values)
    assert values[10] <= made.min() and made.max() <= values[-11]
    assert (made > values[-26]).mean() == pytest.approx(0.05, abs=0.01)
    assert (Marginal.fit(values, Grid()).values(EVEN_SCORES) > values[-26]).mean() < 0.04


def test_precise_and_round_values_share_the_range_and_store_nothing_beyond_it(rng):
    values = rng.normal(30, 6, 500)
    values = np.sort(np.where(rng.random(500) < 0.5, values.round(), values.round(1)))
    precise, rounded = NumericCodec.fit(values).marginals
    assert precise.bounds == (values[10], values[-11])
    assert rounded.bounds == (np.ceil(values[10]), np.floor(values[-11]))


@pytest.mark.parametrize("decimals", [5, 14])
def test_ratios_that_come_out_whole_stay_whole(rng, decimals):
    values = rng.lognormal(5, 0.4, 2000).round(decimals)
    assert len(NumericCodec.fit(values).marginals) == 1
    values[:900] = values[:900].round()
    assert (remade(values) % 1 == 0).mean() == pytest.approx(0.45, abs=0.02)


def test_a_few_precise_values_do_not_become_one_made_up_value(rng):
    values = rng.normal(12, 3, 2000)
    values[15:] = values[15:].round(1)
    made = remade(values)
    np.testing.assert_array_equal(made, made.round(1))


def test_a_value_that_hides_the_storage_is_a_spike(rng):
    values = Storage(bits=13, truncated=True, digits=8, decimals=6).store(rng.normal(32, 8, 3000).round(1))
    assert NumericCodec.fit(np.r_[values, [45.507812] * 35]).spikes == [45.507812]


@pytest.mark.parametrize("rows", [1000, 3000, 100_000])
def test_two_humps_are_a_measurement_and_shuffled_shares_are_labels(rng, rows):
    values = rng.normal(rng.choice([5.5, 7.5], rows, p=[0.3, 0.7]), 0.4).round(1).clip(4.7, 8.4)
    distinct, which = np.unique(values, return_inverse=True)
    assert not is_nominal(values)
    assert is_nominal(rng.permutation(distinct)[which])
