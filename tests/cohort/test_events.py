"""Everyone here is diagnosed on 2020-01-01, day 0, unless a test says otherwise."""

import pandas as pd
import pytest
from support import text_table

from benchmarks.data import hypertension
from causal_phantom.cohort.codes import by_prefix
from causal_phantom.cohort.event_model import open_events
from causal_phantom.cohort.from_events import cohort_from_events
from causal_phantom.errors import InputError
from causal_phantom.sources.snapshot import write_tables

DAY_ZERO = pd.Timestamp("2020-01-01")
SBP = "8480-6"


@pytest.fixture
def build(tmp_path):
    def events(rows):
        table = pd.DataFrame(rows, columns=["patient_id", "day", "code", "value"])
        return table.assign(date=DAY_ZERO + pd.to_timedelta(table["day"], "D")).astype({"value": float})

    def build(
        count,
        diagnoses=(),
        fills=(),
        labs=(),
        patients=None,
        start="2018-01-01",
        own_readings=(),
        opted_out=(),
        **settings,
    ):
        ids = range(1, count + 1)
        usual = [(i, day, SBP, 150 - day / 9) for i in ids if i not in own_readings for day in (0, 90)]
        tables = {
            "patients": pd.DataFrame({"patient_id": ids, "birth_date": pd.Timestamp("1960-06-01")})
            if patients is None
            else patients,
            "enrolment": pd.DataFrame(
                {"patient_id": ids, "start": pd.to_datetime(start), "end": pd.Timestamp("2022-01-01")}
            ),
            "diagnoses": events([*((i, 0, "I10", None) for i in ids), *((*row, None) for row in diagnoses)]),
            "fills": events([(1, 0, "aspirin", None), *((*row, None) for row in fills)]),
            "labs": events([*usual, *labs]),
        }
        write_tables([tables], tmp_path)
        cohort, build.study = cohort_from_events(
            open_events(tmp_path), hypertension(**{"entry": "first_event"} | settings), "test", opted_out
        )
        assert cohort["patient_id"].is_unique
        return cohort.set_index("patient_id")

    return build


def test_the_arm_is_the_one_ingredient_filled_in_days_0_to_30(build):
    fills = [
        (1, 0, "Lisinopril 10 MG"),
        (2, 30, "29046"),
        (3, 31, "lisinopril"),
        (4, 5, "lisinopril / hydrochlorothiazide"),
        (5, 5, "lisinopril"),
        (5, 30, "atenolol"),
        (6, 5, "atenolol"),
        (6, 35, "atenolol"),
        (6, 60, "losartan"),
    ]
    cohort = build(6, fills=fills)
    assert cohort["drug"].to_dict() == {1: "lisinopril", 2: "lisinopril", 3: "none", 6: "atenolol"}
    assert cohort["refills"].to_dict() == {1: 0, 2: 0, 3: 0, 6: 1}
    assert cohort["regimen_changed"].to_dict() == {1: 0, 2: 0, 3: 1, 6: 1}


def test_baseline_is_the_last_reading_and_follow_up_the_nearest_to_day_90(build):
    readings = {
        1: {-90: 160, -10: 155, 1: 999, 30: 998, 80: 140, 101: 130},
        2: {-90: 160, 80: 140, 100: 130},
        3: {-91: 160, 90: 140},
        4: {0: 160, 366: 140},
        5: {0: 160, 365: 141},
    }
    labs = [(i, day, SBP, value) for i, days in readings.items() for day, value in days.items()]
    cohort = build(5, labs=[*labs, (5, 0, SBP, 170)], own_readings=readings)
    assert cohort[["sbp_before", "sbp_after"]].T.to_dict("list") == {1: [155, 140], 2: [160, 140], 5: [165, 141]}


def test_day_0_is_a_covariate_and_day_1_is_not(build):
    days = {1: -1, 2: 0, 3: 1}
    cohort = build(
        3,
        diagnoses=[(i, day, "E119") for i, day in days.items()],
        labs=[(i, day, "2160-0", 1.5) for i, day in days.items()],
    )
    assert cohort["diabetes"].tolist() == [1, 1, 0]
    assert cohort["creatinine"].notna().tolist() == [True, True, False]


def test_exclusions_are_counted_in_order(build):
    diagnoses = [
        (1, -5, "C50.9"),
        (2, 5, "C50.9"),
        (3, -280, "O10"),
        (4, -281, "O10"),
        (5, 0, "G30.1"),
        (1, 0, "G30.1"),
    ]
    assert build(5, diagnoses).index.tolist() == [2, 4]
    removed = {step.step: step.removed for step in build.study.attrition if step.removed}
    assert removed == {"No cancer": 1, "No dementia": 1, "No pregnancy": 1}


def test_age_limits_and_death(build):
    patients = """
        patient_id | birth_date | death_date
        1          | 2002-01-01 | NA
        2          | 2002-01-02 | NA
        3          | 1934-01-02 | NA
        4          | 1934-01-01 | NA
        5          | 1960-01-01 | 2019-12-01
        6          | 1960-01-01 | 2020-03-01
    """
    assert build(6, patients=text_table(patients, ["birth_date", "death_date"]))["age"].to_dict() == {1: 18, 3: 85}


def test_entry_needs_365_days_of_history(build):
    assert build(2, start=["2019-01-01", "2019-01-02"]).index.tolist() == [1]


def test_the_reading_rule_admits_prevalent_users_with_their_prior_drug(build):
    fills = [(1, -100, "atenolol"), (1, -1, "losartan"), (2, 0, "atenolol")]
    cohort = build(2, fills=fills, labs=[(1, -200, SBP, 120), (2, -500, SBP, 170)], entry="first_reading")
    assert (cohort["index_date"] == DAY_ZERO).all()
    assert cohort[["prior_drug", "drug"]].to_numpy().tolist() == [["losartan", "none"], ["none", "atenolol"]]


def test_charlson_follows_its_hierarchy(build):
    diagnoses = [
        (1, -9, "E11.9"),
        (1, -9, "E11.22"),
        (2, -9, "I21.0"),
        (2, -8, "I22"),
        (2, -9, "K74.6"),
        (2, -9, "K72.1"),
    ]
    assert build(3, diagnoses)["charlson_index"].tolist() == [2, 4, 0]


def test_only_the_commonest_drugs_are_kept(build):
    fills = [(1, 0, "losartan"), (2, 0, "losartan"), (3, 0, "atenolol")]
    assert build(4, fills=fills, top_drugs=1)["drug"].to_dict() == {1: "losartan", 2: "losartan", 4: "none"}


def test_opt_outs_leave_first(build):
    assert build(3, opted_out=[2]).index.tolist() == [1, 3]
    assert build.study.attrition[1][:2] == ("Not on the opt-out list", 1)


def test_an_empty_cohort_names_the_criterion(build):
    with pytest.raises(InputError, match=r"empty after 'Aged 70 to 85'.*People in the source: 2 left"):
        build(2, ages=[70, 85])


def test_codes_match_as_text():
    found = pd.Series(["0389", "389", "i63.9", "I6", "I70"])
    assert by_prefix(found, "", ["038.9", "I60-I69"]).tolist() == [True, False, True, False, False]
