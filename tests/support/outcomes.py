"""Made-up outcomes of every family, whose true means are known, and the real ones that benchmarks use."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.model import fit_outcome_model
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess

from . import TABLES, data
from .effects import BOOK

HORIZON = 365


def _follow_up(score, rng):
    event = 600 * rng.weibull(1.3, len(score)) * np.exp(-score / 1.3)
    competing, censoring = rng.exponential(2500, len(score)), rng.uniform(100, 1500, len(score))
    times = np.c_[censoring, event, competing]
    return {"y": np.ceil(times.min(1)), "event": times.argmin(1), "by_horizon": (event <= competing.clip(max=HORIZON))}


# From a score that covariates and treatment make, to outcomes. None has the very form that its family fits.
MAKERS = {
    "continuous": lambda score, rng: {"y": (130 + 8 * score + rng.gamma(4, 3, len(score))).round()},
    "binary": lambda score, rng: {"y": (score + rng.normal(-1, 1.6, len(score)) > 0).astype(int)},
    "count": lambda score, rng: {"y": rng.poisson(rng.gamma(2, 0.8 * np.exp(0.6 * score)))},
    "positive": lambda score, rng: {
        "y": (rng.gamma(2, 400 * np.exp(0.6 * score)) * (rng.random(len(score)) < expit(score))).round(2)
    },
    "bounded": lambda score, rng: {"y": rng.normal(22 + 8 * score, 14).round().clip(0, 30)},
    "ordinal": lambda score, rng: {"y": 1 + np.digitize(score + rng.normal(0, 1.5, len(score)), [-1.5, 0, 0.5, 2])},
    "survival": _follow_up,
}


def made_up(family, rows, seed=0, drug=None):
    """The severely ill are treated more. `drug` gives everybody the same arm."""
    rng = np.random.default_rng(seed)
    severity, age = rng.normal(size=rows).round(2), rng.integers(30, 85, rows)
    table = pd.DataFrame({"severity": severity, "age": age, "weight": rng.normal(80, 12, rows).round()})
    table["smoker"] = rng.choice(["no", "yes"], rows)
    treated = rng.random(rows) < expit(0.9 * severity)
    table["drug"] = drug or np.where(treated, "active", "none")
    score = 0.7 * severity + (age - 57) / 40 - 0.6 * (table["drug"] == "active").to_numpy()
    return table.assign(**MAKERS[family](score, rng))


def fit_process(table, study, seed=0, **settings):
    model = fit_outcome_model(table, study, NetworkSettings(**settings), np.random.default_rng(seed))
    return DataGeneratingProcess(study, model, model.propensity, table)


def two_arm_study(table):
    survival = {"event": "event", "horizon": HORIZON} if "event" in table else {}
    roles = Roles(treatment="drug", control="none", outcome="y", **survival)
    return Study(roles=roles, origin="toy", arms=["none", "active"], columns=list(table))


@cache
def fitted(family):
    table = made_up(family, 5000).drop(columns="by_horizon", errors="ignore")
    return fit_process(table, two_arm_study(table), steps=300)


def _real(table, origin, **roles):
    return table, Study(roles=Roles(**roles), origin=origin, columns=list(table))


def rhc():
    table = data.read_csv(TABLES / "rhc.csv").drop(columns=["pid", "dth30"])
    return _real(table, "RHC", treatment="swang1", control="No RHC", outcome="days30")


def azpro():
    return _real(data.read_csv(TABLES / "azpro.csv"), "azpro", treatment="procedure", control="0", outcome="los")


def lalonde():
    return _real(data.read_csv(TABLES / "lalonde.csv"), "lalonde", treatment="treat", control="0", outcome="re78")


def rotterdam():
    table = data.read_csv(TABLES / "rotterdam.csv").drop(columns=["pid", "rtime", "recur"])
    return _real(table, "Rotterdam", treatment="hormon", control="0", outcome="dtime", event="death", horizon=1825)


def gbsg():
    table = data.read_csv(TABLES / "gbsg.csv").drop(columns="pid")
    return _real(table, "GBSG", treatment="hormon", control="0", outcome="rfstime", event="status", horizon=1095)


def nhefs_deaths():
    """Months from January 1983, as in Hernan and Robins's chapter 17, with the covariates of their weights."""
    table = pd.read_parquet(TABLES / "nhefs.parquet")
    months = ((table["yrdth"] - 83) * 12 + table["modth"]).where(table["death"] == 1, 120)
    table = table[["qsmk", "death", *BOOK]].assign(months=months)
    return _real(table, "NHEFS", treatment="qsmk", control="0", outcome="months", event="death", horizon=120)
