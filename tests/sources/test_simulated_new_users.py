"""From `phantom init --design new_user` to the cohort, against a Cox model that is not the product's."""

import numpy as np
import pandas as pd
import pytest
import yaml
from statsmodels.duration.hazard_regression import PHReg
from support import parameters, phantom
from support.data import event_cohort

from causal_phantom.pipelines.source.nodes import read_source
from causal_phantom.sources.simulator.new_users import simulate_new_users

ARMS, PLANTED = ["celecoxib", "naproxen"], np.log([0.6, 1.5])
CONFOUNDERS = "_year_(?:gastric_ulcer|reflux|chronic_kidney|heart_failure|cirrhosis|warfarin|prednisone)"


def new_project(folder, source):
    assert phantom("init", folder, "--source", source, "--design", "new_user").exit_code == 0
    return parameters(**yaml.safe_load((folder / "conf/local/parameters.yml").read_text()))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    given, folder = new_project(tmp_path_factory.mktemp("project"), "demo"), tmp_path_factory.mktemp("claims")
    read_source(given.source, given.simulator, given.table, given.events, given.mappings, given.cohort, 0)(folder)
    return event_cohort(folder, given)


def log_hazard_ratios(cohort, prefix="", adjusted=True):
    """With their standard errors."""
    columns = [cohort["treatment"] == arm for arm in ARMS]
    if adjusted:
        columns += [cohort["age"], cohort["sex"] == "female", cohort.filter(regex=CONFOUNDERS)]
    time, event = cohort[f"{prefix}time"].astype(float), (cohort[f"{prefix}event"] == 1).astype(int)
    months = np.ceil(time / 30)  # fewer distinct times make the fit quick
    fit = PHReg(months, pd.concat(columns, axis=1).to_numpy(float), event).fit()
    return fit.params[:2], fit.bse[:2]


def test_adjustment_recovers_the_planted_hazard_ratios_and_a_crude_comparison_does_not(built):
    adjusted, error = log_hazard_ratios(built[0])
    assert (abs(adjusted - PLANTED) < 2.5 * error).all()
    crude, error = log_hazard_ratios(built[0], adjusted=False)
    assert (abs(crude - PLANTED) > 4 * error).all()


def test_a_negative_control_is_confounded_but_has_no_effect(built):
    adjusted, error = log_hazard_ratios(built[0], "negative_control_ear_wax_")
    assert (abs(adjusted) < 2.5 * error).all()
    crude, error = log_hazard_ratios(built[0], "negative_control_ear_wax_", adjusted=False)
    assert crude[0] > 4 * error[0]


def test_the_cohort_has_deaths_exclusions_and_hundreds_of_covariates(built):
    cohort, study = built
    assert set(cohort["event"]) == {0, 1, 2}
    assert [step.step for step in study.attrition[1:] if not step.removed] == ["First exposed while enrolled"]
    assert cohort.filter(like="background").shape[1] > 300


def test_the_seed_fixes_the_claims():
    first, again, other = (next(simulate_new_users(300, seed))["fills"] for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize("source", ["omop", "synthea", "events"])
def test_every_event_source_gets_settings_to_fill_in(tmp_path, source):
    given = new_project(tmp_path, source)
    assert (given.source, given.cohort.design) == (source, "new_user")


def test_a_table_has_no_design(tmp_path):
    assert "a cohort already" in phantom("init", tmp_path / "new", "--source", "table", "--design", "new_user").output
    assert not (tmp_path / "new").exists()
