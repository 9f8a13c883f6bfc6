"""Which codes and names count, what is listed about them, and the sources that need no server."""

import duckdb
import ibis
import pandas as pd
import pytest
from support import parameters
from support.data import cohort_from_files, event_cohort

from causal_phantom.cohort.definitions import CodeSet
from causal_phantom.cohort.matching import Codebook
from causal_phantom.cohort.settings import Protocol
from causal_phantom.core.errors import InputError
from causal_phantom.pipelines.cohort.nodes import describe_cohort, tabulate_cohort
from causal_phantom.sources.events.engines import open_duckdb
from causal_phantom.sources.events.mappings import Coded
from causal_phantom.sources.events.model import Events, Stream
from causal_phantom.sources.events.vocabulary import Vocabulary
from causal_phantom.sources.settings import EventSettings, Login

CONCEPT = ["concept_id", "concept_name", "vocabulary_id", "concept_code"]
ANCESTOR = ["ancestor_concept_id", "descendant_concept_id"]


def sets_of(texts, disease="hypertension", code_sets=None, drugs=False):
    """For each code or description, the names of the code sets that take it in."""
    given = parameters(cohort={"disease": disease})
    protocol = Protocol.of(given.cohort, given.codes)
    with open_duckdb(EventSettings(), None) as engine:
        stream = Stream("t", ibis.memtable({"code": list(texts)}), Coded(table="t", patient_id="p", date="d", code="c"))
        parts = {"engine": engine, "fills": [stream] if drugs else [], "vocabulary": Vocabulary(engine)}
        events = Events(**dict.fromkeys(Events._fields) | parts)
        codebook = Codebook(events, stream, diagnoses=not drugs)
    code_sets = code_sets or (protocol.drugs if drugs else protocol.diagnoses)
    found = (
        codebook.drug_matches(code_sets, protocol.not_drugs)
        if drugs
        else codebook.matches(code_sets, protocol.not_diagnoses)
    )
    return {text: " ".join(list(code_sets)[i] for i in found["concept"][found["code"] == text]) for text in texts}


def test_brands_combinations_and_ointments():
    expected = {
        "Diovan HCT": "hydrochlorothiazide valsartan",
        "Zestoretic 20/25": "hydrochlorothiazide lisinopril",
        "Norvasc": "amlodipine",
        "Diltiazem 2% ointment": "",
        "minoxidil 50 MG/ML Topical Foam": "",
        "minoxidil 10 MG Oral Tablet": "minoxidil",
        "betaxolol Ophthalmic Solution": "",
    }
    assert sets_of(expected, drugs=True) == expected


def test_supplies_are_no_insulin_but_a_prefilled_syringe_is():
    expected = {
        "Insulin syringe": "",
        "insulin pen needle": "",
        "insulin glargine 100 UNT/ML Prefilled Syringe": "insulin",
    }
    assert sets_of(expected, "type_2_diabetes", drugs=True) == expected


def test_denials_are_no_diagnoses():
    expected = {
        "Not pregnant": "",
        "Pregnancy test negative": "",
        "Normal pregnancy": "excluded_pregnancy",
        "Triple negative breast cancer": "excluded_cancer malignancy",
        "F00.1": "excluded_dementia dementia",
        "C7A.0": "excluded_cancer malignancy",
    }
    assert sets_of(expected) == expected


def test_a_range_takes_a_lettered_category_only_with_its_whole_decade():
    ranges = {name: CodeSet(icd10=name) for name in ("C77-C80", "C00-C96", "C7A-C7B")}
    expected = {"C7A.1": "C00-C96 C7A-C7B", "C78.0": "C77-C80 C00-C96"}
    assert sets_of(expected, code_sets=ranges) == expected


def omop(drugs=(21, 22, 23, 24), **changes):
    """Each patient has one of `drugs`. 21 is placed by its code, 22 by its name and 23 by its ingredient's name."""
    people = pd.DataFrame({"person_id": range(len(drugs))})
    results = [("2020-01-01", 3004249, 150, 8876, 4172703), ("2020-04-01", 3004249, 140, 8876, None)]
    results += [("2020-03-31", 3004249, 200, 8876, 4172704), ("2020-01-01", 3019550, 139, 9557, 0)]
    results += [("2020-01-01", 3005673, 6, 9225, 0)]
    fields = ["measurement_date", "measurement_concept_id", "value_as_number", "unit_concept_id", "operator_concept_id"]
    concepts = [(22, "bendroflumethiazide 5 MG", "RxNorm", "b"), (23, '"Lerca 10', "RxNorm", "c")]
    concepts += [(33, "lercanidipine", "RxNorm", "d"), (24, 'aspirin"', "RxNorm", "e")]
    concepts += [(9557, "mEq/L", "UCUM", "10*-3.eq/L"), (9225, "percent", "UCUM", "%{HbA1c}")]
    tables = {
        "person": people.assign(year_of_birth=1960, gender_concept_id=8507),
        "observation_period": people.assign(
            observation_period_start_date="2010-01-01", observation_period_end_date="2022-01-01"
        ),
        "condition_occurrence": people.assign(condition_start_date="2020-01-01", condition_concept_id=320128),
        "drug_exposure": people.assign(drug_exposure_start_date="2020-01-02", drug_concept_id=drugs),
        "measurement": people.merge(pd.DataFrame(results, columns=fields), "cross"),
        "concept": pd.DataFrame(concepts, columns=CONCEPT),
        "concept_ancestor": pd.DataFrame([(1340128, 21), (22, 22), (33, 23), (24, 24)], columns=ANCESTOR),
    }
    return {name: table for name, table in (tables | changes).items() if table is not None}


ARMS = ["captopril", "bendroflumethiazide", "lercanidipine", "none"]


def from_csv(folder, tables, source="omop", **more):
    for name, table in tables.items():
        as_athena = {"sep": "\t", "quoting": 3} if name.startswith("concept") else {}
        table.to_csv(folder / f"{name}.csv", index=False, **as_athena)
    return cohort_from_files(folder, source, **more)


def test_omop_drugs_units_and_operators_with_a_vocabulary_as_downloaded(tmp_path):
    cohort, _ = from_csv(tmp_path, omop())
    assert cohort["drug"].tolist() == ARMS
    assert cohort[["sbp_before", "sbp_after", "sodium", "hba1c"]].to_numpy().tolist() == [[150, 140, 139, 6]] * 4


def test_the_drugs_of_controls_are_listed_first_and_only_common_ones_are_logged(tmp_path, caplog):
    tables = omop((21, 77, *[24] * 11))
    fills = tables["drug_exposure"]
    treated, one_control = fills[:1].assign(drug_concept_id=88), fills[1:2]
    more = [*[treated] * 20, *(one_control.assign(drug_source_value=f"pack {n}") for n in range(11))]
    tables["drug_exposure"] = pd.concat([fills, *more])
    with caplog.at_level("INFO", "causal_phantom"):
        cohort, study = from_csv(tmp_path, tables)
    listed = [(line.code_set, line.code, line.rows, line.controls) for line in study.codes if line.table == "fills"]
    assert {("captopril", "21", 1, None), ("atenolol", "", 0, None)} < set(listed)
    assert [line[1:] for line in listed[-3:]] == [("24", 11, 11), ("77", 12, 1), ("88", 20, 0)]
    assert 'controls filled: aspirin" (11)\n' in caplog.text
    page = describe_cohort(cohort, study, tabulate_cohort(cohort, study)["baseline"])
    assert "<td>24</td><td>aspirin&#34;</td>" in page
    assert "<td>77</td>" not in page
    assert "captopril <small>(fewer than 11)</small>" in page


@pytest.mark.parametrize(
    ("missing", "arms", "warns"),
    [
        ({"concept": None}, ["captopril", "none", "none", "none", "atenolol"], False),
        ({"concept_ancestor": None}, ["none", "bendroflumethiazide", "none", "none", "atenolol"], False),
        ({"concept": None, "concept_ancestor": None}, ["none"] * 4 + ["atenolol"], True),
    ],
)
def test_drugs_match_by_whichever_tables_exist(tmp_path, caplog, missing, arms, warns):
    cohort, _ = from_csv(tmp_path, omop((21, 22, 23, 24, 1314002), **missing))
    assert cohort["drug"].tolist() == arms
    assert ("4 of 5 fills match no drug" in caplog.text) == warns


def test_units_without_a_concept_table_are_converted_or_left_out(tmp_path):
    tables = omop(concept=None)
    results = tables["measurement"]
    glucose = results[results["measurement_concept_id"] == 3019550].assign(measurement_concept_id=3004501)
    glucose = glucose.assign(value_as_number=20, unit_concept_id=[8753, 8840, 0, 8842])  # mmol/L, mg/dL, none, ng/mL
    cohort, _ = from_csv(tmp_path, tables | {"measurement": pd.concat([results, glucose])})
    assert cohort["glucose"].fillna(-1).tolist() == [360.32, 20, 20, -1]


def test_a_study_without_a_matched_drug_stops(tmp_path):
    with pytest.raises(InputError, match="No fill matches a drug"):
        from_csv(tmp_path, omop((24, 77)))


def without_a_vocabulary(*last_patient_has):
    tables = omop((1340128, 77, 77), concept=None, concept_ancestor=None)
    diagnoses = tables["condition_occurrence"]
    more = [diagnoses[2:].assign(condition_concept_id=concept) for concept in last_patient_has]
    return tables | {"condition_occurrence": pd.concat([diagnoses, *more])}


def test_an_exclusion_that_cannot_be_evaluated_stops(tmp_path):
    assert len(from_csv(tmp_path, without_a_vocabulary())[0]) == 3
    with pytest.raises(InputError, match=r"cannot be evaluated: .*cancer, dementia"):
        from_csv(tmp_path, without_a_vocabulary(12))


def test_an_exclusion_that_finds_only_its_own_code_warns(tmp_path, caplog):
    tables = without_a_vocabulary(12, 443392)
    others = dict.fromkeys(["white_coat_hypertension", "secondary_hypertension", "dementia", "pregnancy"])
    cohort, _ = from_csv(tmp_path, tables, codes={"diseases": {"hypertension": {"exclusions": others}}})
    assert len(cohort) == 2
    assert "may miss people: cancer." in caplog.text


@pytest.mark.parametrize(
    ("times", "baseline_day"),
    [
        (["2020-01-02T02"], "2020-01-01"),
        (["2020-01-01T12"], "2020-01-01"),
        (["2019-12-31T22"], "2020-01-01"),
        (["2019-12-30T23", "2019-12-31T08", "2019-12-31T19"], "2019-12-31"),  # readings at home, and no offset
    ],
)
def test_synthea_times_in_utc_fall_on_the_local_days_of_its_diagnoses(tmp_path, times, baseline_day):
    readings = [f"{time}:10:00Z" for time in [*times, "2020-04-01T12"]]
    tables = {
        "patients": {"id": ["a"], "birthdate": "1960-01-01", "gender": "F"},
        "conditions": {"patient": ["a"], "start": "2020-01-01", "code": "59621000", "description": "Hypertension"},
        "medications": {"patient": ["a"], "start": "2020-01-09T12:00:00Z", "code": "29046"},
        "observations": {"patient": "a", "date": readings, "code": "8480-6", "value": 150},
    }
    tables = {name: pd.DataFrame(columns) for name, columns in tables.items()}
    cohort, _ = from_csv(tmp_path, tables, "synthea", cohort={"history_days": 0})
    assert cohort["sbp_before_date"].tolist() == [pd.Timestamp(baseline_day)]


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("warehouse") / "omop.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute("CREATE SCHEMA cdm; CREATE SCHEMA vocab")
        for name, table in omop().items():
            connection.from_df(table).create(f"{'vocab' if name.startswith('concept') else 'cdm'}.{name}")
    return path


SCHEMAS = {"namespace": "cdm", "vocabulary_namespace": "vocab"}


def test_a_duckdb_file_is_read_and_left_as_it_was(database):
    before = database.read_bytes()
    assert cohort_from_files(database, "omop", SCHEMAS)[0]["drug"].tolist() == ARMS
    assert database.read_bytes() == before
    with pytest.raises(InputError, match="vocabulary_namespace has neither"):
        cohort_from_files(database, "omop", SCHEMAS | {"vocabulary_namespace": "cdm"})


@pytest.mark.parametrize("name", ["person.csv", "omop.duckdb"])
def test_a_file_that_is_no_database(tmp_path, name):
    (tmp_path / name).write_text("person_id\n1\n")
    with pytest.raises(InputError, match="must be a folder of tables, or a DuckDB file"):
        cohort_from_files(tmp_path / name, "omop")


def test_another_back_end_is_opened_by_its_connection_settings(database, monkeypatch):
    """DuckDB stands in for it, reached as any other would be."""
    monkeypatch.setitem(vars(ibis), "trino", ibis.duckdb)
    given = parameters(source="omop", events={"engine": "trino", **SCHEMAS})
    assert event_cohort(None, given, Login(database=str(database), read_only=True))[0]["drug"].tolist() == ARMS
    login = Login(token="hunter-quokka")
    with pytest.raises(InputError, match="Cannot connect to trino") as caught:
        event_cohort(None, given, login)
    assert "quokka" not in f"{caught.value} {login} {login!r}"
