"""Single columns come back in their own form: limits, codes, grids and opening hours."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from causal_phantom.core.censored import read_censored
from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.column_types import ColumnType
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.numeric import NumericCodec
from causal_phantom.encoding.storage import Storage

ROWS = 3000
NUMBER, CATEGORY = PlannedColumn(type="number"), PlannedColumn(type="category")
DATE = PlannedColumn(type="date")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def remade(values, planned=NUMBER):
    """The column through a saved encoder, with fresh scores."""
    rng, frame = np.random.default_rng(1), pd.DataFrame({"x": values})
    encoder = TableEncoder.fit(frame, rng, plan=ColumnPlan(columns={"x": planned}))
    encoder = TableEncoder.model_validate_json(encoder.model_dump_json())
    encoded = encoder.encode(frame, rng)
    encoded.scores[:] = rng.standard_normal(encoded.scores.shape)
    return encoder.decode(encoded).x


def test_censored_results_are_read_at_their_limits():
    read = read_censored(pd.Series(["<5", "> 90", "<=0.1", "≥90", "90+", "-3.5", None]))
    np.testing.assert_array_equal(read, [5, 90, 0.1, 90, 90, -3.5, np.nan])


@pytest.mark.parametrize("other", ["high", "5-10", "<5+", "120/80", "+", "nan"])
def test_other_text_is_not(other):
    assert read_censored(pd.Series(["<5"] * 100 + [other])) is None


def test_limits_come_back_as_written_and_rare_ones_are_not_stored(rng):
    lab = rng.lognormal(2, 0.8, ROWS)
    text = pd.Series([f"{value:.1f}" for value in lab]).mask(lab < 5, "<5").mask(lab > 45, "> 45")
    text[:4], text[4:9] = "<0.37", None
    made = remade(text)
    assert made.dtype == text.dtype
    for result in ("<5", "> 45", "5.0"):
        assert 0 < (made == result).mean() == pytest.approx((text == result).mean(), abs=0.01)
    numbers = made[~made.isin(["<5", "> 45"])].dropna()
    assert numbers.str.fullmatch(r"\d+\.\d").all() and numbers.astype(float).between(5, 45).all()
    assert "0.37" not in ColumnType.of(text, NUMBER).model_dump_json()
    assert ColumnType.of(text, CATEGORY).kind == "text"


@pytest.mark.parametrize(("holders", "returned"), [(15, 15), (10, 0)])
def test_a_missing_code_is_no_quantity(rng, holders, returned):
    values = rng.normal(120, 15, ROWS).round().astype(int)
    values[:holders] = 999
    made = remade(values, PlannedColumn(type="number", missing_codes=[999]))
    assert (made == 999).sum() == returned and made[made != 999].max() < 180 and made.dtype == "int64"


@pytest.mark.parametrize(
    ("first", "dtype"), [(300_000, "int32"), (2**60 + 1, "int64"), (2**60 + 1, "Int64"), (2**63 + 1, "UInt64")]
)
def test_codes_are_exact_and_never_invented(rng, first, dtype):
    codes = pd.Series([first + 3 * int(rank) for rank in rng.zipf(1.4, ROWS) % 900], dtype=dtype)
    if dtype[0].isupper():
        codes[:50] = None
    counts = codes.value_counts()
    made = remade(codes, CATEGORY)
    assert made.dtype == dtype and made.isna().any() == codes.isna().any()
    assert set(made.dropna().tolist()) == set(counts[counts >= 11].index.tolist())


def test_codes_that_are_all_rare_become_gaps():
    assert remade(np.arange(200) * 7, CATEGORY).isna().all()


def test_long_integers_survive_without_a_plan():
    column = pd.Series([2**60 + 1, 2**60 + 2, None], dtype="Int64")
    kind = ColumnType.of(column)
    pd.testing.assert_series_equal(kind.restore(kind.plain(column)), column)
    assert not ColumnType.of(column // 2**10).nominal


def test_decimals_are_numbers(rng):
    made = remade([None] * 20 + [Decimal(f"{value:.2f}") for value in rng.normal(5, 1, ROWS)])
    assert made.dtype == float and made.mean() == pytest.approx(5, abs=0.1) and made.equals(made.round(2))


def first_bytes(values, count):
    dropped = np.uint64(64 - 8 * count)
    return (values.view(np.uint64) >> dropped << dropped).view(float)


def printed(values, digits):
    return np.array([float(f"{value:.{digits}g}") for value in values])


STORED = {
    "three bytes": lambda k: first_bytes(k / 10, 3),
    "three bytes, printed": lambda k: printed(first_bytes(k / 10, 3), 7),
    "four bytes, printed": lambda k: printed(first_bytes(k / 1000, 4), 9),
    "mainframe": lambda k: np.floor(k / 10 * 16.0 ** np.where(k < 160, 3, 2)) / 16.0 ** np.where(k < 160, 3, 2),
    "float32 in a double": lambda k: (k / 10).astype("float32").astype(float),
    "float32": lambda k: (k / 100).astype("float32"),
    "thirds": lambda k: k / 3,
    "thirds, rounded": lambda k: (k / 3).round(1),
    "pounds": lambda k: (k * 0.45359237).round(2),
    "inches": lambda k: (k * 2.54).round(),
    "fahrenheit": lambda k: ((80 + k / 10 - 32) / 1.8).round(2),
}


@pytest.mark.parametrize("form", STORED)
def test_values_sit_on_the_real_grid(rng, form):
    store = STORED[form]
    made = remade(store(rng.normal(180, 30, ROWS).round()))
    assert made.isin(store(np.arange(20.0, 400))).mean() > 0.99 and made.nunique() > 100


@pytest.mark.parametrize("rows", [30, 300, ROWS])
@pytest.mark.parametrize("decimals", [0, 2, 4, 14])
def test_no_grid_is_imagined(rng, rows, decimals):
    for _ in range(10):
        grid = Grid.of(rng.lognormal(5, 0.5, rows).round(decimals))
        assert grid == (Grid(step=1 / 10**decimals, decimals=decimals) if decimals < 14 else Grid())


def test_values_that_are_only_nearly_multiples_keep_their_grid(rng):
    values = 10_000 * rng.integers(20, 60, ROWS)
    values += values // 10_000 % 3
    assert Grid.of(values.astype(float)).step == 1


def test_a_heap_just_off_a_truncated_grid_does_not_hide_it(rng):
    store = STORED["three bytes, printed"]
    values = store(rng.normal(300, 60, ROWS).round())
    values[:40] = 45.50781
    assert remade(values).isin(store(np.arange(1.0, 600))).mean() > 0.98


@pytest.mark.parametrize("imputed", ["one mean", "each their own"])
def test_imputed_values_do_not_refine_the_grid(rng, imputed):
    values = rng.normal(27, 4, ROWS).round(1)
    values[:200] = values.mean() + (imputed != "one mean") * rng.normal(size=200)
    made = remade(values)
    assert (made == made.round(1)).mean() == pytest.approx(1 - 200 / ROWS, abs=0.01)


@pytest.mark.parametrize("zone", [None, "America/New_York", "Asia/Kathmandu"])
def test_opening_hours_are_kept(rng, zone):
    days = pd.Series(rng.choice(pd.bdate_range("2021", "2024", freq="C", weekmask="Mon Tue Thu Fri Sat"), ROWS))
    slots = rng.integers(0, np.where(days.dt.day_of_week == 5, 12, 34))
    seen = (days + pd.to_timedelta(510 + 15 * slots, "min")).dt.tz_localize(zone)
    made = remade(seen, DATE)
    assert made.dtype == seen.dtype
    assert made.dt.strftime("%a %X").isin(seen.dt.strftime("%a %X")).mean() > 0.99
    assert abs(made.median() - seen.median()) < pd.Timedelta(days=40)


def test_busy_weekdays_stay_busy(rng):
    days = pd.date_range("2020", "2022")
    weights = np.array([4, 2, 2, 2, 2, 1, 0])[days.day_of_week]
    made = remade(pd.Series(rng.choice(days, ROWS, p=weights / weights.sum())).dt.date, DATE)
    counts = np.bincount([day.weekday() for day in made], minlength=7)
    assert counts[6] == 0 and counts / ROWS * 13 == pytest.approx([4, 2, 2, 2, 2, 1, 0], abs=0.4)


def test_a_week_is_stored_only_where_there_is_one(rng):
    kind = ColumnType(kind="timestamp", dtype="datetime64[s]")
    times = rng.integers(1.6e9, 1.7e9, ROWS).astype(float)
    assert NumericCodec.fit(times, kind).marginals[0].week is None
    hours = times % 86_400 // 3600
    daytime = NumericCodec.fit(times[((hours >= 8) & (hours < 17)) | (np.arange(ROWS) < 8)], kind)
    snapped = daytime.snap(np.r_[times, np.nan])
    assert np.isnan(snapped[-1]) and set(snapped[:-1] % 86_400 // 3600) == set(range(8, 17))


def test_a_common_value_that_was_stored_at_another_length_comes_back_as_it_was():
    short = Storage(bits=13, truncated=True, digits=7, decimals=6)
    values = short.store(np.random.default_rng(0).normal(7.39, 0.08, 3000).round(2))
    assert NumericCodec.fit(values).spikes == []
    assert NumericCodec.fit(np.r_[values, [7.399998] * 150]).spikes == [7.399998]
