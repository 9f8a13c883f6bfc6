import numpy as np
import pandas as pd
import pytest

from causal_phantom.deidentify.events import deidentify_events
from causal_phantom.deidentify.settings import DeidentifySettings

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


def run(source, secret=0, **settings):
    return deidentify_events(source, DeidentifySettings(**settings), np.random.default_rng(secret))


def test_tables_stay_joinable_under_dummy_ids(source):
    tables, crosswalk, _ = run(source)
    joined = tables["claims"].merge(tables["visits"], on=["patient_id", "visit_id"]).merge(tables["patients"])
    real = crosswalk[crosswalk["column"] == "patient_id"].set_index("dummy")["real"]
    assert len(joined) == len(tables["claims"]) == N - 1 + 50
    assert (joined["patient_id"].map(real) == "P" + (joined["value"] - 0.5).astype(int).astype(str)).all()
    assert joined["visit_id"].max() < N
    assert not crosswalk["dummy"].equals(run(source, secret=1)[1]["dummy"])


def test_nothing_identifying_is_left(source):
    tables, _, decisions = run(source, anchor="visits.admitted")
    assert list(tables["patients"]) == ["patient_id", "zip", "age"]
    assert tables["patients"]["age"].agg(["min", "max"]).tolist() == [49, 90]
    assert set(tables["patients"]["zip"]) == {"021"}
    assert set(tables["claims"]["date_minutes"]) == {90}
    assert set(tables["claims"]["code"]) == {"I10", "Other"}  # fifty claims of one person are one person
    touched = {decision.name: decision.people for decision in decisions}
    assert (touched["Children"], touched["Ages over 89"], touched["Rare concepts"]) == (1, 1, 1)


def test_removed_people_leave_every_table(source, tmp_path):
    (tmp_path / "list.txt").write_text("P9\n")
    tables, crosswalk, decisions = run(source, rare="patient", opt_out=str(tmp_path / "list.txt"))
    assert decisions[0].name == "Opt-outs"
    assert {"P0", "P5", "P9"}.isdisjoint(crosswalk["real"])
    assert {len(table) for table in tables.values()} == {N - 3}


def test_shift_and_truncate_keeps_intervals_and_drops_the_edges(source):
    tables = run(source, times="shift_and_truncate", most_shift_days=100)[0]
    joined = tables["claims"].merge(tables["visits"])
    assert (joined["date"] - joined["admitted"] == pd.Timedelta(minutes=90)).all()
    assert 0 < len(tables["visits"]) < N - 1
    assert tables["visits"]["admitted"].min() >= START + pd.Timedelta(days=100)


def test_a_stated_age_is_pooled_when_later_events_take_it_past_89(source):
    years = np.resize([85, 60, 83], N)
    first = source["visits"].assign(age=years)
    later = first.assign(admitted=first["admitted"] + pd.DateOffset(years=6), age=years + 6)
    patients = source["patients"][["patient_id"]].assign(age=years)
    tables, _, decisions = run({"patients": patients, "visits": pd.concat([first, later], ignore_index=True)})
    assert set(tables["patients"]["age"]) == {90, 60, 83}
    assert set(tables["visits"]["age"]) == {90, 60, 66, 83, 89}
    assert next(decision.people for decision in decisions if decision.name == "Ages over 89") == N / 3
