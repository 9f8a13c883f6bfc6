"""Terms that a linear model cannot follow, added to make the truth hard, as in the ACIC data challenges."""

from itertools import islice, pairwise

import numpy as np
import pandas as pd
from scipy.special import expit

from causal_phantom.outcomes.recipe import standardised
from causal_phantom.outcomes.scenario import Surface

_COLUMNS = 4
_MANY_VALUES = 10


def covariate_ranks(patients: pd.DataFrame, confounders: list[str]) -> list[np.ndarray]:
    """From 0 to 1, for a few of the strongest confounders. Measurements come first."""
    measured = (
        name
        for name in confounders
        if pd.api.types.is_numeric_dtype(patients[name])
        and patients[name].notna().mean() > 0.5
        and patients[name].nunique() >= _MANY_VALUES
    )
    chosen = list(dict.fromkeys([*islice(measured, _COLUMNS), *confounders]))[:_COLUMNS]
    return [((patients[name].rank() - 0.5) / patients[name].count()).to_numpy(float, na_value=0.5) for name in chosen]


def surface_terms(ranks: list[np.ndarray], surface: Surface) -> np.ndarray:
    """One value for each patient, with mean 0 and SD 1."""
    shaped = [rank for rank in ranks if ((rank > rank.min()) & (rank < rank.max())).any()]  # a flag has no shape
    terms = {
        "smooth": [np.cos(2 * np.pi * rank) for rank in shaped],
        "steps": [(np.abs(rank - 0.5) > 0.25).astype(float) for rank in shaped],
        "interactions": [(first - 0.5) * (second - 0.5) for first, second in pairwise(ranks)],
    }
    if surface == "mixed":
        chosen = [*terms["smooth"][:1], *terms["steps"][1:3], *terms["interactions"][::2]]
    else:
        chosen = terms[surface] or terms["interactions"]
    return standardised(sum(map(standardised, chosen), np.zeros(len(ranks[0]))))


def with_surface(location: np.ndarray, terms: np.ndarray, share: float, least_spread: float) -> np.ndarray:
    """Keeps the mean. Keeps the variance too, unless the learned surface is too flat for any shape to matter."""
    centre, spread = location.mean(), max(location.std(), least_spread)
    return centre + spread * ((1 - share) ** 0.5 * standardised(location) + share**0.5 * terms)


def negative_control_risks(
    location: np.ndarray, ranks: list[np.ndarray], arms: int, ratio: float, rng: np.random.Generator
) -> np.ndarray:
    """[patient, arm]: another event altogether, which shares the confounders and which treatment multiplies by
    `ratio`. Each draw makes up a new one, as a study would test many."""
    causes = np.column_stack([standardised(values) for values in (location, *ranks)])
    score = standardised(causes @ rng.standard_normal(causes.shape[1]))
    untreated = min(0.25, 1 / ratio) * expit(score)
    return untreated[:, None] * np.r_[1, np.full(arms - 1, ratio)]
