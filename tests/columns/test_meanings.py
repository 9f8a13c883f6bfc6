import numpy as np
import pandas as pd
import pytest
from support.column_examples import CLINICAL, IDENTIFYING

from causal_phantom.columns.ages import age_band
from causal_phantom.columns.planning import plan_or_describe

N = 600
rng = np.random.default_rng(0)
SERIAL = rng.permutation(N)


def identifiers(table):
    return plan_or_describe(table, None).meaning("identifier")


def planned(name, values):
    return plan_or_describe(pd.DataFrame({name: values}), None).columns[name]


BY_CONTENT = {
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
MEASUREMENTS = {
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


@pytest.mark.parametrize("kind", BY_CONTENT)
def test_identifiers_are_found_by_content(kind):
    assert list(identifiers(pd.DataFrame({"x1": BY_CONTENT[kind]}))) == ["x1"]


@pytest.mark.parametrize(
    "name",
    "LastName first_name City home_phone FAX email SSN MRN member_id account_no licence_plate device_serial "
    "url ip fingerprint photo DOB".split(),
)
def test_identifiers_are_found_by_name(name):
    assert name in identifiers(pd.DataFrame({name: [f"v{i % 150}" for i in range(3000)]}))


def test_measurements_are_not_mistaken_for_identifiers():
    assert identifiers(pd.DataFrame(MEASUREMENTS)) == []


def test_only_the_keys_of_real_tables_are_identifiers(real_data):
    keys = {"nhanes_htn": ["id"], "nhefs": ["seqn"], "diabetes130": ["encounter_id", "patient_nbr"]}
    for name, expected in keys.items():
        table = pd.read_parquet(real_data / f"{name}.parquet")
        for rows in (table, table.sample(500, random_state=0)):
            assert identifiers(rows) == expected


@pytest.mark.parametrize("rows", [400, 3000])
def test_the_model_written_examples(rows):
    def meanings(examples):
        return {name: planned(name, make(np.random.default_rng(1), rows)).meaning for name, make in examples.items()}

    removed, coarsened = {"identifier", "birth_date", "birth_year", "date", "zip"}, {"age", "age_band"}
    # The reader splits 120/80 into two numbers before the plan sees it.
    assert [name for name, meaning in meanings(CLINICAL).items() if meaning in removed] == ["bp"]
    assert [name for name, meaning in meanings(IDENTIFYING).items() if meaning not in removed | coarsened] == []


@pytest.mark.parametrize(
    ("name", "values", "meaning"),
    [
        ("age75", rng.integers(0, 2, N), "clinical"),
        ("age_group", rng.integers(1, 6, N), "clinical"),
        ("age_z", rng.normal(size=N), "clinical"),
        ("Alter", rng.integers(20, 99, N), "age"),
        ("discharge_day", rng.geometric(0.25, N), "clinical"),
        ("discharge_day", rng.integers(1, 32, N), "identifier"),
        ("visitdt", rng.integers(21_000, 22_000, N), "identifier"),
        ("cost_to_date", rng.integers(21_000, 22_000, N), "clinical"),
        ("zip_code", rng.choice(["yes", "no"], N), "clinical"),
        ("surgeon", rng.choice(["A", "B", "C"], N), "clinical"),
        ("x", rng.choice(["Anna Brindlewick", "Peter Oakhollow", "Zed Quarn"], N), "identifier"),
        ("x", rng.choice(["Smith fracture", "Jones fracture", "Colles fracture"], N), "clinical"),
        ("x", rng.choice(["", "her son asked us not to ring at home"], N), "identifier"),
        ("x", rng.choice(["I have no problems in walking about", "I am confined to bed"], N), "clinical"),
    ],
)
def test_a_name_counts_only_where_the_values_agree(name, values, meaning):
    assert planned(name, values).meaning == meaning


def test_age_bands():
    labels = ["[10-20)", "18 to 24", "<18", "17 and under", "85+", "over 64", "70s", "adult"]
    assert list(map(age_band, labels)) == [
        (10, 20),
        (18, 25),
        (0, 18),
        (0, 18),
        (85, np.inf),
        (65, np.inf),
        (70, 80),
        None,
    ]


def with_code(values, code, count):
    return np.r_[np.full(count, code), values[count:]]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (with_code(rng.normal(130, 15, N).round(), 999, 1), [999]),
        (with_code(rng.normal(0, 8, N).round(1), -99, 20), [-99]),
        (with_code(rng.integers(0, 2, N), 9, 2), [9]),
        (with_code(with_code(rng.integers(1, 6, N), 7, 12), 9, 6), [7, 9]),
        (with_code(rng.lognormal(7, 1, N).round(), 9999, 30), [9999]),
        (with_code(rng.normal(80, 14, N).round(), 0, 30), [0]),
        (with_code(rng.geometric(0.4, N) - 1, -1, 15), [-1]),
        (with_code(rng.lognormal(7, 1, N).round(), 0, 200), []),
        (rng.integers(0, 10, N), []),
        (rng.integers(-1, 2, N), []),
        (rng.normal(97, 2, N).round().clip(max=99), []),
        (rng.integers(18, 100, N), []),
    ],
)
def test_missing_value_codes(values, codes):
    assert planned("x", values).missing_codes == codes


def test_the_tail_of_a_count_is_hardly_ever_taken_for_a_code():
    counts = [np.random.default_rng(seed).negative_binomial(2, 0.3 + seed / 400, 50 + 10 * seed) for seed in range(200)]
    assert sum(bool(planned("x", values).missing_codes) for values in counts) <= 2


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x", rng.choice(rng.integers(10**5, 10**7, 20), N), "category"),
        ("site_number", rng.integers(1, 20, N), "category"),
        ("nights_in_hospital", rng.poisson(5, N), "number"),
        ("baseline_cd4", rng.integers(200, 400, N), "number"),
        ("x", rng.choice([250, 500, 850, 1000, 2000], N), "number"),
        ("x", rng.choice([14, 30, 91, 182, 365, 730, 1095], N), "number"),
        ("x", np.where(rng.random(N) < 0.3, "<5", rng.integers(5, 80, N).astype(str)), "number"),
        ("x", [f"{code:04d}" for code in rng.integers(380, 420, N)], "category"),
    ],
)
def test_codes_are_categories_and_quantities_are_numbers(name, values, kind):
    assert planned(name, values).type == kind
