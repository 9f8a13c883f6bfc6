"""What a column's name hints at. No hint decides anything alone: the values must agree."""

import re
import unicodedata
from functools import cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PERSON = _set("patient pat pt person subject subj member participant beneficiary bene subscriber enrollee client")
KEY = _set("id identifier nbr number num no nr key uuid guid")
STAFF = _set(
    "doctor dr physician attending surgeon clinician consultant provider nurse gp pcp prescriber practitioner "
    "therapist investigator assessor interviewer rater examiner operator radiologist pathologist anaesthetist "
    "anesthesiologist midwife author caregiver carer guardian kin spouse contact employer guarantor"
)
NOTES = _set("note notes remark remarks comment comments memo narrative freetext text")
DATE = _set("date dt dtc dtm dttm datetime timestamp dob dod datum fecha")
BIRTH = _set("birth born dob yob birthday")
EVENT = BIRTH | _set("death died admission admit adm discharge disch visit service svc surgery diagnosis dx index")
AGE = _set("age alter edad idade eta leeftijd alder wiek")
ZIP = _set("zip zcta postal postcode plz")
SEX = _set("sex gender male female")
DEMOGRAPHIC = _set("race ethnicity ethnic hispanic marital birthplace")
RECORD = _set("condition diagnosis diag dx drug rx procedure")
SITE = _set("site hospital clinic centre center facility practice ward unit department region state country payer")
CODE = _set("code cd concept icd cpt hcpcs ndc loinc snomed rxnorm atc drg itemid diag dx")
QUANTITY = _set(
    "count n total sum score days hours cost costs charges amount rate mean median avg share pct percent ratio "
    "density income population pop distance size"
)
# Words that may stand beside a hint without changing what it means, as in home_phone or city_of_residence.
QUALIFIERS = (
    PERSON
    | KEY
    | _set(
        "of at in the name code home work primary secondary current residence residential mailing billing line "
        "mother father parent emergency source value geo census block group"
    )
)

# The names of CDISC, NHANES, MIMIC and others that no splitting would find.
_STANDARD = {
    "usubjid": "subject id",
    "seqn": "participant id",
    "eid": "participant id",
    "desynpufid": "beneficiary id",
    "brthdtc": "birth dtc",
    "brthdt": "birth dt",
    "brthdat": "birth date",
    "aage": "age",
    "ridageyr": "age years",
    "ridagemn": "age months",
    "ridageex": "age months",
    "ridexagm": "age months",
    "riagendr": "sex",
    "ridreth": "race",
    "dmdmartl": "marital",
    "agegr": "age group",
    "invnam": "investigator name",
    "hadmid": "admission id",
    "icustayid": "stay id",
}
_PARTS = (PERSON | STAFF | DATE | EVENT | AGE | ZIP | SEX | SITE | (QUALIFIERS - {"in", "no", "nr"})) | _set(
    "year years yr yrs month months mo mos week weeks wks day days grp cat band first last middle full given family "
    "phone address record medical social security nhs account baseline town"
)


@cache
def words(name: str) -> tuple[str, ...]:
    """The words of a column name, in order: 'PatientID_2' and 'PATIENTID' both give patient and id."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"(?i)(?<!i)cd(?=\d)", "antigen", plain)  # CD4 is no code
    pieces = [piece.lower() for piece in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", plain)]
    if standard := _STANDARD.get("".join(pieces)):
        return tuple(standard.split())
    return tuple(word for piece in pieces for word in _run_together(piece) or (piece,))


def _run_together(text: str) -> tuple[str, ...]:
    """The known words that make up all of `text`, or none."""
    if text in _PARTS:
        return (text,)
    for cut in range(min(len(text) - 2, 20), 1, -1):
        if text[:cut] in _PARTS and (rest := _run_together(text[cut:])):
            return (text[:cut], *rest)
    return ()


def mentions(name: str, hints: frozenset[str] | set[str]) -> bool:
    return not hints.isdisjoint(words(name))


def says_only(name: str, hints: frozenset[str] | set[str], beside: frozenset[str] | set[str] = QUALIFIERS) -> bool:
    """True of home_street, but not of street_drug_use."""
    return mentions(name, hints) and set(words(name)) <= hints | beside


def names_a_person(name: str) -> bool:
    """Whether a column is, by its name, the patient's own key."""
    own_key = says_only(name, PERSON, KEY | {"source", "value", "unique"}) and mentions(name, KEY | {"source"})
    return own_key or says_only(name, {"mrn", "ssn"}, PERSON | KEY)
