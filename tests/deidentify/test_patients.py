import numpy as np
import pandas as pd
import pytest
from support import toy_patients, toy_study
from support.data import deidentified

N = 600
rng = np.random.default_rng(0)


def run(table, **settings):
    return deidentified(table, toy_study(table, id="person"), **settings)


def decision(study, name):
    return next(decision for decision in study.decisions if decision.name == name)


def test_the_user_is_told_and_can_overrule():
    table = toy_patients(N).assign(x1=rng.choice(9_000_000, N, replace=False))
    cleaned, study = run(table)
    assert {"x1", "person"}.isdisjoint(cleaned)
    assert "near-unique codes" in decision(study, "Identifiers").columns["x1"]
    assert "x1" in run(table, keep=["X1"])[0]


def test_children_leave_and_the_oldest_are_pooled_or_removed():
    table = toy_patients(N)
    table.loc[:3, "age"] = [17, 18, 89, 97]
    table.loc[4:33, ["age", "sex"]] = [93, "female"]
    cleaned, study = run(table)
    assert cleaned["age"][:3].tolist() == [18, 89, 90]
    assert decision(study, "Ages over 89").people == 31
    assert "sex female" in dict(decision(study, "Ages over 89").groups)
    assert len(run(table, over_89="remove")[0]) == N - 32
    assert run(table.astype({"age": "str"}))[0]["age"].max() == 90


def test_ages_in_other_units_and_forms():
    table = toy_patients(N).drop(columns="age")
    years = np.resize(np.arange(10, 104), N)
    months = run(table.assign(RIDAGEMN=12 * years))[0]["RIDAGEMN"]
    assert (months.min(), months.max()) == (18 * 12, 90 * 12)
    coded = run(table.assign(AGEYRS=np.where(np.arange(N) < 20, 999, years)))[0]["AGEYRS"]
    assert coded.nlargest(21).tolist() == [999] * 20 + [90]
    assert run(table.assign(age=np.where(years > 89, ">89", years.astype(str))))[0]["age"].max() == 90
    bands = pd.cut(years, [0, 18, 65, 85, 95, 200], right=False, labels=["<18", "18-64", "65-84", "85-94", "95+"])
    assert set(run(table.assign(age_group=bands))[0]["age_group"]) == {"18-64", "65-84", "85+"}


def test_a_year_of_birth_becomes_an_age_on_the_day_given():
    table = toy_patients(N)
    cleaned = run(table.assign(year_of_birth=2015 - table["age"]).drop(columns="age"), age_on="2015-06-30")[0]
    assert cleaned["age"].tolist() == table["age"].tolist()
    assert "year_of_birth" not in cleaned


def test_a_birth_date_under_a_neutral_name_is_not_the_anchor(dated):
    born = dated["admitted"].dt.normalize() - pd.to_timedelta(dated["age"] * 365.25 + 30, "D").dt.floor("D")
    cleaned = run(dated.drop(columns="age").assign(d0=born))[0]
    assert cleaned["age"].tolist() == dated["age"].tolist()
    assert not cleaned.filter(like="d0").size


@pytest.fixture
def dated():
    admitted = pd.Timestamp("2020-01-04 23:30") + pd.to_timedelta(
        np.arange(N) * 2, "D"
    )  # the first is a Saturday night
    return toy_patients(N).assign(
        admitted=admitted, left=(admitted + pd.Timedelta(hours=34)).strftime("%Y-%m-%d %H:%M")
    )


def test_times_become_minutes_from_the_anchor_with_flags(dated):
    cleaned, study = run(dated.assign(left=dated["left"].where(dated.index > 0, "2020-01-06 09:30")))
    first = cleaned.iloc[0]
    assert (first["left_minutes"], first["admitted_weekend"], first["left_weekend"]) == (34 * 60, 1, 0)
    assert (first["admitted_night"], first["left_night"]) == (1, 0)
    assert "left_minutes" in study.roles.post_treatment
    assert not any(column.dtype.kind == "M" for _, column in cleaned.items())


def test_the_other_options_for_times(dated):
    assert not any(name.startswith(("admitted", "left")) for name in run(dated, times="remove")[0])
    shifted = run(dated, times="shift")[0]
    assert (shifted["left"] - shifted["admitted"] == pd.Timedelta(hours=34)).all()
    assert (shifted["admitted"] - dated["admitted"]).dt.days.between(1, 366).all()
    truncated = run(dated, times="shift_and_truncate")[0]["admitted"].dropna()
    assert 0 < len(truncated) < N
    assert truncated.between(dated["admitted"].min() + pd.Timedelta(days=366), dated["left"].max()).all()


def test_a_birth_date_becomes_an_age(dated):
    born = pd.Timestamp("1950-01-05") + pd.to_timedelta(np.arange(N), "D")
    cleaned = run(dated.drop(columns="age").assign(date_of_birth=born.strftime("%Y%m%d").astype(int), birth_day=born))[
        0
    ]
    assert cleaned["age"][0] == 69
    assert not any("birth" in name for name in cleaned)


def test_no_zip_code_can_be_told_from_its_area_statistics():
    zips = np.array([*range(2101, 2108), *range(94101, 94105), 3601, 3602, 60601])
    table = toy_patients(N).assign(zip=np.resize(zips, N))
    table["income"] = table["zip"].map(dict(zip(zips, rng.integers(30_000, 90_000, len(zips)), strict=True)))
    cleaned, study = run(table)
    assert set(cleaned["zip"]) == {"021", "941", "000", "606"}
    assert table["zip"].groupby(cleaned["income"]).nunique().min() >= 3
    assert "zip" in study.roles.carried
    pd.testing.assert_series_equal(cleaned["weight"], table["weight"])


@pytest.fixture
def with_areas():
    """Twelve ZIP codes in each of four prefixes, then restricted ones, thin ones, and some that few people have."""
    common = [prefix * 100 + last for prefix in (21, 100, 606, 941) for last in range(12)]
    common += [3601, 3602, 36901, 77201, 30301, 33101, 98101, 98102]
    zips = [*np.resize(common, 2 * N - 8), *range(50101, 50105), *range(70101, 70105)]
    income = {code: 30_000 + 700 * (code % 100) + code // 3 for code in zips} | {2100: np.nan}
    return toy_patients(2 * N).assign(zip=zips, income=pd.Series(zips).map(income))


def test_each_released_zip_area_has_one_profile(with_areas):
    cleaned = run(with_areas)[0]
    assert set(cleaned["zip"]) == {"021", "100", "606", "941", "000", "303", "331", "981", "Other"}
    assert cleaned.groupby("zip")["income"].nunique(dropna=False).max() == 1
    assert with_areas["zip"].groupby(cleaned["income"]).nunique().min() >= 3
    chicago = with_areas.query("60600 <= zip < 60700")["income"].unique().mean()
    assert cleaned.query("zip == '606'")["income"].iloc[0] == pytest.approx(chicago, abs=50)


def test_area_statistics_stay_coarse_when_the_zip_code_is_dropped_or_absent(with_areas):
    dropped = deidentified(with_areas, toy_study(with_areas, id="person", drop=["zip"]))[0]
    assert dropped["income"].equals(run(with_areas)[0]["income"])
    absent = run(with_areas.drop(columns="zip"), area_columns=["income"])[0]
    assert 1 < absent["income"].nunique() <= 5


def test_zip_codes_are_found_under_longer_names_but_their_statistics_are_not():
    table = toy_patients(N).assign(ZipAtAdmission="02139-4307", zip_median_income=rng.integers(30, 90, N) * 1000)
    cleaned = run(table)[0]
    assert set(cleaned["ZipAtAdmission"]) == {"021"}
    assert cleaned["zip_median_income"].equals(table["zip_median_income"])


def test_rare_concepts_lose_the_code_or_the_patient():
    table = toy_patients(N).assign(
        illness=["kuru"] * 10 + ["gout"] * 11 + ["flu"] * (N - 21), has_kuru=[1] * 10 + [0] * (N - 10)
    )
    cleaned, study = run(table)
    assert cleaned["illness"].value_counts().to_dict() == {"flu": N - 21, "gout": 11, "Other": 10}
    assert decision(study, "Rare concepts").unnamed == ["has_kuru"]
    assert set(run(table, rare="patient")[0]["illness"]) == {"flu", "gout"}
