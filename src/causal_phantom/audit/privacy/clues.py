"""Clues to membership: how closely a rebuilt column follows the real value that its model was fitted to."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from causal_phantom.stats.intervals import Estimate


def closeness(rebuilt: np.ndarray, real: np.ndarray) -> np.ndarray:
    """By normal scores, so that the two need share no units, and a scenario's rescaling hides nothing."""
    return -np.abs(_normal_scores(rebuilt) - _normal_scores(real))


def _normal_scores(values: np.ndarray) -> np.ndarray:
    return ndtri((rankdata(values) - 0.5) / len(values))


def best_clue(clues: Sequence[np.ndarray], member: np.ndarray) -> np.ndarray:
    """One score from several clues: the best of them, or their sum, as chosen on the other half of the people.

    Judging each clue alone would give a sound release that many more chances of a false alarm, and always adding
    them up would dilute a leak in one.
    """
    if len(clues) == 1:
        return clues[0]
    if not np.isfinite(clues).all():
        raise ArithmeticError("a clue to membership is not finite")
    choices = [_normal_scores(clue) for clue in clues]
    choices.append(_normal_scores(np.sum(choices, axis=0)))
    scores, even = np.empty(len(member)), np.arange(len(member)) % 2 == 0
    for half in (even, ~even):
        aucs = [Estimate.of_auc(choice[~half & member], choice[~half & ~member]).value for choice in choices]
        scores[half] = choices[int(np.argmax(aucs))][half]
    return scores
