"""Who gets which drug, and what it does. Both depend only on what the claims record."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_phantom.core.seeds import draw_levels
from causal_phantom.sources.simulator.population import RACES


class Drug(NamedTuple):
    family: str
    popularity: float
    effect: float
    """On systolic pressure, in mmHg."""


DRUGS = {
    "lisinopril": Drug("renin", 20, -7.0),
    "amlodipine": Drug("calcium", 12, -10.0),
    "hydrochlorothiazide": Drug("thiazide", 9, -8.0),
    "losartan": Drug("renin", 9, -9.0),
    "metoprolol": Drug("beta", 8, -6.0),
    "atenolol": Drug("beta", 4.5, -5.0),
    "valsartan": Drug("renin", 4, -11.0),
    "chlorthalidone": Drug("thiazide", 4, -12.0),
    "carvedilol": Drug("beta", 3.5, -4.0),
    "furosemide": Drug("loop", 3, -3.0),
    "ramipril": Drug("renin", 1.2, -7.5),
    "nifedipine": Drug("calcium", 1, -9.5),
    "spironolactone": Drug("loop", 0.6, -8.5),
    "clonidine": Drug("calcium", 0.4, -6.5),
}
UNTREATED = len(DRUGS)
NOISE_SD = 7.0


def choose_drugs(people: pd.DataFrame, rng: np.random.Generator, prior: np.ndarray | None = None) -> np.ndarray:
    """A position in DRUGS, or UNTREATED. The sicker are treated more, which makes every drug look weaker."""
    severity = (people["sbp"] - 148) / 13
    burden = 0.25 * (people["age"] - 55) / 10 + 0.5 * people["diabetes"] + 0.5 * people["kidney_disease"]
    black = people["race"] == RACES.index("black")
    indications = {
        "renin": 0.8 * people["diabetes"] + 0.7 * people["kidney_disease"] - 0.5 * black,
        "calcium": 0.6 * black + 0.25 * severity,
        "thiazide": 0.4 * black + 0.3 * people["female"] - 0.8 * people["kidney_disease"],
        "beta": 1.3 * people["infarction"] + 1.0 * people["heart_failure"] - 0.5 * people["lung_disease"],
        "loop": 1.8 * people["heart_failure"] + 1.0 * people["kidney_disease"],
    }
    treated = 0.3 * severity + 1.5 * burden
    weights = [drug.popularity * np.exp(treated + indications[drug.family]) for drug in DRUGS.values()]
    table = np.column_stack([*weights, np.full(len(people), 250.0 if prior is None else 70.0)])
    if prior is not None:  # people tend to stay on what they had
        users = np.flatnonzero(prior != UNTREATED)
        table[users, prior[users]] *= 8
    return draw_levels(table, rng)


def effects_of(drugs: np.ndarray) -> np.ndarray:
    return np.array([*(drug.effect for drug in DRUGS.values()), 0.0])[drugs]


def untreated_change(people: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Regression to the mean, and a drift upwards in the old and the sick."""
    decades = (people["age"] - 55) / 10
    change = (
        -3
        - 4 * np.tanh((people["sbp"] - 148) / 20)
        + 2.2 * decades
        + 0.5 * decades.clip(lower=0) ** 2
        + people["diabetes"] * (4 + decades)
        + 6 * people["kidney_disease"]
        + 2.5 * (people["race"] == RACES.index("black"))
        - 2 * people["heart_failure"]
    )
    return change.to_numpy() + rng.normal(0, NOISE_SD, len(people))
