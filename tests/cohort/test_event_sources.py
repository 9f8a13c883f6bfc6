"""SourceMappings, files as people save them, and what goes wrong with a warehouse."""

import gzip
import logging
import re

import pandas as pd
import pytest
from support import Project, parameters, text_table
from support.data import cohort_from_files, event_cohort

from causal_phantom.cohort import from_events
from causal_phantom.core.errors import InputError, PhantomError
from causal_phantom.sources.settings import Login

FILES = {
    "patients": "patient_id,birth_date,zip\n1,1960-06-21,02139\n2,1971-02-13,94110\n",
    "diagnoses": "patient_id,date,code\n1,2020-01-15,I10\n2,2020-01-15,4019\n2,2019-01-13,042\n",
    "fills": "patient_id,date,code\n1,2020-01-20,lisinopril\n",
    "labs": "patient_id,date,code,value\n"
    + "".join(f"{who},2020-01-15,8480-6,15{who}.5\n{who},2020-04-14,8480-6,14{who}\n" for who in (1, 2)),
}
SAVED = {
    "semicolons": lambda text: text.replace(",", ";").replace(".5", ",5"),
    "capitals, a byte-order mark and CRLF": lambda text: "\ufeff" + text.upper().replace("\n", "\r\n"),
    "a title and empty rows": lambda text: "Export\n\n" + text + "," * text.split()[0].count(",") + "\n\n",
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 1) + "\r",
    "lines of spaces": lambda text: text.replace("\n", "\n   \n"),
    "day first": lambda text: re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1", text),
    "compact dates": lambda text: re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\1\2\3", text),
}


def from_files(folder, files, suffix=".csv"):
    for name, text in files.items():
        (folder / f"{name}{suffix}").write_bytes(gzip.compress(text.encode()) if "GZ" in suffix else text.encode())
    return cohort_from_files(folder, "events", cohort={"history_days": 0})[0]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    cohort = from_files(tmp_path_factory.mktemp("clean"), FILES)
    found = cohort[["drug", "sbp_before", "sbp_after", "zip", "charlson_index"]].to_numpy().tolist()
    assert found == [["lisinopril", 151.5, 141, "02139", 0], ["none", 152.5, 142, "94110", 6]]
    return cohort


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(clean, tmp_path, way):
    pd.testing.assert_frame_equal(from_files(tmp_path, {name: SAVED[way](text) for name, text in FILES.items()}), clean)


def test_whole_numbers_saved_with_a_point(clean, tmp_path):
    fills = {"fills": "patient_id,date,code\n1.0,2020-01-20,29046.0\n"}
    pd.testing.assert_frame_equal(from_files(tmp_path, FILES | fills), clean)


def test_gzip_parquet_folders_and_any_letter_case(clean, tmp_path):
    (tmp_path / "Labs").mkdir()
    labs = text_table(FILES["labs"].replace(",", "|"), ["date"])
    for part in (0, 1):
        labs[part::2].to_parquet(tmp_path / f"Labs/part-{part}.parquet")
    files = {name.upper(): text for name, text in FILES.items() if name != "labs"}
    pd.testing.assert_frame_equal(from_files(tmp_path, files, ".CSV.GZ"), clean)


@pytest.mark.parametrize(
    ("table", "text", "message"),
    [
        ("fills", None, "no table 'fills'"),
        ("labs", "patient_id,date,code\n1,2020-01-15,8480-6\n", "'labs' has no column 'value'"),
        ("fills", "patient_id,date,code\n1,01/02/2020,a\n", "'fills.date' could have the day or the month first"),
        (
            "fills",
            FILES["fills"] * 2 + "1,2020-01-20,Quillfeather,b\n",
            r"'fills.csv' has a malformed row, in line 5.$",
        ),
        ("fills", "patient_id,date,code\n" + "P1,2020-01-20,atenolol\n" * 11, "None of the 11 fills"),
        ("patients", FILES["patients"] + "1,1961-01-01,02139\n", "conflicting rows"),
    ],
)
def test_a_broken_source_gets_its_cause_named(tmp_path, table, text, message):
    with pytest.raises(InputError, match=message):
        from_files(tmp_path, {name: content for name, content in (FILES | {table: text}).items() if content})


def omop(hierarchy):
    """Patient 3 takes a two-ingredient pill, and patient 4 has a kind of cancer."""
    tables = {
        "PERSON": """
            person_id | year_of_birth | gender_concept_id
            1         | 1960          | 8507
            2         | 1961          | 8532
            3         | 1962          | 8532
            4         | 1963          | 0
        """,
        "condition_occurrence": """
            person_id | condition_start_date | condition_concept_id | condition_source_value
            1         | 2020-01-01           | 11                   | I10
            2         | 2020-01-01           | 320128               | x
            3         | 2020-01-01           | 320128               | x
            4         | 2020-01-01           | 320128               | x
            4         | 2019-01-01           | 12                   | C61
        """,
        "drug_exposure": """
            person_id | drug_exposure_start_date | drug_concept_id
            1         | 2020-01-05               | 21
            3         | 2020-01-05               | 22
        """,
        "concept": """
            concept_id | concept_name                   | vocabulary_id | concept_code
            21         | lisinopril 10 MG Oral Tablet   | RxNorm        | 314076
            22         | lisinopril-hydrochlorothiazide | RxNorm        | 197885
        """,
    }
    if hierarchy:  # which then has to do without source codes and names
        del tables["concept"]
        tables["condition_occurrence"] = re.sub("I10|C61", "x", tables["condition_occurrence"])
        tables["concept_ancestor"] = """
            ancestor_concept_id | descendant_concept_id
            320128              | 11
            443392              | 12
            1308216             | 21
            1308216             | 22
            974166              | 22
        """
    tables = {name: text_table(text) for name, text in tables.items()}
    people = tables["PERSON"][["person_id"]]
    spell = {
        f"observation_period_{end}_date": pd.Timestamp(year, 1, 1) for end, year in (("start", 2018), ("end", 2022))
    }
    readings = [
        people.assign(measurement_date=pd.Timestamp(when), measurement_concept_id=3004249, value_as_number=value)
        for when, value in (("2020-01-01", 150.0), ("2020-04-01", 140.0))
    ]
    return tables | {"observation_period": people.assign(**spell), "measurement": pd.concat(readings)}


@pytest.mark.parametrize("hierarchy", [True, False])
def test_omop_by_its_hierarchy_or_else_by_source_codes_and_names(build_on, engine, hierarchy):
    tables = {name if engine == "postgres" else name.lower(): table for name, table in omop(hierarchy).items()}
    cohort, _ = build_on(engine, tables, "omop")
    found = cohort[["patient_id", "drug", "sex", "age"]].to_numpy().tolist()
    assert found == [[1, "lisinopril", "male", 60], [2, "none", "female", 59]]


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_nanosecond_parquet_on_spark(build_on, zone):
    """Late in the evening, a time that was moved to UTC or from it would fall on another day."""
    tables = {name.lower(): table for name, table in omop(True).items()}
    for name, column, hours in (
        ("condition_occurrence", "condition_start_date", 23),
        ("measurement", "measurement_date", 1),
    ):
        times = pd.to_datetime(tables[name][column]).astype("datetime64[ns]") + pd.Timedelta(hours=hours)
        tables[name][column] = times.dt.tz_localize(zone).array
    cohort, _ = build_on("spark", tables, "omop", {"time_zone": "America/New_York"})
    assert cohort[["index_date", "sbp_before_date"]].stack().astype(str).str[:10].tolist() == ["2020-01-01"] * 4


def test_a_synthea_export_with_evening_visits_and_thousands_separators(build_on, engine):
    written = ["1,250.5", "1.250,5", "1\u00a0250,5", "1 250", "1,25,0"]
    people = pd.DataFrame({"patient": list("abcde")})
    evening = people.assign(date="2020-01-02T02:10:00Z", code="8480-6", value="150")
    results = [evening, evening.assign(code="1742-6", value=written), evening.assign(date="2020-04-01T12:00:00Z")]
    tables = {
        "patients": people.assign(id=people["patient"], birthdate="1960-01-01", gender="F"),
        "conditions": people.assign(start="2020-01-01", code="59621000"),
        "medications": people.assign(start="2020-01-09T12:00:00Z", code="29046"),
        "observations": pd.concat(results),
    }
    cohort, _ = build_on(engine, tables, "synthea", cohort={"history_days": 0})
    assert cohort["alt"].fillna(-1).tolist() == [1250.5, 1250.5, 1250.5, 1250, -1]


def test_a_vocabulary_in_another_schema(postgres):
    tables = omop(True)
    vocabulary = postgres.load({"concept_ancestor": tables.pop("concept_ancestor")})
    events = {"engine": "postgres", "namespace": postgres.load(tables), "vocabulary_namespace": vocabulary}
    cohort, _ = event_cohort(None, parameters(source="omop", events=events), Login(**postgres.entry))
    assert cohort["drug"].tolist() == ["lisinopril", "none"]


def from_warehouse(postgres, tables, **login):
    given = parameters(source="omop", events={"engine": "postgres", "namespace": postgres.load(tables)})
    return event_cohort(None, given, Login(**postgres.entry | login))


@pytest.mark.parametrize(
    ("login", "message"),
    [({"password": "not-the-one"}, "password was refused"), ({"database": "absent"}, "database does not exist")],
)
def test_a_refused_login_is_explained_without_quoting_it(postgres, login, message, caplog):
    with caplog.at_level(logging.INFO), pytest.raises(InputError, match=message) as caught:
        from_warehouse(postgres, {}, **login)
    assert caught.value.__suppress_context__
    assert not any(secret in caplog.text + str(caught.value) for secret in ("reader", *login.values()))


def test_a_missing_table_in_a_warehouse(postgres):
    with pytest.raises(InputError, match="no table 'observation_period'"):
        from_warehouse(postgres, {"person": omop(True)["PERSON"]})


def test_a_lost_connection(postgres, monkeypatch):
    def hang_up(*arguments):
        with postgres.as_owner() as owner:
            owner.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'reader'")
        return []

    monkeypatch.setattr(from_events, "assess", hang_up)
    with pytest.raises(PhantomError, match="connection to PostgreSQL was lost"):
        from_warehouse(postgres, omop(True))


def test_credentials_come_from_conf_local_and_reach_no_log_or_file(postgres, tmp_path):
    project = Project(tmp_path, "omop")
    project.configure({"events": {"engine": "postgres", "namespace": postgres.load(omop(True)), "path": None}})
    project.configure({"warehouse": postgres.entry | {"password": "wrong-wombat"}}, "credentials")
    logging_conf = project.folder / "conf/logging.yml"
    logging_conf.write_text(logging_conf.read_text().replace("CRITICAL", "DEBUG"))
    output = project.kedro("run", "--pipelines=source,cohort", status=2)
    assert "password was refused" in output
    assert not list(project.folder.rglob("cohort.parquet"))

    project.configure({"warehouse": postgres.entry}, "credentials")
    output += project.kedro("run", "--pipelines=source,cohort")
    assert "left out, 2 remain" in output
    written = b"".join(path.read_bytes() for path in (project.folder / "data").rglob("*") if path.is_file())
    assert not any(secret in output or secret.encode() in written for secret in ("wombat", postgres.entry["password"]))
