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
_RESPONSE = 1.6  # to halve the leak, the sparsity must rise by about 2 to this power
_CLOSE_ENOUGH = 0.15  # from here, the last step is trusted without another trial
_FEWEST_ROWS = 100  # below this, halves are too small to learn from, and no gate passes the cohort
_COSTLY_ROWS = 10_000
_MANY_VALUES = 30
# A rough count of the numbers that will be fitted gives the first guess, and spares a large cohort the shadow models.
_NUMBERS_PER_MARGINAL, _NUMBERS_PER_FLAG, _KEPT_PAIRS = 1.5, 4, 0.2
_SURELY_WITHIN = 0.8
# Blurred marginals cost a causal benchmark less than lost relations do, so they get only this share of the budget.
_MARGINALS_SHARE, _MOST_BLUR = 0.17, 12.0


class Regularisation(NamedTuple):
    sparsity: float
    blur: float


def tune(
    frame: pd.DataFrame, released_rows: int, budget: float, measure: Callable[[Regularisation, int], Leak]
) -> Regularisation:
    """`measure` gives the leak of a setting, from that many splits. `budget` is the attacker's highest AUC."""
    people, flags = len(frame), many_flags(frame)
    features = sum(_features(frame[name]) for name in frame.columns.difference(flags))
    # With k fitted numbers, the square of an attacker's advantage is about k / n / (1 + n / released rows).
    noise = 1 + people / released_rows
    affordable = _advantage(budget - _MARGIN) ** 2 * people * noise
    blur = min(noise * max(_NUMBERS_PER_MARGINAL * features / (_MARGINALS_SHARE * affordable) - 1, 0), _MOST_BLUR)

    def at(sparsity: float) -> Regularisation:
        """Once hardly a relation is left, only more blur helps."""
        return Regularisation(round(sparsity, 3), round(blur + max(sparsity - 4, 0), 3))

    weakest = min(1.0, (people / _UNIT_ROWS) ** -0.5)
    relations = min(_KEPT_PAIRS / weakest**2, 1) * features**2 / 2 + _NUMBERS_PER_FLAG * len(flags) / weakest
    expected = ((3 * features + relations) / affordable) ** 0.5
    sparsity = float(np.clip(weakest * expected**0.8, weakest, 2.5))
    if expected <= _SURELY_WITHIN or people < _FEWEST_ROWS:
        return at(sparsity)

    logger.info("  Tuning it to the leak budget, with shadow models.")
    splits = min(math.ceil(_PEOPLE_ATTACKED / people), _MOST_SPLITS)
    for _ in range(_ROUNDS):
        tried, spent = sparsity, _share_spent(measure(at(sparsity), splits), budget)
        sparsity = float(np.clip(tried * max(spent, 0.6) ** _RESPONSE, weakest, _STRONGEST))
        if spent < 1 and people > _COSTLY_ROWS:  # another trial would take long, so go only part of the way
            return at(max(tried * max(spent, 0.8), weakest))
        if abs(spent - 1) < _CLOSE_ENOUGH or sparsity == tried:
            break
    return at(sparsity)


def _advantage(auc: float) -> float:
    """How far members' scores lie above outsiders', in standard deviations."""
    return float(2**0.5 * ndtri(max(auc, 0.501)))


def _share_spent(leak: Leak, budget: float) -> float:
    by_auc = _advantage(leak.auc) / _advantage(budget - _MARGIN - leak.error)
    by_found = (ndtri(leak.found) - ndtri(0.01)) / (ndtri(_MOST_FOUND) - ndtri(0.01))
    return max(by_auc, float(by_found))


def _features(column: pd.Series) -> float:
    counts = column[:_UNIT_ROWS].value_counts(dropna=False)
    if len(counts) > _MANY_VALUES and (counts.index.dtype.kind in "iufM"):
        return 1.5  # a score, and often a flag for gaps or heaps
    return max((counts * len(column) / counts.sum() >= MIN_PEOPLE).sum() - 1, 1)
