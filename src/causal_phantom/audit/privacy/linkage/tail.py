"""Matches far beyond what outsiders reach. Ranks alone could never make five copies significant."""

import numpy as np
from pydantic import BaseModel
from scipy import stats

# Log-odds of chance matches have an exponential tail with a scale near 1. The fitted scale is taken a half larger,
# since a sample's tail is a mixture of many people's, and any fitted model lies a little nearer its members.
_LEAST_SCALE, _MARGIN = 0.6, 1.5
_EXPECTED_BY_CHANCE = 0.1


class Linkage(BaseModel):
    linked: int
    """Training patients who are matched beyond the level that chance would give a tenth of a person."""
    p_value: float
    best_member: float
    best_outsider: float
    threshold: float


def beyond_the_tail(members: np.ndarray, outsiders: np.ndarray) -> Linkage:
    ordered = np.sort(outsiders)[::-1]
    count = int(np.clip(len(ordered) // 20, min(20, len(ordered) - 1), 100))
    start = ordered[count]
    total = count * _MARGIN * max(float((ordered[:count] - start).mean()), _LEAST_SCALE)
    at_start = len(members) * (count + 1) / len(ordered)

    # With the scale estimated from `count` outsiders, a further score exceeds x with chance (1 + x / total) ** -count.
    threshold = max(start + total * ((at_start / _EXPECTED_BY_CHANCE) ** (1 / count) - 1), ordered[0])
    linked = np.sort(members[members > threshold])[::-1]
    expected = at_start * (1 + (linked - start) / total) ** -count
    # One match far beyond the tail is a leak, and so are several less far. Each further count tried costs a factor.
    ranks = np.arange(1, len(linked) + 1)
    p_value = (stats.poisson.sf(ranks - 1, expected) * ranks * (ranks + 1)).min(initial=1)
    return Linkage(
        linked=len(linked), p_value=p_value, best_member=members.max(), best_outsider=ordered[0], threshold=threshold
    )
