"""The public event folders, against a plain computation that uses nothing of the product."""

import csv
import gzip
import json
from collections import Counter, defaultdict
from datetime import date
from statistics import mean

import pytest
from support import EVENTS, QUICK
from support.data import cohort_from_files

from causal_phantom.cli.configuration import with_overrides
from causal_phantom.core.errors import InputError
from causal_phantom.kedro_ext.session import run_pipeline

pytestmark = pytest.mark.usefixtures("real_data")
NO_HISTORY = {"history_days": 0}
INGREDIENTS = """
    amlodipine atenolol azilsartan bumetanide captopril carvedilol chlorothiazide chlorthalidone clonidine diltiazem
    doxazosin enalapril felodipine furosemide hydralazine hydrochlorothiazide irbesartan labetalol lisinopril losartan
    metolazone metoprolol nadolol nicardipine nifedipine prazosin propranolol ramipril sacubitril spironolactone
    torsemide valsartan verapamil
""".split()


def rows(folder, table):
    with gzip.open(EVENTS / folder / f"{table}.csv.gz", "rt", newline="") as file:
        return list(csv.DictReader(file))


def day(text):
    return date.fromisoformat(text[:10]) if text else date.max


def fills_of(lines, patient, start, product):
    fills = defaultdict(list)
    for line in lines:
        words = line[product].lower().replace("-", " ").split()
        for ingredient in INGREDIENTS:
            if line[start] and any(word.startswith(ingredient) for word in words):
                fills[line[patient]].append((day(line[start]), ingredient))
    return fills


def plain_cohort(people, diagnosed, excluded, fills, readings):
    """By patient: arm, baseline and follow-up. `people` maps each to their birth and death."""
    found = {}
    for patient, (born, died) in people.items():
        zero = min([*diagnosed[patient], *(when for when, _ in fills[patient])], default=None)
        if zero is None or zero > died or any(0 <= (zero - when).days <= days for when, days in excluded[patient]):
            continue
        age = zero.year - born.year - ((zero.month, zero.day) < (born.month, born.day))
        by_day = defaultdict(list)
        for moment, value in set(readings[patient]):
            if 40 <= value <= 300 and day(moment) <= died:
                by_day[(day(moment) - zero).days].append(value)
        before, after = [d for d in by_day if -90 <= d <= 0], [d for d in by_day if 31 <= d <= 365]
        drugs = {drug for when, drug in fills[patient] if 0 <= (when - zero).days <= 30 and when <= died}
        if 18 <= age <= 85 and before and after and len(drugs) < 2:
            nearest = min(after, key=lambda d: (abs(d - 90), d))
            pressures = (round(mean(by_day[d]), 4) for d in (max(before), nearest))
            found[patient] = (min(drugs, default="none"), *pressures)
    return found


def as_plain(cohort):
    values = cohort[["drug", "sbp_before", "sbp_after"]].round(4).itertuples(index=False, name=None)
    return dict(zip(cohort["patient_id"].astype(str), values, strict=True))


def test_synthea_uk_agrees_for_every_patient():
    folder = "synthea_uk_1000"
    people = {line["Id"]: (day(line["BIRTHDATE"]), day(line["DEATHDATE"])) for line in rows(folder, "patients")}
    diagnosed, readings = defaultdict(list), defaultdict(list)
    for line in rows(folder, "conditions"):
        assert line["CODE"] == "59621000"
        diagnosed[line["PATIENT"]].append(day(line["START"]))
    for line in rows(folder, "observations"):
        if line["CODE"] == "8480-6":
            readings[line["PATIENT"]].append((line["DATE"], float(line["VALUE"])))
    fills = fills_of(rows(folder, "medications"), "PATIENT", "START", "DESCRIPTION")
    expected = plain_cohort(people, diagnosed, defaultdict(list), fills, readings)
    assert len(expected) > 350
    assert len(Counter(arm for arm, *_ in expected.values())) == 3
    assert as_plain(cohort_from_files(EVENTS / folder, "synthea", cohort=NO_HISTORY)[0]) == expected


def mimic_exclusion(code, version):
    """For how many days the code excludes, or None."""
    if version == "10":
        for_good = code.startswith(("R030", "I15", "C", "F01", "F02", "F03", "G30", "G310", "G3183"))
        pregnant = code.startswith(("O", "Z33", "Z34", "Z3A"))
    else:
        cancer = "140" <= code[:3] <= "208" or code.startswith(("2090", "2091", "2092", "2093", "2097"))
        for_good = cancer or code.startswith(("7962", "405", "290", "2941", "2942", "3310", "3311", "33182"))
        pregnant = "630" <= code[:3] <= "679" or code.startswith(("V22", "V23", "V27"))
    return 10**6 if for_good else 280 if pregnant else None


def test_mimic_agrees_for_every_patient():
    folder = "mimic_iv_demo"
    people = {
        line["subject_id"]: (date(int(line["anchor_year"]) - int(line["anchor_age"]), 1, 1), day(line["dod"]))
        for line in rows(folder, "patients")
    }
    admitted = {line["hadm_id"]: day(line["admittime"]) for line in rows(folder, "admissions")}
    hypertension = {"10": ("I10", "I119", "I129", "I1310"), "9": ("401", "40290", "40310", "40390", "40490")}
    diagnosed, excluded, readings = defaultdict(list), defaultdict(list), defaultdict(list)
    for line in rows(folder, "diagnoses_icd"):
        patient, code, when = line["subject_id"], line["icd_code"].strip(), admitted[line["hadm_id"]]
        if code.startswith(hypertension[line["icd_version"]]):
            diagnosed[patient].append(when)
        if days := mimic_exclusion(code, line["icd_version"]):
            excluded[patient].append((when, days))
    for line in rows(folder, "omr"):
        if line["result_name"] in ("Blood Pressure", "Blood Pressure Sitting"):
            readings[line["subject_id"]].append((line["chartdate"], float(line["result_value"].split("/")[0])))
    fills = fills_of(rows(folder, "prescriptions"), "subject_id", "starttime", "drug")
    expected = plain_cohort(people, diagnosed, excluded, fills, readings)
    assert expected
    cohort, _ = cohort_from_files(EVENTS / folder, "events", {"mapping": "mimic_iv"}, cohort=NO_HISTORY)
    assert as_plain(cohort) == expected


@pytest.mark.parametrize(("folder", "source"), [("synthea_us_r4_615", "synthea"), ("omop_synthea27nj", "omop")])
def test_a_folder_gives_a_cohort(folder, source):
    cohort, study = cohort_from_files(EVENTS / folder, source)
    assert len(cohort) == study.attrition[-1].remaining > 0
    assert cohort["sbp_before"].between(90, 220).all()


@pytest.mark.parametrize(
    ("folder", "source", "explanation"),
    [
        ("omop_synthea1k_random_values", "omop", "values of sbp are impossible"),
        ("omop_synpuf_50", "omop", "empty after 'A baseline sbp"),
        ("synthea_us_csv_27", "synthea", "empty after 'A baseline sbp"),
    ],
)
def test_a_folder_without_a_cohort_says_why(folder, source, explanation):
    with pytest.raises(InputError, match=explanation):
        cohort_from_files(EVENTS / folder, source, cohort=NO_HISTORY)


def test_diabetes_from_synthea_by_configuration_alone():
    settings = {"disease": "type_2_diabetes", "entry": "first_reading", "follow_up_days": [60, 400]}
    cohort, study = cohort_from_files(EVENTS / "synthea_us_r4_615", "synthea", cohort=settings | NO_HISTORY)
    assert study.roles.outcome == "hba1c_after"
    assert (cohort["hba1c_before"] >= 6.5).all()
    assert "metformin" in {*cohort["drug"], *cohort["prior_drug"]}


@pytest.mark.thorough
def test_synthea_uk_goes_through_to_a_release_on_the_evidence_of_shadow_models(tmp_path):
    settings = {"seed": 0, "source": "synthea", "events": {"path": str(EVENTS / "synthea_uk_1000")}}
    run_pipeline("synthesize", tmp_path, with_overrides(settings | {"cohort": NO_HISTORY}, QUICK))
    audit = json.loads((tmp_path / "private/audit.json").read_text())
    assert audit["verdict"] == "pass"
    assert audit["privacy"]["informed"]["shadow_models"] == 12
    assert "Attrition flow chart" in (tmp_path / "private/report.html").read_text()
