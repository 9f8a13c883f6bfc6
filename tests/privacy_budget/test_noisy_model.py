"""What is made from the noisy answers. No seed repeats the noise, so every limit here is several times the noise."""

import numpy as np
import pandas as pd
import pytest
from support import EFFECTS, toy_patients
from support.outcomes import MAKERS, made_up
from support.privacy import TOY_ROLES, declared, drawn_study, noisy_answers

from causal_phantom import InputError, make_generator
from causal_phantom.generators.private import fitting
from causal_phantom.outcomes.families.choice import settle_family
from causal_phantom.privacy_budget.forecast import Forecast

TOY = toy_patients(10_000)
ONE_DRUG = {"treatment": "drug", "control": "none", "outcome": "y"}


@pytest.fixture(autouse=True)
def fewer_made_up_people(monkeypatch):
    monkeypatch.setattr(fitting, "_PEOPLE", 5000)
    monkeypatch.setattr(fitting, "_STUDY_PEOPLE", 30_000)


def adjusted(rows, outcome, arms, covariates):
    design = np.column_stack([*(rows["drug"] == arm for arm in arms), rows[covariates], np.ones(len(rows))])
    return np.linalg.lstsq(design.astype(float), np.asarray(outcome, float))[0][: len(arms)]


def test_effects_confounding_and_gaps_survive():
    rows, study = drawn_study(noisy_answers(TOY))
    assert study.arms[0] == "none" and "person" not in rows
    assert adjusted(rows, rows["after"], EFFECTS, ["age", "diabetic", "before"]) == pytest.approx([-4, -9], abs=1)
    for column, allowed in (("age", 1.5), ("diabetic", 0.04)):
        real, made = (table.groupby("drug")[column].mean() for table in (TOY, rows))
        assert (real - made).abs().max() < allowed < real.max() - real.min()
    measured = rows["hba1c"].notna().groupby(rows["diabetic"]).mean()
    assert measured[[0, 1]].tolist() == pytest.approx([0.1, 0.9], abs=0.05)


@pytest.mark.parametrize("family", MAKERS)
def test_every_family_keeps_its_kind_and_its_effect(family):
    table = made_up(family, 20_000).drop(columns="by_horizon", errors="ignore")
    roles = ONE_DRUG | ({"event": "event"} if family == "survival" else {})
    domain = {"y": {"lower": 0, "upper": 30, "decimals": 0}} if family == "bounded" else {}
    rows, study = drawn_study(noisy_answers(table, roles, privacy={"domain": domain}))
    assert settle_family(rows["y"].to_numpy(float), study.roles, "auto") == family
    assert rows["y"].min() >= 0
    outcomes = [(t["event"] == 1) & (t["y"] < 365) if family == "survival" else t["y"] for t in (table, rows)]
    real, made = (adjusted(t, y, ["active"], ["severity", "age"]) for t, y in zip((table, rows), outcomes, strict=True))
    assert made == pytest.approx(real, rel=0.4)


NEIGHBOURS = {
    "an outlier": {"weight": 1e7, "after": -5e5, "age": 55.123},
    "new levels": {"sex": "Quillfeather", "diabetic": 2},
    "a new arm": {"drug": "Quillfeather"},
    "the only gaps": {"age": np.nan, "sex": None, "diabetic": np.nan},
    "a second row": {"person": 1000, "weight": 3},
}


@pytest.mark.parametrize("change", NEIGHBOURS.values(), ids=NEIGHBOURS)
def test_a_neighbouring_table_gives_the_same_schema(change):
    table = TOY[:4000].drop(columns="hba1c")
    rows, study = drawn_study(noisy_answers(pd.concat([table, table[:1].assign(**{"person": 1} | change)])))
    assert rows.dtypes.astype(str).to_dict() == dict.fromkeys(table.columns[1:], "float64") | {
        "sex": "str",
        "drug": "str",
    }
    assert set(study.arms) == {"none", *EFFECTS}
    assert "Quillfeather" not in set(rows["sex"]) and rows["weight"].max() < 600 and rows["after"].min() > 0


def test_a_declared_domain_is_kept_and_saves_budget():
    domain = {"age": {"lower": 40, "upper": 70, "decimals": 0}, "SEX": {"levels": ["Female", "Male", "Unknown"]}}
    made = make_generator("private", epsilon=3, delta=1e-6, domain=domain).fit(TOY[["age", "sex"]]).sample(5000)
    assert (made["age"].dtype, made["age"].min(), made["age"].max()) == ("Int64", 40, 70)
    assert (made["age"] == 40).mean() == pytest.approx((TOY["age"] <= 40).mean(), abs=0.04)
    assert (made["sex"] == "Female").mean() == pytest.approx(0.5, abs=0.04)
    whole = domain | {"drug": {"levels": ["none", *EFFECTS]}, "after": {"lower": 80, "upper": 220, "decimals": 0}}
    roles = {"treatment": "drug", "control": "none", "outcome": "after"}
    answers = noisy_answers(TOY[["age", "sex", "drug", "after"]], roles, privacy={"domain": whole})
    assert not any("not declared" in purpose for purpose in answers.spending().index)


def test_rounding_and_censored_results_are_kept():
    rng = np.random.default_rng(0)
    exact = rng.normal(130, 20, 20_000)
    pressures = np.where(rng.random(len(exact)) < 0.4, exact.round(-1), exact.round())
    results = pd.Series(exact.round(1).astype(str)).mask(exact < 110, "<110")
    made = make_generator("private").fit(pd.DataFrame({"pressure": pressures, "result": results})).sample(20_000)
    assert (made["pressure"] % 10 == 0).mean() == pytest.approx(0.46, abs=0.08)
    assert made["result"].median() == pytest.approx(130, abs=2)


def test_the_commonest_arms_are_chosen_with_noise_and_spellings_are_one_level():
    table = TOY.assign(drug=TOY["drug"].mask((TOY["drug"] == "beta") & (TOY.index % 2 == 0), "ALPHA"))
    answers = noisy_answers(table, table_settings={"top_arms": 1})
    assert answers.levels("drug") == ["none", "alpha"]
    assert answers.people == pytest.approx((table["drug"] != "beta").sum(), abs=150)


def test_an_event_level_is_coded_and_one_that_is_not_plain_is_asked_for():
    table = made_up("binary", 4000)
    table["y"] = np.where(table["y"], "died", "alive")
    with pytest.raises(InputError, match="--event-level"):
        noisy_answers(table, ONE_DRUG)
    rows, _ = drawn_study(noisy_answers(table, ONE_DRUG | {"event_level": "Died"}))
    assert rows["y"].mean() == pytest.approx((table["y"] == "died").mean(), abs=0.04)


def test_earlier_steps_look_at_one_row_at_a_time():
    with pytest.raises(InputError, match="one row only"):
        declared(TOY, table_settings={"include": {"Older": "age > avg(age) over ()"}})
    table = TOY[:4].assign(age=[10, 50, 95, 60], visit=pd.Timestamp("2020-01-01"), person=[1, 2, 3, 3])
    rows, declaration, _ = declared(table, deidentify={"age_column": "age"})
    assert rows["age"].tolist() == [50, 90] and "visit" not in declaration.columns
    assert not declaration.study.attrition


def test_the_forecast_is_near_the_noise_and_warns_of_a_hopeless_table():
    _, declaration, _ = declared(TOY)
    forecast = Forecast.of(declaration, len(TOY), 3, 1e-6)
    assert 0.5 < forecast.correlation / noisy_answers(TOY).covariates.noise < 2 and not forecast.is_poor
    wide = TOY[:2000].assign(**{f"lab_{number}": TOY["weight"] for number in range(80)})
    assert "hopeless" in Forecast.of(declared(wide, TOY_ROLES)[1], 2000, 1, 1e-6).as_text()


@pytest.mark.parametrize(
    ("settings", "table", "message"),
    [
        ({"domain": {"agee": {"lower": 0}}}, TOY, "Did you mean 'age'"),
        ({"domain": {"age": {"lower": 9, "upper": 0}}}, TOY, "lower is above upper"),
        ({"domain": {"sex": {"lower": 0}}}, TOY, "needs levels"),
        ({"domain": {"sex": {"levels": [True, False]}}}, TOY, "in quotes"),
        ({"lifetime_epsilon": 5}, TOY, "needs a ledger"),
        ({}, TOY.assign(day=pd.Timestamp("2020-01-01")), "'day' holds dates"),
        ({}, pd.DataFrame(np.zeros((5, 201))), "at most 200"),
    ],
)
def test_mistakes_are_named(settings, table, message):
    with pytest.raises(InputError, match=message):
        make_generator("private", **settings).fit(table)
