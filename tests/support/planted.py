"""Confounded studies with effects that are known by construction. No code of the product makes them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from causal_phantom.core.roles import Roles
from causal_phantom.estimators.problem import Problem

ARMS = ["none", "alpha", "beta"]
EFFECTS = np.array([0, -0.5, 0.4])
HORIZON = 100

# From a linear predictor to the mean, and from the mean to a draw.
FAMILIES = {
    "continuous": (lambda linear: 100 + 10 * linear, lambda mean, rng: rng.normal(mean, 10)),
    "binary": (expit, lambda mean, rng: rng.binomial(1, mean)),
    "count": (lambda linear: np.exp(linear / 2), lambda mean, rng: rng.negative_binomial(3, 3 / (3 + mean))),
    "positive": (
        lambda linear: 5e4 * np.exp(linear / 2),
        lambda mean, rng: rng.gamma(2, mean / 1.6) * (rng.random(len(mean)) < 0.8),
    ),
    "bounded": (
        lambda linear: 30 * expit(linear),
        lambda mean, rng: rng.binomial(30, rng.beta(mean / 30, 1 - mean / 30)),
    ),
    "ordinal": (lambda linear: 1 + 4 * expit(linear), lambda mean, rng: 1 + rng.binomial(4, (mean - 1) / 4)),
}


class Planted(NamedTuple):
    patients: pd.DataFrame
    truth: pd.DataFrame

    def problem(self, arms=ARMS):
        survival = {"event": "event", "horizon": HORIZON} if "event" in self.patients else {}
        return Problem(self.patients, Roles(treatment="drug", control="none", outcome="y", **survival), arms, seed=1)

    def changed(self, **columns):
        return self._replace(patients=self.patients.assign(**columns))


def planted(family, count=2000, seed=0, *, confounding=1.0, curved=False, censoring_by_risk=0.0):
    """The frail are treated more and do worse. With `curved`, frailty is a wave, a step and a product."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, count))
    flag = rng.random(count) < 0.3
    frailty = np.cos(2 * a) + (np.abs(b) > 0.7) + 0.5 * a * c - 0.6 if curved else 0.7 * a + 0.4 * b + 0.6 * flag - 0.2
    chances = softmax(confounding * np.outer(frailty, [0, 1, 0.8]), axis=1)
    codes = (rng.random((count, 1)) > chances.cumsum(1)).sum(1)
    patients = pd.DataFrame({"patient_id": np.arange(count), "a": a, "b": b, "c": c, "flag": flag})
    patients = patients.assign(site=rng.choice(["north", "south", "west"], count), drug=np.array(ARMS)[codes])
    linear, own = frailty[:, None] + EFFECTS, (np.arange(count), codes)
    if family == "survival":
        hazards = 0.005 * np.exp(linear)
        competing, censoring = 0.002 * np.exp(frailty / 2), 0.004 * np.exp(censoring_by_risk * linear[own])
        times = rng.exponential(1 / np.array([censoring, hazards[own], competing]))
        patients = patients.assign(y=times.min(0), event=times.argmin(0))
        both = hazards + competing[:, None]
        truth = {
            "mu": hazards / both * -np.expm1(-both * HORIZON),
            "rmst": -np.expm1(-both * HORIZON) / both,
            "log_hazard": linear,
            "hazard_ratio": np.tile(_marginal_hazard_ratios(hazards, both), (count, 1)),
        }
    else:
        mean, draw = FAMILIES[family]
        truth = {"mu": mean(linear)}
        patients["y"] = draw(truth["mu"][own], rng)
    columns = {f"{name}_{arm}": table[:, code] for name, table in truth.items() for code, arm in enumerate(ARMS)}
    return Planted(patients, pd.DataFrame(columns))


def _marginal_hazard_ratios(hazards, both):
    """The fixed point of Cox's score equation in an endless trial."""
    free = np.exp(-both * np.linspace(2.5, HORIZON - 2.5, 20)[:, None, None])
    at_risk, events, ratios = free.mean(1), (free * hazards).mean(1), np.ones(len(ARMS))
    for _ in range(30):
        ratios = events.sum(0) / ((events + events[:, :1]) * at_risk / (at_risk[:, :1] + ratios * at_risk)).sum(0)
    return ratios
