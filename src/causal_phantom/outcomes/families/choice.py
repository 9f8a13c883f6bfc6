"""Which family an outcome belongs to, judged by its values alone."""

from typing import Literal

import numpy as np

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.stats.features import shared_range

FamilyName = Literal["continuous", "binary", "count", "positive", "bounded", "ordinal", "survival"]

_MOST_GRADES = 11  # a scale from 0 to 10
_HEAP_SHARE = 0.02
_LARGEST_COUNT = 200
# Noise of a few standard deviations must not cross zero. Blood pressure lies seven above it, and a stay about one.
_CLEAR_OF_ZERO = 3.0


def settle_family(values: np.ndarray, roles: Roles, asked: FamilyName | Literal["auto"]) -> FamilyName:
    """The user's choice, unless the outcome contradicts it."""
    found = "survival" if roles.event else choose_family(values)
    if asked == "auto":
        return found
    if asked != found and (found in ("binary", "survival") or asked == "binary"):
        raise InputError(f"outcome.family is '{asked}', but the outcome '{roles.outcome}' is {found}.")
    return asked


def choose_family(values: np.ndarray) -> FamilyName:
    """For an outcome without an event column. A measurement in whole numbers stays continuous."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= 2:
        return "binary"
    low, high = shared_range(values)
    whole, tail_is_thin = bool((levels % 1 == 0).all()), counts[-1] < max(MIN_PEOPLE, _HEAP_SHARE * len(values))
    if len(levels) <= _MOST_GRADES:
        return "count" if whole and levels[0] == 0 and tail_is_thin else "ordinal"
    if _is_heap(counts[::-1]) or (levels[0] != 0 and _is_heap(counts)):
        return "bounded"
    typical = values.clip(low, high)
    if levels[0] < 0 or (typical.mean() > _CLEAR_OF_ZERO * typical.std() and not _is_heap(counts)):
        return "continuous"
    return "count" if whole and high <= _LARGEST_COUNT else "positive"


def _is_heap(counts: np.ndarray) -> bool:
    """Whether the first value is held by many people, and by far more than the next ones are."""
    return bool(counts[0] >= max(MIN_PEOPLE, _HEAP_SHARE * counts.sum(), 2 * counts[1:4].mean()))
