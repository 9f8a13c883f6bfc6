"""Through `phantom plan`: each doubt is raised, and each answer that it offers settles it."""

import shlex

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import QUICK, ROLES, as_options, phantom, run_synthesize, toy_patients, toy_study
from support.data import deidentified, split

from causal_phantom import load_release
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.model import fit_outcome_model

N = 1500
rng = np.random.default_rng(1)
PEOPLE = toy_patients(N)
DEAD = (PEOPLE["after"] > 160).astype(int)
DOUBTFUL = {
    "holds -99": PEOPLE.assign(after=PEOPLE["after"].mask(PEOPLE.index < 30, -99)),
    "holds 9,": PEOPLE.assign(after=DEAD.mask(PEOPLE.index < 4, 9)),
    "baseline 'before' holds 999": PEOPLE.assign(before=PEOPLE["before"].mask(PEOPLE.index < 30, 999)),
    "'left as' all but gives away the outcome": PEOPLE.assign(
        after=DEAD, **{"left as": np.where(DEAD, "expired", rng.choice(["home", "ward"], N))}
    ),
    "'high' all but gives away the outcome": PEOPLE.assign(high=DEAD),
    "'kpa' all but gives away the outcome": PEOPLE.assign(kpa=(PEOPLE["after"] * 0.133).round(1)),
    "computed from": PEOPLE.assign(change=PEOPLE["after"] - PEOPLE["before"]),
    "'dose' all but gives away who was treated": PEOPLE.assign(dose=PEOPLE["weight"].where(PEOPLE["drug"] != "none")),
    "'beta.mg' all but gives away who": PEOPLE.assign(**{"beta.mg": (PEOPLE["drug"] == "beta") * PEOPLE["weight"]}),
    "'surgeon' may identify people": PEOPLE.assign(surgeon=rng.choice(["Brindlewick", "Oakhollow", "Quarn"], N)),
    "too large for one": PEOPLE.assign(age=PEOPLE["age"] * 12 + 5),
    "would remove": PEOPLE.assign(age=PEOPLE["age"] // 4),
    "no date to work one out": PEOPLE.assign(yob=2020 - PEOPLE["age"]).drop(columns="age"),
}


def plan(table, folder, *more, roles=ROLES):
    table.to_csv(folder / "table.csv", index=False)
    result = phantom("plan", folder / "table.csv", *roles, *more)
    assert result.exit_code == 0, result.output
    return result.output


def answers(output):
    return [shlex.split(line[line.index(": --") + 2 :]) for line in output.splitlines() if line.startswith("   - ")]


def test_an_ordinary_table_needs_no_setting(tmp_path):
    assert "No doubts." in plan(PEOPLE, tmp_path)


@pytest.mark.parametrize("doubt", DOUBTFUL)
def test_a_doubt_is_settled_by_each_of_its_answers(tmp_path, doubt):
    output = plan(DOUBTFUL[doubt], tmp_path)
    assert doubt in " ".join(output.split())
    assert len(answers(output)) >= 2
    for options in answers(output):
        options = [option.replace("YYYY-MM-DD", "2020-06-30") for option in options]
        assert doubt not in " ".join(plan(DOUBTFUL[doubt], tmp_path, *options).split())


def test_a_measured_treatment_is_cut_into_arms(tmp_path):
    table = PEOPLE.assign(drug=rng.normal(60, 15, N).round(1))
    output = plan(table, tmp_path)
    assert "'drug' looks like a measurement" in output
    assert "No doubts." in plan(table, tmp_path, *answers(output)[1])
    assert "No doubts." in plan(table, tmp_path, "--set", "table.treatment_cuts=[50]", "--control", "20")


def test_all_doubts_stop_a_run_at_once_and_the_written_settings_settle_them(tmp_path):
    table = toy_patients(4000)
    table = table.assign(after=table["after"].mask(table.index < 100, 999), dose=(table["drug"] != "none") * 5)
    table.loc[100:399, "age"] = 12
    plan(table, tmp_path, "--out", tmp_path / "settings.yml")
    refused = run_synthesize(tmp_path / "table.csv", tmp_path / "refused")
    assert (refused.exit_code, "holds 999" in refused.output, "'dose'" in refused.output) == (2, True, True)
    assert not (tmp_path / "refused/private/data/05_models").exists()

    config = ["--config", tmp_path / "settings.yml", "--seed", 1, *as_options(*QUICK)]
    assert phantom("synthesize", tmp_path / "table.csv", *config, "--out", tmp_path).exit_code == 0
    assert load_release(tmp_path).effects.set_index("arm")["ate"].to_dict() == pytest.approx(
        {"alpha": -4, "beta": -9}, abs=0.8
    )


def test_no_output_overwrites_an_input(tmp_path, toy_run):
    plan(PEOPLE, tmp_path)
    table, estimates = tmp_path / "table.csv", tmp_path / "estimates.csv"
    estimates.write_text("arm,estimate\nalpha,1\nbeta,2\n")
    for arguments in (
        ["plan", table, *ROLES, "--out", table],
        ["score", toy_run, estimates, "--out", estimates],
        ["score", toy_run, estimates, "--out", toy_run / "release/effects.csv"],
        ["audit", table, table, table, "--report", table],
    ):
        assert "would change the input" in phantom(*arguments).output


def effects(table):
    train, _, study = split(*deidentified(table, toy_study(table, id="person")), seed=0)
    return fit_outcome_model(train, study, NetworkSettings(steps=60), np.random.default_rng(0)).effects


def with_clinics():
    clinic = rng.integers(1, 16, N)
    return PEOPLE.assign(hospital_id=clinic, after=PEOPLE["after"] + rng.permutation(16)[clinic])


UNLUCKY = ["admission_day_sofa", "street_drug_use", "visits_to_date", "tumor_lat", "ip_cost", "name_score", "x", "v2"]
CLINICS = with_clinics()


@settings(max_examples=8)
@given(st.permutations(UNLUCKY))
def test_the_names_of_clinical_columns_change_no_effect(names):
    renamed = CLINICS.rename(
        columns=dict(zip(["age", "sex", "diabetic", "hba1c", "weight", "hospital_id"], names, strict=False))
    )
    assert effects(renamed) == pytest.approx(effects(CLINICS), abs=1e-6)


REAL_TABLES = {
    "azpro.csv": "--treatment procedure --control 0 --outcome los",
    "framingham_pairs.csv": "--treatment BPMEDS_2 --control 0 --outcome SYSBP_2 --baseline SYSBP",
    "gbsg.csv": "--treatment hormon --control 0 --outcome status --drop rfstime",
    "lalonde.csv": "--treatment treat --control 0 --outcome re78",
    "nhanes_htn.parquet": "--treatment drug --control none --outcome sbp --drop drug_list,drug_class,drug_days",
    "nhefs.parquet": "--treatment qsmk --control 0 --outcome wt82_71 --drop wt82",
    "rhc.csv": "--treatment swang1 --control 'No RHC' --outcome dth30 --drop days30",
    "rotterdam.csv": "--treatment hormon --control 0 --outcome death --drop dtime,rtime,recur",
}


@pytest.mark.parametrize("name", REAL_TABLES)
def test_real_tables_raise_no_doubt_and_lose_only_their_key(real_data, name):
    output = phantom("plan", real_data / name, *shlex.split(REAL_TABLES[name])).output
    assert "No doubts." in output
    dropped = [line.split()[0] for line in output.splitlines() if " dropped " in line and "request" not in line]
    assert set(dropped) <= {"id", "pid", "seqn", "RANDID"}
