"""The new-user design: its rules, case by case."""

import logging

import numpy as np
import pandas as pd
import pytest
from support import parameters
from support.data import deidentified

from causal_phantom.cohort.code_report import UNMATCHED
from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core.errors import InputError
from causal_phantom.deidentify.doubts import plan_with_doubts
from causal_phantom.deidentify.settings import DeidentifySettings

ZERO = pd.Timestamp("2020-01-01")
STUDY = {
    "design": "new_user",
    "arms": {"a": {"local": "A"}, "b": {"local": "B"}, "c": {"names": "gamma"}},
    "control": "b",
    "outcome": {"icd10": "K92"},
    "history_days": 180,
}
# Each word is a code and its day. Everyone is enrolled in days -1000 to 500, and a fill lasts 30 days.
CASES = {
    "censored": "A:0",
    "bleeds": "B:0 K92.2:100 K92.2:200",
    "bleeds on day 0": "A:0 K92.2:0",
    "bleeds too late": "A:0 K92.2:501",
    "dies": "B:0 dies:50",
    "bleeds and dies": "B:0 K92.2:50 dies:50",
    "third arm": "C:0",
    "refills": "A:0 A:40 A:81 K92.2:300",
    "switches": "A:0 B:20 K92.2:25",
    "ill": "A:0 E11:-365 I10:-30 J45:-31 M10:-366 N18:1 X:0 P:-3 L60:70",
    "had the control": "B:0 L60:-5 E11:-400",
    "bled before": "A:0 K92.2:-1",
    "two arms": "A:0 B:0",
    "short history": "A:0 from:-179",
    "just enough history": "A:0 from:-180",
    "used before enrolment": "A:-1100 B:0",
    "used recently": "A:-200 B:0 from:-190",
    "child": "A:0 born:-6000",
    "no user": "E11:0",
}


def tables_of(cases=CASES):
    rows = {name: [] for name in ("patients", "enrolment", "diagnoses", "fills", "procedures")}
    for case, words in cases.items():
        events = [(code, ZERO + pd.Timedelta(days=int(day))) for code, day in (w.split(":") for w in words.split())]
        own = {"born": pd.Timestamp("1960-06-01"), "from": ZERO - pd.Timedelta(days=1000), "dies": None} | dict(events)
        rows["patients"].append({"patient_id": case, "birth_date": own["born"], "death_date": own["dies"], "sex": "F"})
        rows["enrolment"].append({"patient_id": case, "start": own["from"], "end": ZERO + pd.Timedelta(days=500)})
        for code, date in events:
            event = {"patient_id": case, "date": date, "code": code}
            if code == "P":
                rows["procedures"].append(event | {"name": "Knee X-ray"})
            elif len(code) == 1:
                name = {"A": "alpha", "B": "beta", "C": "gamma 5 mg", "X": "Aspirin 81 MG"}[code]
                rows["fills"].append(event | {"name": name, "days_supply": 30})
            elif code[0].isupper():
                rows["diagnoses"].append(event)
    return {name: pd.DataFrame(found) for name, found in rows.items() if found}


def endings(cohort):
    return {row.patient_id: (row.treatment, row.time, row.event) for row in cohort.itertuples()}


@pytest.fixture(scope="module")
def built(build_on):
    return build_on("duckdb", tables_of(), cohort=STUDY | {"negative_controls": {"nail": {"icd10": "L60"}}})


def test_follow_up_ends_with_the_outcome_death_or_enrolment(built):
    assert endings(built[0]) == {
        "censored": ("a", 500, 0),
        "bleeds": ("b", 100, 1),
        "bleeds on day 0": ("a", 0, 1),
        "bleeds too late": ("a", 500, 0),
        "dies": ("b", 50, 2),
        "bleeds and dies": ("b", 50, 1),
        "third arm": ("c", 500, 0),
        "refills": ("a", 300, 1),
        "switches": ("a", 25, 1),
        "ill": ("a", 500, 0),
        "had the control": ("b", 500, 0),
        "just enough history": ("a", 500, 0),
    }


def test_everyone_left_out_is_counted_with_their_arm(built):
    assert [(step.step, step.removed, step.by_arm) for step in built[1].attrition[1:]] == [
        ("Exposed to a or b or c", 1, {}),
        ("First exposed while enrolled", 2, {"a": 2}),
        ("At least 180 days of history", 1, {"a": 1}),
        ("Only one arm started that day", 1, {}),
        ("Aged 18 to 85", 1, {"a": 1}),
        ("No outcome before day 0", 1, {"a": 1}),
    ]


def test_covariates_cover_the_year_and_the_month_without_the_codes_of_the_study(built):
    cohort, study = built
    flags = cohort.set_index("patient_id").select_dtypes("int8")
    assert set(flags) == {
        *("condition_year_e11", "condition_year_i10", "condition_month_i10", "condition_year_j45"),
        *("drug_year_aspirin_81_mg", "drug_month_aspirin_81_mg"),
        *("procedure_year_knee_x_ray", "procedure_month_knee_x_ray"),
    }
    assert flags.loc["ill"].all()
    assert not flags.drop("ill").any(axis=None)
    assert set(study.roles.covariates(cohort)) == {*flags, "index_date", "index_year", "age", "sex"}


def test_a_negative_control_has_its_own_follow_up(built):
    nail = built[0].set_index("patient_id")[["negative_control_nail_time", "negative_control_nail_event"]]
    assert nail.loc[["ill", "bleeds", "dies"]].to_numpy().tolist() == [[70, 1], [500, 0], [50, 2]]
    assert nail.loc["had the control"].isna().all()


def test_on_treatment_after_a_washout(build_on, engine):
    settings = {"follow": "on_treatment", "grace_days": 10, "washout_days": 180}
    found = endings(build_on(engine, tables_of(), cohort=STUDY | settings)[0])
    assert found["censored"] == ("a", 39, 0)
    assert found["refills"] == ("a", 79, 0)  # day 40 follows the grace period at once, and day 81 does not
    assert found["switches"] == ("a", 20, 0)
    assert found["dies"] == ("b", 39, 0)
    assert found["used before enrolment"] == ("b", 39, 0)
    assert "used recently" not in found  # the washout counts from the end of the supply


def test_time_at_risk_may_start_later_and_end_sooner(build_on):
    found = endings(build_on("duckdb", tables_of(), cohort=STUDY | {"time_at_risk": [51, 100]})[0])
    assert (found["bleeds"], found["refills"]) == (("b", 100, 1), ("a", 100, 0))
    assert not {"dies", "bleeds on day 0", "switches"} & set(found)


def test_an_indication_and_exclusions_look_back_from_day_0(build_on):
    cases = {
        "a": "A:0 M10:0 K92:9",
        "b": "B:0 M10:-900 X:-31",
        "c": "C:0 M10:-1 X:1",
        "indicated later": "A:0 M10:1",
        "on aspirin": "A:0 M10:-1 X:-30",
    }
    rules = {
        "indication": {"icd10": "M10"},
        "exclusions": {"aspirin": {"names": "aspirin", "domain": "drug", "lookback_days": 30}},
    }
    assert list(endings(build_on("duckdb", tables_of(cases), cohort=STUDY | rules)[0])) == ["a", "b", "c"]


@pytest.mark.parametrize(("settings", "last_day"), [({}, 501), ({"study_end": "2020-04-10"}, 100)])
def test_without_enrolment_follow_up_ends_with_the_records(build_on, settings, last_day):
    tables = {name: table for name, table in tables_of().items() if name != "enrolment"}
    cohort, _ = build_on("duckdb", tables, cohort=STUDY | {"history_days": 0} | settings)
    assert endings(cohort)["censored"] == ("a", last_day, 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"arms": STUDY["arms"] | {"d": {"local": "D"}}}, "The arm 'd' matches nobody"),
        ({"exclusions": {"gamma": {"names": "gamma", "domain": "drug"}}}, "Nobody is left in the arm 'c'"),
        ({"outcome": {"icd10": "Z99"}}, "Nobody has cohort.outcome"),
        ({"exclusions": {"aspirin": {"names": "aspirin"}}}, "give it 'domain: drug'"),
        ({"exclusions": {"cancer": {"omop": 443392}}}, "cannot be evaluated: exclusions.cancer"),
        ({"drop": ["time"]}, "has a role in the study"),
        ({"outcome": {"cohort_id": 3}}, "the source has no cohort table"),
    ],
)
def test_a_study_that_would_be_wrong_stops(build_on, settings, message):
    with pytest.raises(InputError, match=message):
        build_on("duckdb", tables_of(), cohort=STUDY | settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"design": "before_after"}, "arms needs 'design: new_user'"),
        ({"control": "z"}, "control must be one of the arms"),
        ({"outcome": {"icd10": "K92", "cohort_id": 3}}, "give either codes"),
        ({"washout_days": 181}, "a washout must be observed"),
    ],
)
def test_settings_that_do_not_fit_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        parameters(cohort=STUDY | settings)


def test_flags_survive_deidentification_whatever_their_words_and_rare_ones_are_counted(build_on, caplog):
    names = [
        *("Contact dermatitis", "Age-related cataract", "Premature birth", "Male infertility", "Postal worker's knee"),
        *("Patient ID check", "Date of last period", "Phone call", "Social security note", "Street drug use"),
        *("Death of spouse", "Hospital admission", "Twin", "TWIN"),
    ]
    rng = np.random.default_rng(0)
    cases = {f"p{n}": f"{'ABC'[n % 3]}:0" + (f" K92:{n % 400}" if rng.random() < 0.3 else "") for n in range(1100)}
    tables = tables_of(cases)
    held = [(case, f"Q{n}0", name) for n, name in enumerate(names) for case in cases if rng.random() < 0.2]
    held = pd.DataFrame([*held, ("p0", "R99", "Rare")], columns=["patient_id", "code", "name"])
    tables["diagnoses"] = pd.concat([tables["diagnoses"], held.assign(date=ZERO - pd.Timedelta(days=99))])
    with caplog.at_level(logging.INFO, "causal_phantom"):
        table, study = deidentified(*build_on("duckdb", tables, cohort=STUDY))
    assert "14 flags kept, and 1 left out" in caplog.text
    assert sum(name.startswith("condition_year_") for name in study.roles.covariates(table)) == len(names)
    assert {study.plan.columns[name].meaning for name in table if name.startswith("condition_")} == {"clinical"}


def test_the_codes_of_each_set_are_listed_and_then_the_others(built):
    listed = {(line.table, line.code_set, line.code): line.rows for line in built[1].codes}
    assert (
        listed["fills", "arms.c", "C"] == listed["fills", UNMATCHED, "X"] == listed["procedures", UNMATCHED, "P"] == 1
    )
    assert listed["diagnoses", "outcome", "K92.2"] == 8
    assert {name for table, name, _ in listed if table == "fills"} == {"arms.a", "arms.b", "arms.c", UNMATCHED}


def test_a_product_that_an_arm_misses_is_counted(build_on, caplog):
    tables, arms = tables_of(), {"alpha": {"local": "A"}, "b": {"local": "B"}}
    build_on("duckdb", tables, cohort=STUDY | {"arms": arms})
    assert "described as" not in caplog.text
    tables["fills"].loc[0, "code"] = "A2"
    build_on("duckdb", tables, cohort=STUDY | {"arms": arms})
    assert "1 records are described as 'alpha' but are not in cohort.arms.alpha" in caplog.text


def test_a_code_set_of_one_icd_is_warned_of_records_in_the_other(build_on, caplog):
    tables = tables_of()
    tables["diagnoses"].loc[0, "code"] = "578.9"
    build_on("duckdb", tables, cohort=STUDY | {"not_covariates": {"both": {"icd10": "E11", "icd9": "250"}}})
    assert "cohort.outcome lists no icd9 codes, so it cannot see 1 records" in caplog.text
    assert "both lists no" not in caplog.text


def test_a_covariate_that_gives_the_arm_away_is_questioned_and_the_answer_works(build_on):
    cases = {f"p{n}": ("A:0 P:0", "B:0", "C:0")[n % 3] + " K92:9" * (n % 5 == 0) for n in range(300)}
    cohort, study = build_on("duckdb", tables_of(cases), cohort=STUDY)
    doubts = plan_with_doubts(cohort, study, ColumnSettings(), DeidentifySettings()).doubts
    drop = [name for doubt in doubts for name in doubt.choices[0].settings["cohort"]["drop"]]
    assert drop == ["procedure_month_knee_x_ray", "procedure_year_knee_x_ray"]
    table, _ = deidentified(*build_on("duckdb", tables_of(cases), cohort=STUDY | {"drop": drop}))
    assert "age" in table and not set(drop) & set(table)


def test_faults_in_the_records_are_counted(build_on):
    _, study = build_on("duckdb", tables_of(CASES | {"untidy": "A:0 A:0 dies:5 K92:6"}), cohort=STUDY)
    found = {(line.table, line.problem): line.rows for line in study.quality}
    assert (found["fills", "Repeated rows"], found["diagnoses", "After death"]) == (1, 1)
