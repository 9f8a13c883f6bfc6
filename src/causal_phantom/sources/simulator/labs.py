"""Simulated lab results. Panels are ordered more often for the sick, so the gaps are informative."""

import numpy as np
import pandas as pd
from scipy.special import expit

# LOINC code, panel, median, SD of the logarithm, decimals, and loadings in SDs.
_LABS: dict[str, tuple[str, str, float, float, int, dict[str, float]]] = {
    "bmi": ("39156-5", "visit", 29.5, 0.19, 1, {"sugar": 0.3}),
    "dbp": ("8462-4", "visit", 84, 0.11, 0, {"pressure": 0.5, "decades": -0.25}),
    "sodium": ("2951-2", "metabolic", 139.5, 0.016, 0, {"salt": 0.7}),
    "potassium": ("2823-3", "metabolic", 4.2, 0.085, 1, {"kidney": 0.3}),
    "chloride": ("2075-0", "metabolic", 103, 0.026, 0, {"salt": 0.7}),
    "bicarbonate": ("2028-9", "metabolic", 25, 0.09, 0, {"kidney": -0.2}),
    "bun": ("3094-0", "metabolic", 14, 0.28, 0, {"kidney": 0.7}),
    "creatinine": ("2160-0", "metabolic", 0.98, 0.2, 2, {"kidney": 0.8, "female": -1.1}),
    "glucose": ("2345-7", "metabolic", 97, 0.15, 0, {"sugar": 0.75}),
    "calcium": ("17861-6", "metabolic", 9.4, 0.04, 1, {"protein": 0.5}),
    "albumin": ("1751-7", "liver", 4.2, 0.075, 1, {"protein": 0.7, "kidney": -0.15}),
    "total_protein": ("2885-2", "liver", 7.2, 0.06, 1, {"protein": 0.6}),
    "bilirubin": ("1975-2", "liver", 0.62, 0.42, 1, {"liver": 0.2, "female": -0.5}),
    "alt": ("1742-6", "liver", 25, 0.45, 0, {"liver": 0.85, "female": -0.5}),
    "ast": ("1920-8", "liver", 23, 0.32, 0, {"liver": 0.85}),
    "alkaline_phosphatase": ("6768-6", "liver", 72, 0.29, 0, {"liver": 0.2}),
    "hdl": ("2085-9", "lipids", 46, 0.25, 0, {"sugar": -0.3, "female": 0.8}),
    "ldl": ("13457-7", "lipids", 112, 0.3, 0, {}),
    "triglycerides": ("2571-8", "lipids", 122, 0.48, 0, {"sugar": 0.35}),
    "hba1c": ("4548-4", "diabetes", 5.6, 0.08, 1, {"sugar": 0.9}),
    "wbc": ("6690-2", "blood", 7, 0.27, 1, {"sugar": 0.15}),
    "hematocrit": ("4544-3", "blood", 44, 0.075, 1, {"kidney": -0.25, "female": -1.3}),
    "mcv": ("787-2", "blood", 89.5, 0.055, 1, {"decades": 0.15}),
    "rdw": ("788-0", "blood", 13.3, 0.07, 1, {"kidney": 0.2}),
    "platelets": ("777-3", "blood", 232, 0.24, 0, {"female": 0.5}),
    "uric_acid": ("3084-1", "kidney", 6.1, 0.22, 1, {"kidney": 0.4, "female": -0.8}),
    "urine_albumin": ("14957-5", "kidney", 11, 1.0, 1, {"kidney": 0.4, "sugar": 0.25}),
}
_PANEL_ODDS = {
    "visit": 2.5,
    "metabolic": 1.0,
    "liver": 0.2,
    "lipids": 0.3,
    "blood": 0.1,
    "diabetes": -1.3,
    "kidney": -1.8,
}


def simulate_labs(people: pd.DataFrame, rng: np.random.Generator) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By LOINC code: each person's result (NaN if not ordered) and its day, counted from their visit."""
    count = len(people)
    column = {name: people[name].to_numpy(float) for name in people.columns.drop("zip")}
    decades = (column["age"] - 55) / 10
    traits = {name: rng.normal(size=count) for name in ("salt", "protein", "kidney", "sugar", "liver")}
    traits["kidney"] += 2.5 * column["kidney_disease"] + 0.25 * decades
    traits["sugar"] += (2 + rng.exponential(1, count)) * np.maximum(
        column["diabetes"], column["diabetes_complications"]
    )
    traits["liver"] += 1.5 * column["liver_disease"]
    traits |= {"decades": decades, "female": column["female"], "pressure": (column["sbp"] - 148) / 13}

    reasons = {"diabetes": 3.5 * column["diabetes"], "kidney": 2.5 * column["kidney_disease"] + column["diabetes"]}
    habit = rng.normal(size=count) + 0.5 * column["frailty"]
    ordered = {
        panel: rng.random(count) < expit(odds + habit + reasons.get(panel, 0)) for panel, odds in _PANEL_ODDS.items()
    }
    days = {panel: -rng.integers(0, 300, count) * (panel != "visit") for panel in _PANEL_ODDS}

    values, results = {}, {}

    def record(code: str, panel: str, value: np.ndarray, decimals: int) -> None:
        results[code] = (np.where(ordered[panel], value.round(decimals), np.nan), days[panel])

    for name, (code, panel, median, spread, decimals, loadings) in _LABS.items():
        own = np.sqrt(1 - sum(loading**2 for trait, loading in loadings.items() if trait != "female"))
        score = own * rng.normal(size=count) + sum(loading * traits[trait] for trait, loading in loadings.items())
        values[name] = (median * np.exp(spread * score)).round(decimals)
        record(code, panel, values[name], decimals)
    record("2093-3", "lipids", values["ldl"] + values["hdl"] + values["triglycerides"] / 5, 0)
    record("718-7", "blood", values["hematocrit"] * rng.normal(0.337, 0.008, count), 1)
    record("789-8", "blood", 10 * values["hematocrit"] / values["mcv"], 2)
    return results
