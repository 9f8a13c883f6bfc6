"""Simulated people and the areas that they live in."""

import numpy as np
import pandas as pd
from scipy.special import expit

from causal_phantom.core.seeds import draw_levels

RACES = ["white", "black", "asian", "other"]
_ZIP_PREFIXES = 60
_ZIPS_PER_PREFIX = 6

# ICD-10-CM code, log-odds at age 55, and their rise with each decade of age and each SD of frailty.
CONDITIONS = {
    "diabetes": ("E11.9", -1.6, 0.2, 0.7),
    "diabetes_complications": ("E11.22", -3.6, 0.3, 0.9),
    "kidney_disease": ("N18.3", -3.0, 0.5, 0.8),
    "heart_failure": ("I50.9", -3.4, 0.5, 0.8),
    "infarction": ("I25.2", -3.4, 0.4, 0.6),
    "stroke": ("I63.9", -3.5, 0.5, 0.5),
    "vascular_disease": ("I73.9", -3.3, 0.5, 0.6),
    "lung_disease": ("J44.9", -2.2, 0.2, 0.5),
    "rheumatic_disease": ("M06.9", -3.8, 0.1, 0.2),
    "ulcer": ("K25.9", -4.4, 0.1, 0.3),
    "liver_disease": ("K76.0", -3.4, 0.0, 0.5),
    "white_coat": ("R03.0", -3.6, -0.2, 0.0),
    "secondary_hypertension": ("I15.0", -4.2, 0.0, 0.3),
    "cancer": ("C18.9", -3.2, 0.5, 0.2),
    "dementia": ("G30.9", -5.5, 1.2, 0.3),
}


def simulate_areas(rng: np.random.Generator) -> pd.DataFrame:
    prefixes = np.sort(rng.choice(np.arange(10, 1000), _ZIP_PREFIXES, replace=False)).repeat(_ZIPS_PER_PREFIX)
    count = len(prefixes)

    def regional() -> np.ndarray:
        return 0.8 * rng.normal(size=_ZIP_PREFIXES).repeat(_ZIPS_PER_PREFIX) + 0.6 * rng.normal(size=count)

    wealth, urban = regional(), regional()
    mix = np.exp(
        np.c_[np.full(count, 1.8), regional() - 0.4 * wealth, regional() + 0.5 * urban - 1, np.full(count, -0.8)]
    )
    shares = {f"share_{race}": share for race, share in zip(RACES, (mix / mix.sum(1, keepdims=True)).T, strict=True)}
    trends = {
        "hispanic": regional() - 2,
        "poverty": -2 - 0.6 * wealth,
        "income_under_25k": -1.4 - 0.5 * wealth,
        "income_over_100k": -1 + 0.7 * wealth,
        "college": -0.8 + 0.5 * wealth + 0.2 * urban,
        "uninsured": -2.4 - 0.4 * wealth,
        "over_65": -1.6 - 0.2 * urban,
        "urban": 1 + 1.5 * urban,
    }
    shares |= {f"share_{name}": expit(trend + rng.normal(0, 0.15, count)) for name, trend in trends.items()}
    return pd.DataFrame(
        {
            "zip": [f"{prefix:03d}{position % _ZIPS_PER_PREFIX + 1:02d}" for position, prefix in enumerate(prefixes)],
            "population": np.exp(9.6 + 0.6 * urban).round(),
            "median_income": np.exp(11.1 + 0.3 * wealth).round(),
            **{name: share.round(3) for name, share in shares.items()},
        }
    )


def simulate_people(count: int, areas: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """One row each, as on the day of the visit that will become their time zero."""
    area = rng.choice(len(areas), count, p=areas["population"] / areas["population"].sum())
    age = rng.normal(56, 15, count).clip(12, 98).astype(int)
    decades = (age - 55) / 10
    frailty = rng.normal(size=count) + 3 * (areas["share_poverty"].to_numpy()[area] - 0.13)
    female = rng.random(count) < 0.51
    people = {
        "zip": areas["zip"].array.take(area),
        "age": age,
        "female": female,
        "race": draw_levels(areas[[f"share_{race}" for race in RACES]].to_numpy()[area], rng),
        "hispanic": rng.random(count) < areas["share_hispanic"].to_numpy()[area],
        "frailty": frailty,
        "pregnant": female & (age < 44) & (rng.random(count) < 0.08),
    }
    for name, (_, level, by_age, by_frailty) in CONDITIONS.items():
        people[name] = rng.random(count) < expit(level + by_age * decades + by_frailty * frailty)
    people["sbp"] = (124 + rng.gamma(4, 6, count) * np.exp(0.07 * decades + 0.08 * frailty)).round()
    return pd.DataFrame(people)
