import duckdb
import numpy as np
import pandas as pd
import pytest

from tests.support.events import deidentified

N = 60
START = pd.Timestamp("2020-01-06 08:00")


@pytest.fixture
def source():
    ids, people = [f"P{i}" for i in range(N)], np.arange(N)
    born = pd.to_datetime(["2010-01-01", "1920-01-01", *["1970-06-01"] * (N - 2)])
    visits = pd.DataFrame(
        {"patient_id": ids, "visit_id": people + 7000, "admitted": START + pd.to_timedelta(7 * people, "D")}
    )
    claims = visits.assign(code="I10", date=visits["admitted"] + pd.Timedelta(minutes=90), value=people + 0.5)
    claims = pd.concat(
        [claims, claims[[i == 5 for i in people]].sample(50, replace=True).assign(code="A81.81")], ignore_index=True
    )
    return {
        "patients": pd.DataFrame(
            {"patient_id": ids, "surname": [f"Quill{i}" for i in people], "birth_date": born, "zip": "02139"}
        ),
        "visits": visits,
        "claims": claims.drop(columns="admitted"),
    }


@pytest.fixture
def run(tmp_path_factory):
    def run(source, secret=0, **settings):
        folder = tmp_path_factory.mktemp("source")
        for name, table in source.items():
            table.to_parquet(folder / f"{name}.parquet")
        return deidentified(folder, "events", secret, **settings)

    return run


def test_tables_stay_joinable_under_dummy_ids(source, run):
    tables, crosswalk, _ = run(source)
    joined = tables["claims"].merge(tables["visits"], on=["patient_id", "visit_id"]).merge(tables["patients"])
    real = crosswalk[crosswalk["column"] == "patient_id"].set_index("dummy")["real"]
    assert len(joined) == len(tables["claims"]) == N - 1 + 50
    assert (joined["patient_id"].map(real) == "P" + (joined["value"] - 0.5).astype(int).astype(str)).all()
    assert joined["visit_id"].max() < N
    assert not crosswalk["dummy"].equals(run(source, secret=1)[1]["dummy"])


def test_nothing_identifying_is_left(source, run):
    tables, _, decisions = run(source, anchor="visits.admitted")
    assert list(tables["patients"]) == ["patient_id", "zip", "age"]
    assert tables["patients"]["age"].agg(["min", "max"]).tolist() == [49, 90]
    assert set(tables["patients"]["zip"]) == {"021"}
    assert set(tables["claims"]["date_minutes"]) == {90}
    assert set(tables["claims"]["code"]) == {"I10", "Other"}  # fifty claims of one person are one person
    touched = {decision.name: decision.people for decision in decisions}
    assert (touched["Children"], touched["Ages over 89"], touched["Rare concepts"]) == (1, 1, 1)


def test_removed_people_leave_every_table(source, run, tmp_path):
    (tmp_path / "list.txt").write_text("P9\n")
    tables, crosswalk, decisions = run(source, rare="patient", opt_out=str(tmp_path / "list.txt"))
    assert decisions[0].name == "Opt-outs"
    assert {"P0", "P5", "P9"}.isdisjoint(crosswalk["real"])
    assert {len(table) for table in tables.values()} == {N - 3}


def test_shift_and_truncate_keeps_intervals_and_drops_the_edges(source, run):
    tables = run(source, times="shift_and_truncate", most_shift_days=100)[0]
    joined = tables["claims"].merge(tables["visits"])
    assert (joined["date"] - joined["admitted"] == pd.Timedelta(minutes=90)).all()
    assert 0 < len(tables["visits"]) < N - 1
    assert tables["visits"]["admitted"].min() >= START + pd.Timedelta(days=100)


def test_a_stated_age_is_pooled_when_later_events_take_it_past_89(source, run):
    years = np.resize([85, 60, 83], N)
    first = source["visits"].assign(age=years)
    later = first.assign(admitted=first["admitted"] + pd.DateOffset(years=6), age=years + 6)
    patients = source["patients"][["patient_id"]].assign(age=years)
    tables, _, decisions = run({"patients": patients, "visits": pd.concat([first, later], ignore_index=True)})
    assert set(tables["patients"]["age"]) == {90, 60, 83}
    assert set(tables["visits"]["age"]) == {90, 60, 66, 83, 89}
    assert next(decision.people for decision in decisions if decision.name == "Ages over 89") == N / 3


def test_childhood_records_go_and_the_adult_stays(source, run):
    early = source["visits"][2:].assign(
        visit_id=lambda rows: rows["visit_id"] + 1000, admitted=pd.Timestamp("1988-05-31")
    )
    visits = pd.concat([source["visits"], early])
    undated = visits[["patient_id", "visit_id"]].assign(code=np.where(visits["visit_id"] < 8000, "I10", "B05"))
    tables, _, decisions = run(source | {"visits": visits, "findings": undated})
    assert len(tables["patients"]) == len(tables["visits"]) == N - 1
    assert tables["findings"]["code"].tolist() == ["I10"] * (N - 1)
    childhood = next(decision for decision in decisions if decision.name == "Childhood records")
    assert childhood.people == N - 2
    assert childhood.columns["findings"].startswith(f"{N - 2} rows left out")


def test_results_stay_but_not_what_only_looks_like_one(source, run):
    claims = source["claims"][:N]
    pressures = [f"{100 + i}/{60 + i}" for i in range(N - 3)]
    counts = [250_000 + i for i in range(N - 2)]
    labs = claims.assign(
        value=[*pressures, "<5", "02139", "call 555-0142"],
        valuenum=[*counts, 6175550199, 20150302],
        day_number=(claims["date"] - pd.Timestamp("1960-01-01")).dt.days / 1 + 0.5,
        cost=np.random.default_rng(0).gamma(2, 50, N),
        scan=b"image",
    )
    labs = run(source | {"labs": labs, "wards": pd.DataFrame({"ward": ["A"]})})[0]["labs"]
    assert set(labs["value"]) == {*pressures[1:], "<5", "Other"}
    assert set(labs["valuenum"].dropna()) == set(counts[1:])
    assert {"day_number", "scan", "cost"}.intersection(labs) == {"cost"}


def test_tables_and_rows_of_nobody_are_counted(source, run):
    strangers = source["visits"][:20].assign(patient_id="unknown", visit_id=1)
    source |= {"visits": pd.concat([source["visits"], strangers]), "wards": pd.DataFrame({"ward": ["A"]})}
    tables, _, decisions = run(source)
    assert "wards" not in tables
    assert decisions[0].columns == {
        "wards": "table left out: it has no column for the person",
        "visits": "20 rows left out: of no known person",
    }


def test_a_duckdb_file_gives_what_its_tables_as_files_give(source, run, tmp_path):
    with duckdb.connect(tmp_path / "events.duckdb") as connection:
        for name, table in source.items():
            connection.from_df(table).create(name)
    tables = deidentified(tmp_path / "events.duckdb", "events")[0]
    for name, table in run(source)[0].items():
        pd.testing.assert_frame_equal(tables[name], table)
