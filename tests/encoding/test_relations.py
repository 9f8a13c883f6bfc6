"""Formulas and bands are found where they hold, and nowhere else."""

import numpy as np
import pandas as pd
import pytest

from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.layout import Encoded

N = 3000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def unlinked(table, rng, plan=None):
    """Rows whose variables are independent, from an encoder that has been saved and loaded."""
    encoder = TableEncoder.model_validate_json(TableEncoder.fit(table, rng, plan=plan).model_dump_json())
    data = encoder.encode(table, rng)
    codes = rng.permuted(data.codes, axis=0).clip(min=0)
    return encoder.decode(Encoded(codes, rng.standard_normal(data.scores.shape))), encoder


def agree(made, expected, tolerance=1e-6):
    return np.isclose(made, expected, rtol=0, atol=tolerance, equal_nan=True).mean()


def stage_of(egfr):
    return pd.cut(egfr, [0, 30, 45, 60, 90, 999], right=False, labels=["G4", "G3b", "G3a", "G2", "G1"]).astype(object)


def questionnaire(rng, items, rows=N):
    mood = rng.normal(size=rows)
    return pd.DataFrame({f"q{i}": np.digitize(mood + rng.normal(size=rows), [0.3, 1.2, 2]) for i in range(items)})


@pytest.mark.parametrize("decimals", [0, 1, 9])
@pytest.mark.parametrize("mistyped", [0, 12])
def test_a_stage_follows_its_number_and_the_number_keeps_its_tails(rng, decimals, mistyped):
    egfr = pd.Series(rng.normal(80, 22, N).clip(5, 150).round(decimals)).mask(rng.random(N) < 0.1)
    table = pd.DataFrame({"egfr": egfr, "stage": stage_of(egfr)})
    table.loc[table.index[egfr > 60][:mistyped], "stage"] = "G4"
    made, encoder = unlinked(table, rng)
    assert (made.stage.fillna("") == stage_of(made.egfr).fillna("")).mean() > 0.998
    assert (made.egfr < 45).mean() == pytest.approx((egfr < 45).mean(), rel=0.25)
    assert not egfr.isin(encoder.computed["stage"].rule.steps[0].cuts).any()
    corrected = encoder.not_reproduced(table).get("values corrected to follow the columns that fix them", {})
    assert corrected.get("stage", 0) == mistyped


def test_a_stage_keeps_gaps_of_its_own_and_values_where_the_number_is_missing(rng):
    egfr = pd.Series(rng.normal(80, 22, N).clip(5, 150).round())
    table = pd.DataFrame({"egfr": egfr, "stage": stage_of(egfr)}).mask(rng.random((N, 2)) < 0.2)
    made, _ = unlinked(table, rng)
    both = made.dropna()
    assert (both.stage == stage_of(both.egfr)).mean() > 0.995
    assert made.stage.isna().mean() == pytest.approx(0.2, abs=0.03)
    assert made.stage[made.egfr.isna()].nunique() >= 4


def test_bands_may_be_many_two_sided_or_set_for_each_sex(rng):
    def with_bands(table):
        return table.assign(
            age_band=table.age // 5 * 5,
            abnormal=(table.potassium < 3.5) | (table.potassium > 5),
            anaemia=np.where(table.hb < np.where(table.sex == "f", 12, 13), "yes", "no"),
        )

    numbers = {"age": rng.integers(18, 90, N), "potassium": rng.normal(4.2, 0.5, N), "hb": rng.normal(13.5, 1.5, N)}
    table = pd.DataFrame(numbers).round(1).mask(rng.random((N, 3)) < 0.05).assign(sex=rng.choice(["f", "m"], N))
    made, _ = unlinked(with_bands(table), rng)
    pd.testing.assert_frame_equal(made, with_bands(made))


def test_a_diagnosis_that_only_goes_with_a_number_is_no_band_nor_is_the_treatment(rng):
    hba1c = rng.normal(6, 1, N).round(1)
    table = pd.DataFrame(
        {
            "hba1c": hba1c,
            "diabetes": hba1c + rng.normal(0, 0.2, N) > 6.5,
            "rare": (hba1c > 8) & (rng.random(N) < 0.6),
            "drug": np.where(hba1c > 7, "metformin", "none"),
        }
    )
    assert not TableEncoder.fit(table, rng, ["drug"]).computed
    assert list(TableEncoder.fit(table, rng).computed) == ["drug"]


def test_people_who_crowd_on_one_value_are_no_typing_errors(rng):
    days = np.minimum(rng.integers(1, 90, N), 30)
    table = pd.DataFrame({"days": days, "dead": days < 30})
    assert list(TableEncoder.fit(table, rng).computed) == ["dead"]
    table.loc[table.index[days == 30][:20], "dead"] = True
    assert not TableEncoder.fit(table, rng).computed


def test_a_level_that_under_eleven_people_hold_gets_no_band(rng):
    lab = rng.permutation(N) / 10
    table = pd.DataFrame({"lab": lab, "grade": np.select([lab < 1, lab < 100], ["critical", "low"], "normal")})
    encoder = TableEncoder.fit(table, rng)
    assert encoder.computed["grade"].rule.steps[0].levels == ["low", "normal"]
    assert "critical" not in encoder.model_dump_json()


@pytest.mark.parametrize(("items", "rows"), [(9, 300), (9, N), (30, N)])
def test_items_add_up_despite_typing_errors(rng, items, rows):
    parts = questionnaire(rng, items, rows)
    table = parts.assign(total=parts.sum(axis=1), age=rng.integers(18, 90, rows))
    table.loc[0, "total"], table.loc[1, "q0"], table.loc[2, "total"] = 999, 333, table.total[2] + 1
    made, encoder = unlinked(table, rng)
    assert list(encoder.computed) == ["total"]
    assert (made[list(parts)].sum(axis=1) == made.total).all()


@pytest.mark.parametrize("gaps", ["spread", "skipped", "own"])
def test_items_with_gaps_add_up(rng, gaps):
    whole = questionnaire(rng, 12)
    parts = whole.mask(rng.random(whole.shape) < 0.04)
    total = (
        whole.sum(axis=1).mask(rng.random(N) < 0.1) if gaps == "own" else parts.sum(axis=1, skipna=gaps == "skipped")
    )
    made, _ = unlinked(parts.assign(total=total), rng)
    assert made.total.isna().mean() == pytest.approx(total.isna().mean(), abs=0.03)
    made = made.dropna() if gaps == "own" else made
    assert agree(made.total, made[list(parts)].sum(axis=1, skipna=gaps == "skipped")) == 1


def test_a_missing_value_code_is_not_added_up(rng):
    def with_total(parts):
        return parts.assign(total=parts.sum(axis=1).mask((parts == 99).any(axis=1), 99))

    parts = questionnaire(rng, 9).mask(rng.random((N, 9)) < 0.02, 99)
    plan = ColumnPlan(columns={name: PlannedColumn(type="number", missing_codes=[99]) for name in [*parts, "total"]})
    made, _ = unlinked(with_total(parts), rng, plan)
    pd.testing.assert_frame_equal(made, with_total(made[list(parts)]))


def test_a_weighted_index_is_found_among_many_flags(rng):
    flags = pd.DataFrame(rng.random((N, 200)) < rng.uniform(0.005, 0.15, 200)).add_prefix("dx") * 1
    flags["dx16"] = (np.arange(N) < 4) * 1
    weights = np.r_[[1] * 10, 2, 2, 2, 3, 6, 6, 6, np.zeros(183, int)]
    made, encoder = unlinked(flags.assign(index=flags @ weights, frail=flags @ weights >= 3), rng)
    assert (made[list(flags)] @ weights == made["index"]).all()
    assert (made.frail == (made["index"] >= 3)).all()
    assert "dx16" not in encoder.computed["index"].rule.parents  # four people's weight is not stored


def test_chains_of_formulas_hold_with_zeros(rng):
    def with_formulas(t):
        t = t.assign(drugs=(t.packs * t.price).round(2), hospital=(t.inpatient + t.outpatient).round(2))
        t = t.assign(total=(t.hospital + t.drugs).round(2), change=t.after - t.before)
        t = t.assign(bmi=(t.weight / (t.height / 100) ** 2).round(1), share=(t.inpatient / t.total).round(3))
        return t.assign(obese=(t.bmi >= 30) * 1, pressure=((t.sbp + 2 * t.dbp) / 3).round(1))

    table = pd.DataFrame(
        {
            "inpatient": rng.lognormal(8.5, 1, N).round(2) * (rng.random(N) < 0.2),
            "outpatient": rng.lognormal(6.5, 1, N).round(2) * (rng.random(N) < 0.8),
            "packs": rng.poisson(1, N),
            "price": rng.lognormal(3, 0.5, N).round(2),
            "height": rng.normal(169, 10, N).round(),
            "weight": rng.lognormal(4.35, 0.2, N).round(1),
            "sbp": rng.normal(130, 15, N).round(),
            "dbp": rng.normal(80, 9, N).round(),
            "before": rng.integers(0, 11, N),
            "after": rng.integers(0, 11, N),
        }
    )
    made, encoder = unlinked(with_formulas(table), rng)
    expected = with_formulas(made)
    assert set(encoder.computed) == set(made) - set(table)
    assert min(agree(made[name], expected[name]) for name in encoder.computed) > 0.99


def test_a_small_part_is_found_beside_heavy_tails(rng):
    shapes = {"stays": (9, 1.8, 0.1), "visits": (6, 1.5, 0.8), "fees": (2, 1, 0.7), "transport": (7, 1, 0.03)}
    parts = pd.DataFrame(
        {
            name: rng.lognormal(size, spread, N).round(2) * (rng.random(N) < p)
            for name, (size, spread, p) in shapes.items()
        }
    )
    made, _ = unlinked(parts.assign(total=parts.sum(axis=1).round(2)), rng)
    assert agree(made.total, made[list(parts)].sum(axis=1)) == 1


def test_subscales_and_their_total_hold_with_a_reversed_item(rng):
    def with_totals(t):
        t = t.assign(body=t.q0 + t.q1 + t.q2 + t.q3, mind=t.q4 + t.q5 + t.q6 + (3 - t.q7))
        return t.assign(total=t.body + t.mind, mean=((t.body + t.mind) / 8).round(3))

    made, encoder = unlinked(with_totals(questionnaire(rng, 8)), rng)
    assert set(encoder.computed) == {"body", "mind", "total", "mean"}
    pd.testing.assert_frame_equal(made, with_totals(made))


@pytest.mark.parametrize("rows", [60, 300, N])
def test_columns_that_only_correlate_get_no_formula(rng, rows):
    parts = questionnaire(rng, 20, rows)
    sparse = pd.DataFrame(rng.poisson(0.02, (rows, 100))).add_prefix("visits")
    table = parts.join(sparse).assign(rating=parts.sum(axis=1) + rng.integers(-1, 2, rows))
    assert not TableEncoder.fit(table, rng).computed
