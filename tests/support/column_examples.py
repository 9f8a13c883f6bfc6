"""Columns that must be kept, and columns that Safe Harbor would remove or coarsen.

The names, the values and the labels are model-written. They come from no real table and no person has adjudicated
them. They were written without sight of the code that classifies columns.

Each entry is a function (rng, n) -> n values, meant for some hundreds of rows or more, with one row per person.
"""

import uuid
from collections.abc import Callable

import numpy as np
import pandas as pd

Maker = Callable[[np.random.Generator, int], pd.Series]


def pick(levels: str | list) -> Maker:
    """Earlier levels are commoner. Text is split at each bar."""
    levels = levels.split("|") if isinstance(levels, str) else levels
    weights = 1 / np.arange(2, len(levels) + 2)
    return lambda rng, n: pd.Series(rng.choice(levels, n, p=weights / weights.sum()))


def rounded(values: np.ndarray, digits: int) -> pd.Series:
    return pd.Series(values.round(digits) if digits else values.round().astype("int64"))


def normal(mean: float, sd: float, digits: int = 0, low: float = 0, high: float = np.inf) -> Maker:
    return lambda rng, n: rounded(rng.normal(mean, sd, n).clip(low, high), digits)


def skewed(median: float, sigma: float, digits: int = 0) -> Maker:
    return lambda rng, n: rounded(median * rng.lognormal(0, sigma, n), digits)


def between(low: int, high: int) -> Maker:
    return lambda rng, n: pd.Series(rng.integers(low, high + 1, n))


def count(mean: float) -> Maker:
    return lambda rng, n: pd.Series(rng.negative_binomial(2, 2 / (2 + mean), n))


def flag(share: float) -> Maker:
    return lambda rng, n: pd.Series((rng.random(n) < share).astype("int64"))


def running(start: int) -> Maker:
    return lambda rng, n: pd.Series(np.arange(start, start + n))


def keys(low: int, high: int) -> Maker:
    return lambda rng, n: pd.Series(low + rng.choice(high - low, n, replace=False))


def pattern(shape: str) -> Maker:
    """# is a digit, ? a capital and % a hexadecimal digit."""
    choices = {"#": "0123456789", "?": "ACDEFGHJKMNPRTUVWXY", "%": "0123456789abcdef"}

    def make(rng, n):
        places = [rng.choice(list(choices.get(sign, sign)), n) for sign in shape]
        return pd.Series(map("".join, zip(*places, strict=True)))

    return make


def text(template: str, *parts: Maker) -> Maker:
    return lambda rng, n: pd.Series(map(template.format, *(part(rng, n) for part in parts), strict=True))


def then(maker: Maker, change: Callable[[pd.Series], pd.Series]) -> Maker:
    return lambda rng, n: change(maker(rng, n))


def gappy(maker: Maker, share: float) -> Maker:
    return lambda rng, n: maker(rng, n).mask(rng.random(n) < share)


def few(maker: Maker, most: int) -> Maker:
    """Values that many people share, as they do a doctor or a postcode."""
    return lambda rng, n: pick(maker(rng, most).tolist())(rng, n)


def moments(first: int, last: int, form: str | None = None) -> Maker:
    def make(rng, n):
        minutes = rng.integers(0, (last - first + 1) * 365 * 1440, n)
        values = pd.Series(pd.Timestamp(first, 1, 1) + pd.to_timedelta(minutes, "min"))
        return values.dt.strftime(form) if form else values

    return make


def days_since(epoch: str, first: int, last: int) -> Maker:
    return then(moments(first, last), lambda values: (values - pd.Timestamp(epoch)).dt.days)


def uuids(rng: np.random.Generator, n: int) -> pd.Series:
    return pd.Series([str(uuid.UUID(bytes=rng.bytes(16), version=4)) for _ in range(n)])


YES_NO = pick("No|Yes")
DRUG = pick(
    "Metformin|Lisinopril|Atorvastatin Calcium|Amlodipine Besylate|Levothyroxine Sodium|Metoprolol Tartrate|Omeprazole|"
    "Losartan Potassium|Insulin Glargine|Warfarin Sodium|Sertraline|Furosemide|Gabapentin|Apixaban|Prednisone"
)
DISEASE = pick(
    "Essential hypertension|Type 2 diabetes mellitus without complications|Atrial fibrillation|Pneumonia, unspecified "
    "organism|Chronic obstructive pulmonary disease with acute exacerbation|Acute kidney failure, unspecified|Sepsis|"
    "Parkinson's disease|Crohn's disease of small intestine|Hodgkin lymphoma|Urinary tract infection"
)
GIVEN = pick(
    "Mary|James|Maria|John|Linda|Robert|Wei|Fatima|David|Susan|Ahmed|Priya|Michael|Elena|José|Aiko|Kwame|Olga|Thomas|"
    "Grace|Noah|Ingrid|Tariq|Chloe|Mateo|Nia|Henry|Zofia|Arjun|Ruth|Liam|Mei|Omar|Hannah|Pedro|Amara|Sven|Leila"
)
_COMMON = "Smith Garcia Nguyen Johnson Patel Brown Kim Miller O'Brien Lopez Chen Williams Müller Khan Davis".split()
_MADE_UP = [
    start + end
    for end in ("worth", "son", "berg", "ini", "wick", "ley", "ovich", "field", "ford", "stein", "by", "ez")
    for start in ("Fake", "Mock", "Sample", "Dummy", "Noname", "Fictive", "Pretend", "Bogus", "Notreal", "Sham")
]
SURNAME = pick([name for pair in zip(_COMMON, _MADE_UP, strict=False) for name in pair] + _MADE_UP[len(_COMMON) :])
PERSON = text("{} {}", GIVEN, SURNAME)
TOWN = pick(
    "Boston|Worcester|Springfield|Lowell|Cambridge|New Bedford|Brockton|Quincy|Lynn|Fall River|Newton|Somerville|"
    "Framingham|Haverhill|Waltham|Malden|Medford|Taunton|Chicopee|Revere|Peabody|Pittsfield|Amherst|Salem|Truro"
)
ADDRESS = text(
    "{} {} {}", between(1, 4999), pick("Main|Oak|Maple|Church|Mill|Park|Elm|Lake|Union"), pick("St|Ave|Road|Lane|Dr")
)
PHONE = pattern("(6##) 555-01##")
ZIP = few(between(10001, 99950), 150)
AGE = normal(68, 16, low=18, high=103)

CLINICAL: dict[str, Maker] = {
    # Trials and CDISC
    "STUDYID": pick("ABC-301|ABC-302"),
    "SITEID": pick(list(range(701, 719))),
    "ARMCD": pick("PBO|LOW|HIGH"),
    "TRT01P": pick("Placebo|Xanomeline Low Dose|Xanomeline High Dose"),
    "AGEU": pick("YEARS"),
    "AGEGR1": pick("65-80|<65|>80"),
    "AGEGR1N": between(1, 3),
    "SEX": pick("F|M"),
    "RACE": pick("WHITE|BLACK OR AFRICAN AMERICAN|ASIAN|AMERICAN INDIAN OR ALASKA NATIVE"),
    "ETHNIC": pick("NOT HISPANIC OR LATINO|HISPANIC OR LATINO"),
    "COUNTRY": pick("USA|DEU|CAN|JPN|POL|BRA"),
    "SAFFL": pick("Y|N"),
    "BMIBL": normal(27, 5, 1, 15),
    "MMSETOT": normal(19, 4, high=30),
    "DURDIS": skewed(36, 0.7, 1),
    "TRTDURD": between(1, 212),
    "CUMDOSE": then(between(1, 212), lambda days: days * 54),
    "VISITNUM": between(1, 12),
    "AEDECOD": pick("HEADACHE|NAUSEA|APPLICATION SITE PRURITUS|DIZZINESS|RASH|SINUS BRADYCARDIA|BACK PAIN"),
    "AEBODSYS": pick(
        "Nervous system disorders|Skin and subcutaneous tissue disorders|Cardiac disorders|General disorders and "
        "administration site conditions|Respiratory, thoracic and mediastinal disorders"
    ),
    "AEPTCD": pick([10019211, 10028813, 10013573, 10037844, 10047700, 10012735, 10016256, 10003988]),
    "DCDECOD": pick("COMPLETED|ADVERSE EVENT|WITHDRAWAL BY SUBJECT|LOST TO FOLLOW-UP|PHYSICIAN DECISION"),
    "LBSTRESN": skewed(24, 0.5, 1),
    "ecog": pick([0, 1, 2, 3]),
    "karnof": pick([100, 90, 80, 70, 60]),
    "cd40": skewed(340, 0.35),
    "strat": between(1, 3),
    # OMOP
    "gender_concept_id": pick([8532, 8507]),
    "race_concept_id": pick([8527, 8516, 8515, 0, 8657]),
    "condition_concept_id": pick([320128, 201826, 313217, 255573, 4329847, 192671, 80180, 40481087, 4112343, 260139]),
    "drug_concept_id": few(between(19000000, 46300000), 80),
    "visit_concept_id": pick([9202, 9201, 9203, 262]),
    "unit_concept_id": pick([8840, 8753, 8554, 8876]),
    "concept_name": DISEASE,
    "condition_source_value": few(pattern("?##.#"), 200),
    "value_as_number": skewed(95, 0.4, 1),
    "days_supply": pick([30, 90, 7, 14, 60, 28]),
    "refills": count(1.5),
    # NHANES
    "RIAGENDR": pick([2, 1]),
    "RIDRETH3": pick([3, 4, 1, 6, 2, 7]),
    "DMDEDUC2": pick([4, 5, 3, 2, 1]),
    "DMDHHSIZ": between(1, 7),
    "INDFMPIR": normal(2.6, 1.6, 2, high=5),
    "BPXSY1": then(normal(62, 9), lambda half: 2 * half),
    "BMXWAIST": normal(99, 16, 1),
    "LBXGH": skewed(5.6, 0.13, 1),
    "LBXPLTSI": normal(245, 62, low=20),
    "URXUMA": gappy(skewed(8, 1.3, 2), 0.05),
    "SMQ020": pick([2, 1]),
    "PAD680": pick([240, 480, 360, 300, 600, 120, 180, 720]),
    "DR1TKCAL": skewed(1950, 0.45),
    "WTMEC2YR": skewed(28000, 0.9, 6),
    "SDMVSTRA": between(134, 148),
    "SDMVPSU": between(1, 2),
    # Synthea
    "MARITAL": gappy(pick("M|S|D|W"), 0.2),
    "ENCOUNTERCLASS": pick("ambulatory|wellness|outpatient|urgentcare|emergency|inpatient"),
    "CODE": pick([444814009, 195662009, 10509002, 59621000, 162864005, 15777000, 271737000, 68496003, 840539006]),
    "DESCRIPTION": pick(
        "Viral sinusitis (disorder)|Acute viral pharyngitis (disorder)|Body mass index 30+ - obesity (finding)|"
        "General examination of patient (procedure)|Encounter for check up (procedure)|Prediabetes"
    ),
    "REASONDESCRIPTION": gappy(DISEASE, 0.5),
    "HEALTHCARE_EXPENSES": skewed(420000, 1, 2),
    "HEALTHCARE_COVERAGE": skewed(11000, 1.4, 2),
    "INCOME": skewed(58000, 0.6),
    "QALY": normal(42, 18, 4),
    # MIMIC
    "admission_type": pick("EW EMER.|OBSERVATION ADMIT|URGENT|SURGICAL SAME DAY ADMISSION|ELECTIVE"),
    "admission_location": pick("EMERGENCY ROOM|PHYSICIAN REFERRAL|TRANSFER FROM HOSPITAL|WALK-IN/SELF REFERRAL"),
    "discharge_location": pick("HOME|HOME HEALTH CARE|SKILLED NURSING FACILITY|REHAB|HOSPICE"),
    "first_careunit": pick("Medical Intensive Care Unit (MICU)|Coronary Care Unit (CCU)|Trauma SICU (TSICU)"),
    "insurance": pick("Medicare|Private|Medicaid|Self Pay"),
    "itemid": pick([220045, 220210, 220277, 220179, 220180, 223761, 50912, 50971]),
    "icd9_code": pick("4019|4280|42731|41401|5849|25000|2724|51881|5990|53081|V5861|0389"),
    "los": skewed(2.3, 0.9, 4),
    "sapsii": normal(37, 14),
    "gcs_min": pick([15, 14, 13, 3, 10, 7, 8, 11, 9, 6]),
    "heart_rate_mean": normal(86, 16, 3),
    "urineoutput": skewed(1600, 0.7),
    "pao2fio2ratio": gappy(skewed(230, 0.45, 1), 0.4),
    "hospital_expire_flag": flag(0.11),
    # Claims
    "CLM_PMT_AMT": skewed(7000, 1, 2),
    "CLM_DRG_CD": few(between(1, 999), 120),
    "BENE_HI_CVRAGE_TOT_MONS": pick([12, 11, 0, 10, 9, 6, 8, 3]),
    "BENE_ESRD_IND": pick("0|Y"),
    "MEDREIMB_IP": then(skewed(900, 1), lambda tens: 10 * tens),
    "SP_CHF": pick([2, 1]),
    "ndc": few(pattern("00###-####-##"), 120),
    "ndc11": few(pattern("5##########"), 90),
    "cpt": pick([99213, 99214, 93000, 80053, 36415, 85025, 71046, 45378, 97110, 27447, 66984, 99285]),
    "hcpcs_cd": few(pattern("J####"), 40),
    "rxcui": pick([860975, 314076, 617310, 197361, 310798, 866924, 198211, 855332]),
    "atc": pick("A10BA02|C09AA03|C10AA05|C08CA01|B01AF02|N06AB06|A02BC01"),
    "loinc": pick("2345-7|2160-0|4548-4|718-7|2093-3|13457-7|33914-3"),
    "place_of_service": pick([11, 22, 21, 23, 81, 31, 12]),
    "provider_specialty": pick("Internal Medicine|Family Practice|Cardiology|General Surgery|Nurse Practitioner"),
    "total_charges": skewed(32000, 0.8),
    "hcc_risk_score": skewed(0.9, 0.7, 3),
    "pdc": normal(0.78, 0.2, 3, high=1),
    "state": pick("CA|TX|FL|NY|PA|IL|OH|GA|NC|MI"),
    "census_region": pick("South|West|Midwest|Northeast"),
    # Registries and REDCap
    "primary_site": pick("C50.4|C61.9|C34.1|C18.7|C67.9|C25.0|C20.9"),
    "histology_icdo3": pick("8140/3|8500/3|8070/3|8520/3|8720/3|8041/3"),
    "tnm": text("T{}N{}M{}", between(1, 4), between(0, 3), flag(0.15)),
    "ajcc_stage": pick("IA|IIA|IIIB|IV|IB|IIB|IIIA"),
    "gleason": pick("3+4|3+3|4+3|4+4|4+5"),
    "nyha": pick("II|III|I|IV"),
    "hla_a": pick("A*02:01|A*01:01|A*03:01|A*24:02|A*11:01"),
    "kras_variant": pick("wild type|p.Gly12Asp|p.Gly12Val|p.Gly13Asp|p.Gly12Cys"),
    "blood_group": pick("O+|A+|B+|O-|A-|AB+"),
    "organism": pick("Escherichia coli|Staphylococcus aureus|Klebsiella pneumoniae|Candida albicans"),
    "procedure": pick("Nissen Fundoplication|Ivor Lewis|Hartmann Procedure|Whipple|Roux-en-Y Bypass|Heller Myotomy"),
    "valve_model": pick("Edwards Sapien|Medtronic Evolut|St Jude Regent|Carpentier Edwards|Boston Acurate"),
    "bp": text("{}/{}", normal(132, 17), normal(79, 10)),
    "visual_acuity": pick("6/6|6/9|6/12|6/18|6/24|6/60"),
    "ana_titre": pick("1:40|1:80|1:160|1:320|1:640"),
    "viral_load": skewed(30000, 1.8),
    "crp": then(skewed(9, 1.1), lambda values: values.astype(str).mask(values < 5, "<5")),
    "nt_probnp": skewed(1900, 1),
    "birth_weight": normal(3300, 550, low=500),
    "redcap_event_name": pick("baseline_arm_1|month_6_arm_1|month_12_arm_1"),
    "demographics_complete": pick([2, 0, 1]),
    "comorbid___3": pick("Unchecked|Checked"),
    "phq9_total": normal(8, 6, high=27),
    "eq5d_profile": text("{}{}{}{}{}", *[pick([1, 2, 3])] * 5),
    "eq5d_pain": pick(
        "I have no pain or discomfort|I have moderate pain or discomfort|I have extreme pain or discomfort"
    ),
    "smoking_history": pick(
        "I have never smoked.|I used to smoke, but I stopped more than a year ago.|I smoke on most days of the week."
    ),
    "q7": pick("Agree|Strongly Agree|Neither Agree Nor Disagree|Disagree|Strongly Disagree"),
    # Names that suggest a date
    "admission_day_sofa": normal(6, 3.5, high=24),
    "day1_lactate": skewed(1.9, 0.6, 1),
    "cigs_per_day": count(7),
    "steps_per_day": skewed(6500, 0.5),
    "days_in_hospital": count(6),
    "day_case": flag(0.3),
    "daytime_sleepiness": normal(8, 4, high=24),
    "vaccines_up_to_date": YES_NO,
    "transplant_candidate": flag(0.1),
    "sedated": flag(0.3),
    "date_fruit_servings": count(1),
    "pack_years": skewed(20, 0.8, 1),
    "years_of_education": normal(13, 3),
    "admissions_last_year": count(0.8),
    "cost_per_month": skewed(2010, 0.3),
    "prothrombin_time": normal(13.5, 1.8, 1),
    "time_in_range": normal(62, 18, 1, high=100),
    "door_to_needle_time": skewed(48, 0.4),
    "dt_ms": normal(205, 42),
    "dob_stress_peak_dose": pick([40, 30, 20, 10]),
    "live_births": count(1.8),
    "birth_control": pick("None|Pill|Condom|IUD|Implant"),
    # An age
    "age75": flag(0.25),
    "age_over_65": YES_NO,
    "age_adjusted_charlson": count(4),
    "gestational_age_weeks": normal(38.6, 2, high=42),
    "age_at_menarche": normal(13, 1.5, low=8),
    "age_related_macular_degeneration": flag(0.08),
    "weight_for_age_z": normal(-0.3, 1.1, 2, low=-6),
    "skin_age_autofluorescence": normal(2.3, 0.5, 2),
    "dosage": pick([50, 100, 25, 75, 150]),
    "average_glucose": normal(118, 25, low=50),
    "triage": pick([3, 2, 4, 1, 5]),
    "macrophage_percentage": normal(78, 11, high=100),
    # A name or a note
    "drug_name": DRUG,
    "brand_name": pick("Lipitor|Eliquis|Januvia|Toprol XL|Humalog Mix|Yasmin|Camila|Allegra"),
    "diagnosis_name": DISEASE,
    "test_name": pick("Serum Creatinine|Total Bilirubin|White Cell Count|Free Thyroxine|Uric Acid"),
    "first_line_therapy": DRUG,
    "last_creatinine": skewed(1, 0.4, 2),
    "animals_named": normal(18, 5),
    "family_history": YES_NO,
    "physician_global_assessment": between(0, 10),
    "patient_global": between(0, 100),
    "nurse_visits": count(3),
    "notes_hypoglycaemia": flag(0.15),
    # A record, account or device number
    "id_consult": flag(0.2),
    "admission_type_id": pick([1, 3, 2, 6, 5]),
    "uric_acid": normal(5.5, 1.4, 1),
    "number_of_medications": count(9),
    "number_inpatient": count(0.6),
    "copy_number": pick([2, 3, 1, 4, 6]),
    "no_of_nodes": count(3),
    "serial_sevens": between(0, 5),
    "serial_troponin_change": normal(4, 12, 1, low=-80),
    "health_savings_account": YES_NO,
    "account_balance_due": skewed(380, 1.2, 2),
    "plate_count": then(skewed(120, 1), lambda thousands: 1000 * thousands),
    "platelets": then(normal(255, 70, low=15), lambda thousands: 1000 * thousands),
    "plate_fixation": flag(0.4),
    "device_type": pick("Dual Chamber|Single Chamber|CRT-D|Leadless"),
    "has_driving_license": YES_NO,
    "vehicle_type": pick("Car|Motorcycle|Bicycle|Pedestrian|Truck"),
    "vin_grade": pick([1, 2, 3]),
    "ankle_brachial_index": normal(1.02, 0.18, 2),
    "ip_days": count(4),
    "fingerprint_ridge_count": normal(135, 40),
    # A place or a way to reach someone
    "street_drug_use": YES_NO,
    "city_dweller": flag(0.55),
    "toxicity_grade": pick([0, 1, 2, 3, 4]),
    "forced_vital_capacity": normal(3.6, 0.9, 2),
    "peak_velocity": normal(3.1, 0.8, 1),
    "cell_type": pick("Adenocarcinoma|Squamous Cell|Small Cell|Large Cell"),
    "white_cell_count": skewed(7400, 0.35),
    "cell_dose": skewed(4500000, 0.5),
    "mobile_unaided": YES_NO,
    "mobile_phone_hours": skewed(2.5, 0.6, 1),
    "phone_follow_ups": count(2),
    "email_reminders": flag(0.5),
    "needs_addressed": pick("Fully|Partly|Not at all"),
    "lat_wall_thickness": normal(10.2, 1.7, 1),
    "lat": pick("Left|Right|Bilateral"),
    "sleep_latency": skewed(18, 0.7, 1),
    "long_axis_mm": normal(42, 9, 2),
    "global_long_strain": normal(-18, 3.5, 2, low=-30),
    "tumor_location": pick("Upper Lobe|Lower Lobe|Middle Lobe|Main Bronchus"),
    "zip4_expression": skewed(3, 0.8, 3),
    "post_bronchodilator_fev1": normal(2.1, 0.6, 2),
    "body_surface_area": normal(1.9, 0.22, 2),
}

IDENTIFYING: dict[str, Maker] = {
    # Names and free text
    "patient_name": PERSON,
    "FIRST": text("{}{}", GIVEN, between(10, 999)),
    "LAST": text("{}{}", SURNAME, between(10, 999)),
    "MAIDEN": gappy(SURNAME, 0.7),
    "fname": GIVEN,
    "lname": then(SURNAME, lambda names: names.str.upper()),
    "pt": text("{}, {}", SURNAME, GIVEN),
    "initials": pattern("?.?."),
    "next_of_kin": gappy(PERSON, 0.3),
    "attending": few(text("Dr. {}", SURNAME), 12),
    "surgeon": few(SURNAME, 9),
    "seen_by": few(text("{} {}, RN", GIVEN, SURNAME), 15),
    "INVNAM": few(PERSON, 17),
    "var12": few(PERSON, 20),
    "clinical_note": text("{} seen today with {}. Continue {}; review in {} weeks.", PERSON, DISEASE, DRUG, count(6)),
    "comments": gappy(text("Spoke to {}, call back on {}", GIVEN, PHONE), 0.8),
    "other_specify": gappy(text("moved to {} to live with {} after a fall", TOWN, PERSON), 0.9),
    # Record and row numbers
    "mrn": pattern("00#######"),
    "USUBJID": text("01-{}-{}", between(701, 718), running(1001)),
    "SUBJID": running(1001),
    "SEQN": running(93703),
    "person_id": keys(1, 5000000),
    "person_source_value": pattern("%" * 16),
    "hadm_id": keys(20000000, 30000000),
    "DESYNPUF_ID": then(pattern("%" * 16), lambda values: values.str.upper()),
    "Id": uuids,
    "record_id": running(1),
    "Unnamed: 0": running(0),
    "obs": running(1),
    "patnr": keys(100000, 999999),
    "ref": pattern("??-######"),
    "x3": keys(10**9, 10**10),
    "SSN": pattern("999-##-####"),
    "nhs_no": pattern("999 ### ####"),
    "PASSPORT": gappy(pattern("X########X"), 0.25),
    "DRIVERS": gappy(pattern("S999#####"), 0.2),
    "member_no": pattern("#??#-??#-??##"),
    "acct": keys(4 * 10**7, 9 * 10**7),
    "accession": pattern("SP2#-#####"),
    "pacemaker_sn": gappy(pattern("PJN######?"), 0.6),
    "UDI": pattern("(01)##############(21)#####"),
    "licence_plate": pattern("??## ???"),
    # Ways to reach someone
    "home_phone": PHONE,
    "tel": then(pattern("6##55501##"), lambda values: values.astype("int64")),
    "contact": pattern("+44 7700 900###"),
    "fax": gappy(PHONE, 0.7),
    "e_mail": then(text("{}.{}{}@example.org", GIVEN, SURNAME, count(30)), lambda values: values.str.lower()),
    "login_from": text("{}.{}", pick("192.0.2|198.51.100|203.0.113"), between(1, 254)),
    "photo": text("https://example.org/faces/{}.jpg", pattern("%" * 10)),
    # Places
    "ADDRESS": ADDRESS,
    "addr1": ADDRESS,
    "residence": text("{}, {}, MA", ADDRESS, TOWN),
    "CITY": TOWN,
    "hometown": TOWN,
    "BIRTHPLACE": text("{}  Massachusetts  US", TOWN),
    "COUNTY": text("{} County", pick("Middlesex|Worcester|Essex|Suffolk|Norfolk|Bristol|Plymouth|Hampden|Dukes")),
    "census_tract": few(pattern("250########"), 200),
    "LAT": normal(42.3, 0.3, 6),
    "LON": normal(-71.4, 0.6, 6, low=-180),
    "gps": text("{}, {}", normal(42.3, 0.3, 5), normal(-71.4, 0.6, 5, low=-180)),
    "zip": ZIP,
    "postal_code": text("{}-{}", ZIP, pattern("####")),
    "pcode": pattern("??# #??"),
    "plz": few(pattern("0####"), 80),
    # Dates
    "admittime": moments(2110, 2190),
    "visit_date": moments(2015, 2023, "%Y-%m-%d"),
    "RFSTDTC": moments(2012, 2014, "%Y-%m-%dT%H:%M"),
    "START": moments(2010, 2023, "%Y-%m-%dT%H:%M:%SZ"),
    "dos": moments(2018, 2022, "%m/%d/%Y"),
    "op_datum": moments(2016, 2021, "%d.%m.%Y"),
    "randomised": then(moments(2008, 2012, "%d%b%Y"), lambda values: values.str.upper()),
    "v2": moments(2019, 2022, "%B %d, %Y"),
    "collected": then(moments(2019, 2022), lambda values: values.dt.date),
    "dx_month": moments(2005, 2020, "%Y-%m"),
    "CLM_FROM_DT": then(moments(2008, 2010, "%Y%m%d"), lambda values: values.astype("int64")),
    "TRTSDT": days_since("1960-01-01", 2012, 2014),
    "discharge_date": days_since("1899-12-30", 2017, 2022),
    "event_ts": then(moments(2018, 2023), lambda values: (values - pd.Timestamp(1970, 1, 1)).dt.total_seconds()),
    "dod": gappy(moments(2015, 2023, "%Y-%m-%d"), 0.85),
    # Births, and ages that reach over 89
    "dob": moments(1922, 2003, "%d/%m/%Y"),
    "BRTHDTC": moments(1920, 1965, "%Y-%m-%d"),
    "BENE_BIRTH_DT": then(moments(1909, 1960, "%Y%m01"), lambda values: values.astype("int64")),
    "year_of_birth": between(1918, 2002),
    "yob": between(1920, 1985),
    "age": AGE,
    "AGEYRS": AGE,
    "RIDAGEYR": AGE,
    "anchor_age": AGE,
    "ageatdx": normal(70, 13, 1, 20, 102),
    "edad": AGE,
    "age_months": normal(820, 190, low=216, high=1230),
    "age_in_days": normal(25000, 5800, low=6600, high=37500),
    "age_band": pick("[70-80)|[60-70)|[80-90)|[50-60)|[40-50)|[90-100)|[30-40)"),
    "agegrp": pick("75-79|70-74|80-84|65-69|85-89|90-94|95-99|100+"),
}
