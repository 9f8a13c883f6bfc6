"""The Book of OHDSI's study on GiBleed, stated in three ways, and a study on Synthea's own export."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from support import EVENTS
from support.data import cohort_from_files

CONCEPTS = {"celecoxib": 1118084, "diclofenac": 1124300, "bleed": 192671}
ENDING = ["patient_id", "index_date", "treatment", "time", "event"]


def study(celecoxib, diclofenac, bleed):
    arms = {"celecoxib": celecoxib, "diclofenac": diclofenac}
    return {"design": "new_user", "arms": arms, "control": "diclofenac", "outcome": bleed, "history_days": 180}


@pytest.fixture(scope="module")
def gibleed(real_data):
    settings = study(*({"omop": concept} for concept in CONCEPTS.values()))
    return cohort_from_files(EVENTS / "omop_gibleed", "omop", cohort=settings)[0]


def test_gibleed_gives_the_figures_of_the_book_of_ohdsi(gibleed):
    counts = gibleed.groupby("treatment")["event"].agg(["size", "sum"])
    assert counts.to_numpy().tolist() == [[1800, 355], [830, 124]]
    treated, time, bled = (gibleed["treatment"] == "celecoxib").to_numpy(), gibleed["time"].to_numpy(), gibleed["event"]
    at_risk = time >= time[bled == 1, None]

    def breslow(log_ratio):
        return np.log(at_risk @ np.exp(log_ratio * treated)).sum() - log_ratio * treated[bled == 1].sum()

    assert np.exp(minimize_scalar(breslow).x) == pytest.approx(1.346, abs=0.0005)
    assert not gibleed.filter(regex="celecoxib|diclofenac|hemorrhage").columns.size


@pytest.fixture(scope="module")
def warehouse(real_data):
    """GiBleed with a cohort table, in which each concept is a cohort."""
    names = ("person", "observation_period", "drug_exposure", "condition_occurrence", "concept", "concept_ancestor")
    tables = {
        name: pd.read_csv(EVENTS / "omop_gibleed" / f"{name.upper()}.csv.gz").rename(columns=str.lower)
        for name in names
    }
    drugs = tables["drug_exposure"][["drug_concept_id", "person_id", "drug_exposure_start_date"]]
    conditions = tables["condition_occurrence"][["condition_concept_id", "person_id", "condition_start_date"]]
    columns = ["cohort_definition_id", "subject_id", "cohort_start_date"]
    return tables | {"cohort": pd.concat([table.set_axis(columns, axis=1) for table in (drugs, conditions)])}


def defined(name, way, folder):
    if way != "atlas":
        return {way: CONCEPTS[name]}
    pytest.importorskip("circe", reason="The extra atlas is not installed")
    item = {"concept": {"CONCEPT_ID": CONCEPTS[name]}, "includeDescendants": True}
    definition = {
        "ConceptSets": [{"id": 0, "name": name, "expression": {"items": [item]}}],
        "PrimaryCriteria": {
            "CriteriaList": [{"ConditionOccurrence" if name == "bleed" else "DrugExposure": {"CodesetId": 0}}],
            "ObservationWindow": {"PriorDays": 0, "PostDays": 0},
            "PrimaryCriteriaLimit": {"Type": "First"},
        },
    }
    (path := folder / f"{name}.json").write_text(json.dumps(definition))
    return {"atlas": str(path)}


def check_the_same_people(ways, engine, gibleed, warehouse, build_on, folder):
    settings = study(*(defined(name, way, folder) for name, way in zip(CONCEPTS, ways, strict=True)))
    cohort, _ = build_on(engine, warehouse, "omop", cohort=settings)
    expected = gibleed[ENDING].astype({"patient_id": int}).sort_values("patient_id", ignore_index=True)
    pd.testing.assert_frame_equal(cohort[ENDING], expected)
    assert not cohort.filter(regex="celecoxib|diclofenac|hemorrhage").columns.size


@pytest.mark.parametrize("engine", ["duckdb", "postgres", "spark"])
def test_atlas_a_cohort_table_and_code_sets_give_the_same_people(engine, gibleed, warehouse, build_on, tmp_path):
    check_the_same_people(("atlas", "cohort_id", "omop"), engine, gibleed, warehouse, build_on, tmp_path)


def test_a_study_on_synthea(real_data):
    folder, arms = EVENTS / "synthea_us_r4_615", {"naproxen": {"names": "naproxen"}, "ibuprofen": {"rxnorm": 310965}}
    settings = {"design": "new_user", "arms": arms, "control": "ibuprofen", "outcome": {"snomed": 444814009}}
    cohort, _ = cohort_from_files(folder, "synthea", {"time_zone": "UTC"}, cohort=settings | {"history_days": 0})

    fills, diagnoses, people = (pd.read_csv(folder / f"{t}.csv.gz") for t in ("medications", "conditions", "patients"))
    fills["arm"] = np.select([fills["DESCRIPTION"].str.contains("Naproxen"), fills["CODE"] == 310965], list(arms), "")
    fills["day"] = pd.to_datetime(fills["START"], utc=True).dt.tz_localize(None).dt.normalize()
    first = fills.query("arm != ''").sort_values("day").drop_duplicates("PATIENT").set_index("PATIENT")
    sinusitis = pd.to_datetime(diagnoses.query("CODE == 444814009").groupby("PATIENT")["START"].min())
    days = (sinusitis.reindex(first.index) - first["day"]).dt.days
    born = pd.to_datetime(people.set_index("Id")["BIRTHDATE"])[first.index]
    kept = ((first["day"] - born).dt.days / 365.25).between(18, 86) & ~(days < 0)
    cohort = cohort.set_index("patient_id")
    assert cohort["treatment"].to_dict() == first["arm"][kept].to_dict()
    assert cohort.query("event == 1")["time"].to_dict() == days[kept].dropna().to_dict()
