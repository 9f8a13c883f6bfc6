"""Table-shaped cases, run on every engine.

Unless a case says otherwise, everyone is diagnosed on day 0 (2020-01-01) and has a pressure of 150 on that day and
of 140 on day 90. The cases share one run, each with patients of its own, since Spark takes seconds for any.
"""

import pandas as pd
import pytest
from support import text_table

from causal_phantom.core.errors import InputError
from causal_phantom.sources.simulator.claims import simulate_claims

DAY_ZERO = pd.Timestamp("2020-01-01")
SBP = "8480-6"
CASES = {
    "arm": """
        patient | table | day | code
        1       | fills | 0   | Lisinopril 10 MG
        2       | fills | 30  | 29046
        3       | fills | 31  | lisinopril
        4       | fills | 5   | lisinopril-hydrochlorothiazide
        5       | fills | 5   | lisinopril
        5       | fills | 30  | atenolol
        6       | fills | 5   | atenolol
        6       | fills | 35  | atenolol
        6       | fills | 35  | atenolol
        6       | fills | 60  | losartan
        7       | fills | 5   | amlodipine 5 MG / atorvastatin 10 MG Oral Tablet
        8       | fills | 5   | 10 ML Lasix 10 MG / ML's Injection
        9       | fills | 5   | aspirin
    """,
    "readings": """
        patient | table | day | code   | value
        1       | labs  | -90 | 8480-6 | 160
        1       | labs  | -10 | 8480-6 | 155
        1       | labs  | 1   | 8480-6 | 199
        1       | labs  | 30  | 8480-6 | 198
        1       | labs  | 80  | 8480-6 | 140
        1       | labs  | 101 | 8480-6 | 130
        2       | labs  | -90 | 8480-6 | 160
        2       | labs  | 80  | 8480-6 | 140
        2       | labs  | 100 | 8480-6 | 130
        3       | labs  | -91 | 8480-6 | 160
        3       | labs  | 90  | 8480-6 | 140
        4       | labs  | 0   | 8480-6 | 160
        4       | labs  | 366 | 8480-6 | 140
        5       | labs  | 0   | 8480-6 | 160
        5       | labs  | 365 | 8480-6 | 141
    """,
    "day_zero": """
        patient | table     | day | code   | value
        1       | diagnoses | -1  | E119   |
        2       | diagnoses | 0   | E119   |
        3       | diagnoses | 1   | E119   |
        1       | labs      | -1  | 2160-0 | 1.5
        2       | labs      | 0   | 2160-0 | 1.5
        3       | labs      | 1   | 2160-0 | 1.5
    """,
    "exclusions": """
        patient | table     | day  | code
        1       | diagnoses | -5   | C50.9
        1       | diagnoses | 0    | G30.1
        2       | diagnoses | 5    | C50.9
        3       | diagnoses | -280 | O10
        4       | diagnoses | -281 | O10
        5       | diagnoses | 0    | 3310
        6       | diagnoses | -9   | 31992008
        7       | diagnoses | -9   | V22.1
    """,
    "charlson": """
        patient | table     | day | code
        1       | diagnoses | -9  | E11.9
        1       | diagnoses | -9  | 25040
        2       | diagnoses | -9  | I21.0
        2       | diagnoses | -8  | 412
        2       | diagnoses | -9  | k74.6
        2       | diagnoses | -9  | 572.2
        3       | diagnoses | -9  | 042
        4       | diagnoses | -9  | 420
        5       | diagnoses | -9  | 93.0
    """,
    "life": """
        patient | born       | died
        1       | 2002-01-01 |
        2       | 2002-01-02 |
        3       | 1934-01-02 |
        4       | 1934-01-01 |
        5       | 1960-01-01 | 2019-12-01
        6       | 1960-01-01 | 2020-03-01
    """,
    "spells": """
        patient | table     | day  | until
        1       | enrolment | -365 |
        2       | enrolment | -364 |
        3       | enrolment | -400 | -100
        3       | enrolment | -300 | -200
        3       | enrolment | -99  | 90
        4       | enrolment | -400 | -100
        4       | enrolment | -98  | 400
        5       | enrolment | -400 | 89
    """,
}
MESS = """
    patient | table     | date                      | code    | value  | unit
    1       | labs      | 2020-01-01                | 85354-9 | 120/80 |
    1       | labs      | 2020-03-31                | 8480-6  | 16     | kPa
    2       | labs      | 2020-01-01 09:00          | 8480-6  | 150    | mm[Hg]
    2       | labs      | 2020-01-01 09:00          | 8480-6  | 150    | mm[Hg]
    2       | labs      | 2020-01-01 10:00          | 8480-6  | 150    | mmHg
    2       | labs      | 2020-01-01 11:00          | 8480-6  | 180    | mmHg
    2       | labs      | 2020-03-31                | 8480-6  | 1.4    | mmHg
    2       | labs      | 2020-03-30                | 8480-6  | high   | mmHg
    2       | labs      | 2020-03-29                | 8480-6  | 99     | psi
    2       | labs      | 2020-03-01                | 8480-6  | 130,5  | mmHg
    2       | labs      | 2019-12-01                | 2160-0  | 88.4   | µmol/L
    2       | labs      | 2019-12-01                | 0000-0  | 1      |
    3       | labs      | 2020-01-02T02:00:00Z      | 85354-9 | 145    |
    3       | labs      | 2020-03-31T12:00:00+01:00 | 8480-6  | 135    |
    3       | fills     | 2023-01-01                | atenolol|        |
    3       | fills     | 2023-01-01                | atenolol|        |
    3       | fills     |                           | atenolol|        |
    4       | fills     | 2020-09-01                | atenolol|        |
"""


def tables_of(cases, diagnosis="I10", reading=(SBP, "150", "140")):
    rows = pd.concat(
        text_table(text, dtype="str").assign(patient_id=lambda case, name=name: f"{name}:" + case["patient"])
        for name, text in cases.items()
    ).reindex(columns=["patient_id", "table", "day", "until", "date", "code", "value", "unit", "born", "died"])
    ids = rows["patient_id"].unique()

    def usual(table, code, *days_and_values):
        has_own = rows["patient_id"][(rows["table"] == table) & (rows["code"].isin([code, "85354-9"]) | (code is None))]
        return [
            pd.DataFrame({"patient_id": ids[~pd.Index(ids).isin(has_own)], "day": day, "value": value}).assign(
                table=table, code=code, until="730"
            )
            for day, value in days_and_values
        ]

    def dates(days):
        return (DAY_ZERO + pd.to_timedelta(days.astype(float), "D")).dt.strftime("%Y-%m-%d")

    people = rows.groupby("patient_id", as_index=False)[["born", "died"]].first().astype("str")
    rows = pd.concat(
        [
            rows,
            *usual("enrolment", None, ("-730", None)),
            *usual("diagnoses", diagnosis, ("0", None)),
            *usual("labs", reading[0], ("0", reading[1]), ("90", reading[2])),
        ],
        ignore_index=True,
    )
    rows = rows.assign(date=rows["date"].astype("str").fillna(dates(rows["day"])), end=dates(rows["until"]))
    rows = rows.astype(dict.fromkeys(["patient_id", "code", "value", "unit"], "str"))
    columns = {"diagnoses": ["code"], "fills": ["code"], "labs": ["code", "value", "unit"], "enrolment": ["end"]}
    tables = {name: rows[rows["table"] == name][["patient_id", "date", *more]] for name, more in columns.items()}
    patients = {"birth_date": people["born"].fillna("1960-06-01"), "death_date": people["died"], "zip": "02139"}
    return tables | {
        "enrolment": tables["enrolment"].rename(columns={"date": "start"}),
        "patients": people[["patient_id"]].assign(**patients),
    }


def of_case(cohort, name):
    assert cohort["patient_id"].is_unique
    own = cohort[cohort["patient_id"].str.startswith(f"{name}:")]
    return own.set_index(own["patient_id"].str.removeprefix(f"{name}:").astype(int))


@pytest.fixture(scope="session")
def built(build_on, engine):
    return build_on(engine, tables_of(CASES))


def test_the_arm_is_the_one_ingredient_filled_in_days_0_to_30(built):
    cohort = of_case(built[0], "arm")
    arms = {1: "lisinopril", 2: "lisinopril", 3: "none", 6: "atenolol", 8: "furosemide", 9: "none"}
    assert cohort["drug"].to_dict() == arms
    assert cohort["refills"].to_dict() == {1: 0, 2: 0, 3: 0, 6: 1, 8: 0, 9: 0}
    assert cohort["regimen_changed"].to_dict() == {1: 0, 2: 0, 3: 1, 6: 1, 8: 0, 9: 0}


def test_baseline_is_the_last_reading_and_follow_up_the_nearest_to_day_90(built):
    pressures = of_case(built[0], "readings")[["sbp_before", "sbp_after"]]
    assert pressures.T.to_dict("list") == {1: [155, 140], 2: [160, 140], 5: [160, 141]}


def test_day_0_is_a_covariate_and_day_1_is_not(built):
    cohort = of_case(built[0], "day_zero")
    assert cohort["diabetes"].tolist() == [1, 1, 0]
    assert cohort["creatinine"].notna().tolist() == [True, True, False]


def test_exclusions_in_any_code_system_are_counted_in_order(built):
    assert of_case(built[0], "exclusions").index.tolist() == [2, 4]
    removed = {step.step: step.removed for step in built[1].attrition}
    assert [removed[f"No {name}"] for name in ("secondary hypertension", "cancer", "dementia", "pregnancy")] == [
        1,
        1,
        1,
        2,
    ]


def test_charlson_follows_its_hierarchy_and_codes_keep_their_zeros(built):
    cohort = of_case(built[0], "charlson")
    assert cohort["charlson_index"].tolist() == [2, 4, 6, 0, 1]
    assert set(cohort["zip"]) == {"02139"}


def test_age_limits_and_death(built):
    assert of_case(built[0], "life")["age"].to_dict() == {1: 18, 3: 85}


def test_history_needs_365_days_in_spells_that_touch(built):
    assert of_case(built[0], "spells").index.tolist() == [1, 3]


def test_mess_is_handled_and_counted(build_on, engine):
    tables = tables_of({"mess": MESS})
    tables["patients"].loc[3, "death_date"] = "2020-03-01"
    tables["patients"] = pd.concat([tables["patients"], tables["patients"][:1]])
    tables["diagnoses"].loc[-1] = ["a stranger", "2020-01-01", "I10"]
    cohort, study = build_on(engine, tables, events={"time_zone": "America/New_York"})
    expected = text_table("""
        sbp_before | sbp_after | dbp | creatinine
        120        | 120.01    | 80  | NA
        160        | 130.5     | NA  | 1.0
        145        | 135       | NA  | NA
    """)
    pd.testing.assert_frame_equal(cohort[list(expected)], expected, check_dtype=False, atol=0.001)
    assert {(finding.table, finding.problem): finding.rows for finding in study.quality if finding.rows} == {
        ("patients", "Repeated rows"): 1,
        ("diagnoses", "Of no known patient, or of one who opted out"): 1,
        ("fills", "Repeated rows"): 1,
        ("fills", "No date"): 1,
        ("fills", "After death"): 1,
        ("fills", "Outside enrolment"): 2,
        ("labs", "Repeated rows"): 1,
        ("labs", "In no code set of this cohort"): 1,
        ("labs", "After death"): 1,
        ("labs", "Time with a zone"): 2,
        ("labs", "Two results in one, such as 120/80"): 1,
        ("labs", "No number"): 2,  # "high", and the missing half of a pair
        ("labs", "Another unit"): 2,
        ("labs", "Unknown unit"): 1,
        ("labs", "Impossible value"): 1,
        ("labs", "Several results on one day"): 3,
    }


def test_diabetes_by_configuration_with_prevalent_users_opt_outs_and_top_drugs(build_on, engine, tmp_path):
    case = """
        patient | table     | day  | code             | value | unit
        1       | fills     | -100 | glipizide        |       |
        1       | fills     | -1   | Glucophage       |       |
        2       | fills     | 0    | metformin 500 MG |       |
        3       | fills     | 0    | 6809             |       |
        3       | labs      | -200 | 4548-4           | 6.0   | %
        3       | labs      | 0    | 4548-4           | 64    | mmol/mol
        3       | labs      | 90   | 4548-4           | 7.1   | %
        4       | fills     | 0    | glipizide        |       |
        5       | diagnoses | -9   | 250.01           |       |
        6       | fills     | 0    | metformin        |       |
        7       | fills     | 0    | lisinopril       |       |
    """
    (tmp_path / "list.txt").write_text("t2d:6")
    cohort, study = build_on(
        engine,
        tables_of({"t2d": case}, "E11.9", ("4548-4", "8.5", "7.5")),
        cohort={"disease": "type_2_diabetes", "entry": "first_reading", "top_drugs": 1},
        deidentify={"opt_out": str(tmp_path / "list.txt")},
    )
    cohort = of_case(cohort, "t2d")
    assert cohort["drug"].to_dict() == {1: "none", 2: "metformin", 3: "metformin", 7: "none"}
    assert cohort["prior_drug"].tolist() == ["metformin", "none", "none", "none"]
    assert cohort["hba1c_before"].round(1).tolist() == [8.5, 8.5, 8.0, 8.5]
    assert (cohort["index_date"] == DAY_ZERO).all()
    assert study.attrition[1][:2] == ("Not on the opt-out list", 1)


def test_an_empty_cohort_shows_the_attrition_and_the_common_unmatched_codes(build_on, engine):
    case = "patient | table | day | code\n1 | diagnoses | 0 | Quillfeather\n"
    case += "\n".join(f"{patient} | fills | 0 | aspirin" for patient in range(1, 13))
    with pytest.raises(InputError, match="empty after 'First diagnosed with or treated for hypertension") as caught:
        build_on(engine, tables_of({"empty": case}, diagnosis="HTN"))
    assert all(part in str(caught.value) for part in ("12  People in the source", "HTN (12 rows)", "aspirin (12 rows)"))
    assert "Quillfeather" not in str(caught.value)


@pytest.mark.parametrize("other", ["postgres", "spark"])
def test_the_engines_agree_row_for_row_on_simulated_claims(build_on, other):
    areas, tables = simulate_claims(3000, seed=4)
    labs = tables["labs"]
    tables["labs"] = pd.concat(
        [labs, labs[::7], *(labs[::step].assign(value=labs["value"] * 1.01**step) for step in (2, 3))]
    )
    (expected, counted), (cohort, study) = (
        build_on(engine, areas | tables, cohort={"entry": "first_reading"}) for engine in ("duckdb", other)
    )
    assert len(expected) > 1000
    pd.testing.assert_frame_equal(cohort, expected, check_exact=True)
    assert study == counted
