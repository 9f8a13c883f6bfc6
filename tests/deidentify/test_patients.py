import numpy as np
import pandas as pd
import pytest
from support import toy_patients, toy_study

from causal_phantom.core.errors import InputError
from causal_phantom.deidentify.identifiers import find_identifiers
from causal_phantom.deidentify.opt_out import read_opt_outs, remove_opt_outs
from causal_phantom.deidentify.patients import deidentify_patients
from causal_phantom.deidentify.settings import DeidentifySettings

N = 600
rng = np.random.default_rng(0)
SERIAL = rng.permutation(N)


def run(table, **settings):
    return deidentify_patients(
        table, toy_study(table, id="person"), DeidentifySettings(**settings), np.random.default_rng(0)
    )


def decision(study, name):
    return next(decision for decision in study.decisions if decision.name == name)


IDENTIFYING = {
    "emails": [f"p{i}@example.org" for i in SERIAL],
    "phones": [f"(555) 010-{i:04d}" for i in SERIAL],
    "social security numbers": [f"000-12-{i:04d}" for i in SERIAL],
    "addresses": [f"{i % 20} Mill Road" for i in SERIAL],
    "web addresses": [f"https://example.org/{i % 20}" for i in SERIAL],
    "IP addresses": [f"192.0.2.{i % 20}" for i in SERIAL],
    "common names": rng.choice(["Mary", "John", "Linda", "James", *(f"Name{c}" for c in "abcdefghij")], N),
    "unique names": ["".join(rng.choice(list("aeioulmnrst"), 7)).title() for _ in SERIAL],
    "notes": [f"seen today and feeling much better than {i % 90} days ago" for i in SERIAL],
    "text codes": [f"X{i:05d}Z" for i in SERIAL],
    "consecutive numbers": SERIAL + 5000,
    "sparse numbers": rng.choice(9_000_000, N, replace=False),
    "phones as floats": 5_550_000_000.0 + rng.choice(9_999_999, N, replace=False),
}
CLINICAL = {
    "viral_load": rng.lognormal(11, 2, N).round(),
    "cost": rng.lognormal(9, 1, N).round(),
    "platelets_per_ul": rng.normal(250_000, 60_000, N).round(),
    "birth_weight": rng.normal(3300, 500, N).round(),
    "serial_troponin": rng.random(N),
    "drug_name": rng.choice(["aspirin", "warfarin"], N),
    "admission_type_id": rng.integers(1, 8, N),
    "number_of_visits": rng.poisson(9, N),
    "diagnosis": [f"E{i % 90 + 10}.{i % 7}" for i in SERIAL],
    "ip_visits": rng.poisson(2, N),
    "has_phone": rng.integers(0, 2, N),
    "white_cell_count": rng.normal(7, 2, N).round(1),
}


@pytest.mark.parametrize("kind", IDENTIFYING)
def test_identifiers_are_found_by_content(kind):
    assert list(find_identifiers(pd.DataFrame({"x1": IDENTIFYING[kind]}), ())) == ["x1"]


@pytest.mark.parametrize(
    "name",
    "LastName first_name City home_phone FAX email SSN MRN member_id account_no licence_plate device_serial "
    "url ip fingerprint photo DOB".split(),
)
def test_identifiers_are_found_by_name(name):
    assert name in find_identifiers(pd.DataFrame({name: [f"v{i % 150}" for i in range(3000)]}), ())


def test_measurements_are_not_mistaken_for_identifiers():
    assert find_identifiers(pd.DataFrame(CLINICAL), ()) == {}


def test_only_the_keys_of_real_tables_are_identifiers(real_data):
    keys = {"nhanes_htn": ["id"], "nhefs": ["seqn"], "diabetes130": ["encounter_id", "patient_nbr"]}
    for name, expected in keys.items():
        table = pd.read_parquet(real_data / f"{name}.parquet")
        for rows in (table, table.sample(500, random_state=0)):
            assert list(find_identifiers(rows, ["drug_list"])) == expected


def test_the_user_is_told_and_can_overrule():
    table = toy_patients(N).assign(x1=IDENTIFYING["sparse numbers"])
    cleaned, study = run(table)
    assert {"x1", "person"}.isdisjoint(cleaned)
    assert "near-unique codes" in decision(study, "Identifiers").columns["x1"]
    assert "x1" in run(table, keep=["X1"])[0]


def test_repeated_people_are_refused_even_if_the_declared_id_is_unique():
    table = toy_patients(N).assign(patient_nbr=np.arange(N).clip(min=1))
    with pytest.raises(InputError, match="one row per patient"):
        run(table)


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


def test_opt_outs_match_however_a_spreadsheet_saved_them(tmp_path):
    (tmp_path / "list.csv").write_text('\ufeffid,reason\n42.0,asked\n"ab7"\n\n')
    listed = read_opt_outs(str(tmp_path / "list.csv"))
    assert remove_opt_outs(pd.Series(["0042", "AB7", "420"]), listed).touched.tolist() == [True, True, False]
    with pytest.raises(InputError, match="right list"):
        remove_opt_outs(pd.Series(["1"], name="id"), listed)
