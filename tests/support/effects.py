"""Whether the outcome network finds effects that were planted, and the published one in NHEFS."""

import numpy as np
import pandas as pd

from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.model import OutcomeModel, fit_outcome_model
from causal_phantom.sources.simulator.prescribing import DRUGS

from . import TABLES, data

BOOK = ["sex", "race", "age", "education", "smokeintensity", "smokeyrs", "exercise", "active", "wt71"]


def _fit(table: pd.DataFrame, study: Study, seed: int) -> tuple[OutcomeModel, pd.DataFrame, Study]:
    train, _, study = data.split(table, study, seed)
    return fit_outcome_model(train, study, NetworkSettings(), np.random.default_rng(seed)), train, study


def _errors(table: pd.DataFrame, study: Study, planted: dict[str, float], seed: int) -> dict[str, float]:
    model, _, study = _fit(table, study, seed)
    errors = np.array(model.effects[1:]) - [planted[arm] for arm in study.arms[1:]]
    expected = np.sqrt(np.mean(np.square(model.standard_errors[1:])))
    return {"bias": errors.mean(), "rmse": np.sqrt(np.mean(errors**2)), "sampling_error": expected}


def planted_in_nhanes(seed: int) -> dict[str, float]:
    table, study = data.nhanes_cohort()
    rng = np.random.default_rng(seed)
    numbers = table[["age", "bmi", "creatinine", "uric_acid"]]
    age, bmi, creatinine, urate = ((numbers - numbers.mean()) / numbers.std()).fillna(0).clip(-3, 3).T.to_numpy()
    untreated = 130 + 6 * age + 3 * age**2 + 4 * np.tanh(bmi) + 3 * np.abs(creatinine) + 3 * urate * bmi
    untreated += 5 * (table["diabetes"] == 1) * (1 + age) + 5 * (table["told_hypertension"] == 1)
    planted = dict(zip(study.arms[1:], rng.permutation(np.linspace(-3, -12, 10)), strict=True))
    outcome = untreated + table["drug"].map(planted).fillna(0) + rng.normal(0, 5, len(table))
    return _errors(table.assign(sbp=outcome), study, planted, seed)


def planted_in_simulator(seed: int, patients: int = 40_000) -> dict[str, float]:
    return _errors(*data.simulated_cohort(patients, seed), {name: drug.effect for name, drug in DRUGS.items()}, seed)


def quitting_smoking(seed: int) -> dict[str, float]:
    """Beside the regression of Hernan and Robins's chapter 15, without its product term, on the same rows."""
    table = pd.read_parquet(TABLES / "nhefs.parquet")[["qsmk", "wt82_71", *BOOK]].dropna()
    study = Study(roles=Roles(treatment="qsmk", control="0", outcome="wt82_71"), origin="NHEFS")
    model, train, _ = _fit(table, study, seed)
    design = pd.get_dummies(train[["qsmk", *BOOK]], columns=["education", "exercise", "active"], drop_first=True)
    design = np.c_[design.astype(float), train[["age", "smokeintensity", "smokeyrs", "wt71"]] ** 2, np.ones(len(train))]
    return {"learned": model.effects[1], "book": np.linalg.lstsq(design, train["wt82_71"])[0][0]}
