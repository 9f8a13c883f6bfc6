"""Numbers such as 999 or -99, which stand for "unknown" and not for a quantity."""

import numpy as np

from causal_phantom.columns.values import Values
from causal_phantom.core.small_cells import MIN_PEOPLE

_NINES = [99, 999, 9999, 99999, 999999, 9999999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
# Surveys count down from the nines, or repeat a 7 or an 8, for "refused" and "not asked".
_HIGH = [7, 8, 9, 77, 88, 96, 97, 98, 666, 777, 888, 995, 996, 997, 998, 6666, 7777, 8888, 9997, 9998, 77777, 88888]
_CANDIDATES = np.array([*_NINES, *_HIGH, *(-code for code in (*_NINES, *_HIGH)), -1, -2, -3, -4, -5, -6, 0])
_NEIGHBOURS = 5


def find_missing_codes(values: Values) -> list[float]:
    """Customary codes that lie apart from all other values, or that far too many people hold."""
    customary = np.isin(values.distinct, _CANDIDATES)
    if not customary.any() or values.levels < 3:
        return []
    mirrored = Values(values.name, "number", -values.distinct[::-1], values.counts[::-1])
    high = [code for code in _beyond_the_rest(values, customary) if code > 0]
    low = [-code + 0.0 for code in _beyond_the_rest(mirrored, customary[::-1]) if code >= 0]
    if 0 in low and (values.share(values.distinct == 0) > 0.2 or not _far_from_zero(values.without([*low, *high]))):
        low.remove(0)  # no cost and no dose are quantities
    return sorted({*low, *high, *_heaps(values), *_minus_one_among_counts(values)})


def _beyond_the_rest(values: Values, customary: np.ndarray) -> list[float]:
    """The highest values, if all are customary codes and a gap that no tail would leave lies below them."""
    distinct, counts = values.distinct, values.counts
    first = values.levels
    while first > 2 and customary[first - 1]:
        first -= 1
    for start in range(first, values.levels):
        # The last few people below show how densely a tail would go on.
        last = min(int(counts[start - 1 :: -1].cumsum().searchsorted(MIN_PEOPLE)) + 1, start)
        step = np.diff(distinct[max(start - 1 - _NEIGHBOURS, 0) : start]).min()
        density = counts[start - last : start].sum() / (distinct[start - 1] - distinct[start - last] + step)
        gap, span = distinct[start] - distinct[start - 1], distinct[start - 1] - distinct[0]
        crowded = counts[start:].max() > 2 * density * step + (2 if gap > span / 2 else MIN_PEOPLE)
        dwindling = min(counts[start - 1] / counts[start - 2], 1)
        expected_in_gap = density * step * sum(dwindling**k for k in range(1, min(round(gap / step), 100)))
        after_a_cliff = expected_in_gap >= 2 * MIN_PEOPLE and gap > 0.25 * span
        if gap > 1.5 * step and (crowded or after_a_cliff or gap > 2 * span):
            return distinct[start:].tolist()
    return []


def _far_from_zero(values: Values) -> bool:
    """As blood pressure and weight are: nobody alive has none."""
    spread = values.quantile(0.84) - values.quantile(0.16)
    return values.levels > 10 and values.quantile(0.5) > 1.25 * spread and values.quantile(0.01) > 0.5 * spread


def _heaps(values: Values) -> list[float]:
    """Nines inside the range, as among costs."""
    found = []
    for at in np.flatnonzero(np.isin(np.abs(values.distinct), _NINES)):
        around = np.r_[values.counts[max(at - _NEIGHBOURS, 0) : at], values.counts[at + 1 : at + 1 + _NEIGHBOURS]]
        if values.levels > 2 * _NEIGHBOURS and values.counts[at] >= max(MIN_PEOPLE, 8 * around.max()):
            found.append(float(values.distinct[at]))
    return found


def _minus_one_among_counts(values: Values) -> list[float]:
    """A quantity that can fall below zero would not stop at -1 just where it is commonest."""
    is_count = values.whole and values.levels > 6 and values.distinct[:2].tolist() == [-1, 0]
    return [-1.0] if is_count and values.counts[1] == values.counts[1:].max() > 3 * values.counts[0] else []
