"""Shadow models: the same generator, fitted on each of two halves of the rows, shows what it gives away.

The gap between the halves' releases is free of everything that they share, which is the population and the method's
own errors. So it gives an attacker what perfect knowledge of both would.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.stats.tracing import Tracer, clue_weights

MOST_SHADOW_ROWS = 15_000
_MOST_RELEASED_ROWS = 50_000
_EXPOSURE_QUANTILES = [0.5, 0.8, 0.95]
# With twice the people, each has half the weight and the noise is smaller by the root of two. But more relations then
# clear the threshold, so the leak falls more slowly than that. Measured against attackers with fresh people.
_SIZE_POWER = 0.3

Release = Callable[[pd.DataFrame, int, int], pd.DataFrame]
"""From training rows, a number of rows to release and a seed, to a synthetic table."""


class Shadow(NamedTuple):
    members: pd.DataFrame
    release: pd.DataFrame


class Leak(NamedTuple):
    """What an informed attacker would reach against a model of all the rows. Rates are at 1% false positives."""

    auc: float
    error: float
    """The AUC's standard error."""
    found: float
    exposed_auc: float
    """Among the 5% of people furthest from the population's centre."""
    exposed_found: float


def train_shadows(
    release: Release, train: pd.DataFrame, released_rows: int, splits: int, rng: np.random.Generator
) -> list[tuple[Shadow, Shadow]]:
    """Each shadow releases as many rows for each of its people as the real model does."""
    size = min(len(train) // 2, MOST_SHADOW_ROWS)
    rows = int(np.clip(released_rows * size / len(train), 10, _MOST_RELEASED_ROWS))

    def shadow(positions: np.ndarray) -> Shadow:
        members = train.iloc[positions].reset_index(drop=True)
        return Shadow(members, release(members, rows, int(rng.integers(2**63))))

    orders = [rng.permutation(len(train)) for _ in range(splits)]
    return [(shadow(order[:size]), shadow(order[size : 2 * size])) for order in orders]


def size_correction(shadow_size: int, cohort_size: int) -> float:
    """What multiplies a member's advantage in a shadow, to give that in the real model."""
    return (shadow_size / cohort_size) ** _SIZE_POWER


def informed_leak(
    pairs: list[tuple[Shadow, Shadow]], cohort_size: int, treatment: str | None, plan: ColumnPlan | None
) -> Leak:
    size = len(pairs[0][0].members)
    tracer = Tracer(pd.concat([shadow.members for shadow in pairs[0]]), size, treatment, plan)
    clues, exposures = [], []
    for first, second in pairs:
        for own, other in ((first, second), (second, first)):
            clues.append(tracer.clues(own.members, tracer.moments(own.release).minus(tracer.moments(other.release))))
            exposures.append(tracer.exposure(own.members))
    towards_own, exposure = np.concatenate(clues), np.concatenate(exposures)
    # A member of one half leans away from the other's release just as far.
    scores = towards_own @ clue_weights(np.r_[towards_own, -towards_own], np.repeat([True, False], len(towards_own)))
    groups = np.digitize(exposure, np.quantile(exposure, _EXPOSURE_QUANTILES), right=True)
    # A gap holds the noise of two releases, where a real attacker faces that of one.
    return _leak(scores, groups, 2**0.5 * size_correction(size, cohort_size))


def _leak(scores: np.ndarray, groups: np.ndarray, factor: float) -> Leak:
    """Outsiders would score as members do, less their group's advantage. Each group is scaled by its own spread."""
    by_group = pd.Series(scores).groupby(groups)
    means, spreads = by_group.transform("mean").to_numpy(), by_group.transform("std", ddof=0).to_numpy() + 1e-30
    advantages, chance = means / spreads, (scores - means) / spreads
    outsiders, members = np.sort(np.r_[chance, -chance]), np.r_[chance, -chance] + factor * np.tile(advantages, 2)
    wins = (np.searchsorted(outsiders, members) + np.searchsorted(outsiders, members, "right")) / (2 * len(outsiders))
    found, exposed = members > np.quantile(outsiders, 0.99), np.tile(groups == groups.max(), 2)
    error = ndtr(factor / (2 * len(scores)) ** 0.5) - 0.5
    return Leak(*map(float, (wins.mean(), error, found.mean(), wins[exposed].mean(), found[exposed].mean())))
