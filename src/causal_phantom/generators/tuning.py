"""Finds the weakest regularisation that keeps an informed attacker within the leak budget.

It sees only the training rows. The gate's shadow models use other splits of them.
"""

import logging
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.generators.shadows import Leak
from causal_phantom.stats.flags import many_flags

logger = logging.getLogger(__name__)

# All were chosen by trial on the benchmark tables.
_UNIT_ROWS = 10_000
_STRONGEST = 8.0
_ROUNDS = 3
_PEOPLE_ATTACKED = 1200
_MOST_SPLITS = 3
_MARGIN = 0.012  # of AUC, besides one standard error: the gate's own estimate is noisy too
_MOST_FOUND = 0.033
_CLOSE_ENOUGH = 0.88
_FEWEST_ROWS = 100  # below this, halves are too small to learn from, and no gate passes the cohort
_MANY_VALUES = 30


class Regularisation(NamedTuple):
    sparsity: float
    blur: float

    @classmethod
    def at(cls, sparsity: float) -> "Regularisation":
        """Once few relations are left, most of the leak is in the marginals, and they are blurred too."""
        return cls(round(sparsity, 3), round(0.7 * max(sparsity - 2, 0) ** 2, 3))


def tune(
    frame: pd.DataFrame, released_rows: int, budget: float, measure: Callable[[Regularisation, int], Leak]
) -> Regularisation:
    """`measure` gives the leak of a setting, from that many splits. `budget` is the attacker's highest AUC."""
    weakest = min(1.0, (len(frame) / _UNIT_ROWS) ** -0.5)
    expected = _expected_advantage(frame, weakest, released_rows) / _advantage(budget - _MARGIN)
    if expected <= 0.9:
        return Regularisation.at(weakest)
    sparsity = float(np.clip(weakest * expected**0.5, weakest, 3))
    if len(frame) < _FEWEST_ROWS:
        return Regularisation.at(sparsity)

    logger.info("  Tuning it to the leak budget, with shadow models.")
    splits, within, over = min(math.ceil(_PEOPLE_ATTACKED / len(frame)), _MOST_SPLITS), _STRONGEST, 0.0
    for _ in range(_ROUNDS):
        spent = _share_spent(measure(Regularisation.at(sparsity), splits), budget)
        within, over = (min(within, sparsity), over) if spent <= 1 else (within, max(over, sparsity))
        if spent <= 1 and (spent >= _CLOSE_ENOUGH or sparsity == weakest):
            break
        # The leak falls about as the root of the sparsity.
        sparsity = float(np.clip(sparsity * (max(spent, 0.5) / 0.95) ** 2, weakest, _STRONGEST))
        if not over < sparsity < within and over:
            sparsity = (over * within) ** 0.5
    return Regularisation.at(within if within < _STRONGEST else min(1.2 * sparsity, _STRONGEST))


def _advantage(auc: float) -> float:
    """How far members' scores lie above outsiders', in standard deviations."""
    return float(2**0.5 * ndtri(max(auc, 0.501)))


def _share_spent(leak: Leak, budget: float) -> float:
    by_auc = _advantage(leak.auc) / _advantage(budget - _MARGIN - leak.error)
    by_found = (ndtri(leak.found) - ndtri(0.01)) / (ndtri(_MOST_FOUND) - ndtri(0.01))
    return max(by_auc, float(by_found))


def _expected_advantage(frame: pd.DataFrame, sparsity: float, released_rows: int) -> float:
    """From a generous count of the numbers that will be fitted. It spares a large cohort the shadow models."""
    flags = many_flags(frame)
    features = sum(_features(frame[name]) for name in frame.columns.difference(flags))
    fitted = 3 * features + min(0.1 / sparsity**2, 1) * features**2 / 2 + 4 * len(flags) / sparsity
    return (fitted / len(frame) / (1 + len(frame) / released_rows)) ** 0.5


def _features(column: pd.Series) -> float:
    counts = column[:_UNIT_ROWS].value_counts(dropna=False)
    if len(counts) > _MANY_VALUES and (counts.index.dtype.kind in "iufM"):
        return 1.5  # a score, and often a flag for gaps or heaps
    return max((counts * len(column) / counts.sum() >= MIN_PEOPLE).sum() - 1, 1)
