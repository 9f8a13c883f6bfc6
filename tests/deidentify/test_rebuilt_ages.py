import numpy as np
import pandas as pd
import pytest
from support import toy_patients, toy_study
from support.data import deidentified

N = 900
AGE = np.resize(np.arange(40, 100), N)
SPAN = np.random.default_rng(0).integers(0, 12, N)
PASSES_90 = np.minimum(AGE, 90) + SPAN > 90


def run(without=(), **columns):
    table = toy_patients(N).assign(**{"age": AGE} | columns).drop(columns=list(without))
    cleaned, study = deidentified(table, toy_study(table, id="person"))
    assert cleaned[["drug", "after"]].equals(table[["drug", "after"]])
    return cleaned, {decision.name: decision.people for decision in study.decisions}


def test_a_later_date_ends_at_90_for_just_those_who_pass_it():
    seen = pd.Timestamp("2005-01-01") + pd.to_timedelta(np.arange(N), "D")
    cleaned, people = run(seen=seen, left=seen + pd.to_timedelta(SPAN * 365, "D"))
    assert (cleaned["age"] + cleaned["left_days"] / 365.25).max() < 91
    assert (cleaned["left_days"] != SPAN * 365).tolist() == PASSES_90.tolist()
    assert cleaned["age"].tolist() == np.minimum(AGE, 90).tolist()
    assert people["Ages that could be worked out"] == PASSES_90.sum()


@pytest.mark.parametrize(("name", "unit"), [("follow_up_years", 1), ("months_to_death", 12)])
def test_so_does_a_span_with_a_unit_in_its_name(name, unit):
    cleaned = run(**{name: SPAN * unit}, age_at_death=AGE + SPAN)[0]
    assert (cleaned["age"] + cleaned[name] // unit).max() == cleaned["age_at_death"].max() == 90
    assert (cleaned[name] != SPAN * unit).tolist() == PASSES_90.tolist()


@pytest.mark.parametrize(("name", "without"), [("years_since_diagnosis", ["age"]), ("illness_length", [])])
def test_an_earlier_age_plus_the_time_since(name, without):
    cleaned = run(without, age_at_diagnosis=AGE - SPAN, **{name: SPAN})[0]
    assert (cleaned["age_at_diagnosis"] + cleaned[name]).max() == 90
    assert (cleaned[name] == SPAN)[AGE <= 90].all()


def test_an_earlier_age_plus_an_earlier_date():
    seen = pd.Timestamp("2015-01-01") + pd.to_timedelta(np.arange(N), "D")
    table = toy_patients(N).assign(
        age=AGE, age_at_onset=AGE - SPAN, seen=seen, onset=seen - pd.to_timedelta(SPAN * 365, "D")
    )
    cleaned = deidentified(table, toy_study(table, id="person"), anchor="seen")[0]
    assert (cleaned["age_at_onset"] - cleaned["onset_days"] / 365.25).max() < 91
    assert (cleaned["onset_days"] == -SPAN * 365)[AGE < 90].all()


def test_the_age_gives_way_where_the_span_is_the_outcome():
    table = toy_patients(N).assign(age=AGE, survival_years=SPAN)
    cleaned = deidentified(table, toy_study(table, id="person", outcome="survival_years", baseline=None))[0]
    assert cleaned["survival_years"].tolist() == SPAN.tolist()
    assert cleaned["age"].tolist() == np.where(PASSES_90, 90, np.minimum(AGE, 90)).tolist()


def test_functions_of_age_are_pooled_with_it_and_nothing_else_is():
    flag, pooled = SPAN % 2, np.minimum(AGE, 90)
    related = AGE + 3 * SPAN
    cleaned = run(age_sq=AGE**2, bend=(AGE - 70.5) ** 2, age_x_flag=AGE * flag, related=related, sick_days=SPAN)[0]
    assert cleaned["age_sq"].tolist() == (pooled**2).tolist()
    assert cleaned["bend"].tolist() == ((pooled - 70.5) ** 2).tolist()
    assert cleaned["age_x_flag"].tolist() == (pooled * flag).tolist()
    assert (cleaned["related"].tolist(), cleaned["sick_days"].tolist()) == (related.tolist(), SPAN.tolist())


def test_a_time_to_an_event_does_not_make_survivors_older():
    table = toy_patients(N).drop(columns="after").assign(age=AGE, follow_up_years=SPAN + 1, died=np.arange(N) % 2)
    cleaned, _ = deidentified(table, toy_study(table, id="person", outcome="follow_up_years", event="died"))
    assert cleaned["age"].tolist() == np.minimum(AGE, 90).tolist()
    assert cleaned["follow_up_years"].equals(table["follow_up_years"])
