"""Steps that are no round decimal: thirds, or pounds stored as kilograms."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from causal_phantom.core.small_cells import MIN_PEOPLE

_LEAST_UNITS = 2.4  # a shorter step cannot be told from the rounding
_MOST_PARTS = 60
_MOST_SPREAD = 0.2


def likely_steps(distinct: np.ndarray, unit: float) -> Iterator[Fraction | float]:
    """Steps whose multiples, rounded to `unit`, may be these sorted values. The caller tests them."""
    core = distinct[len(distinct) // 10 : len(distinct) - len(distinct) // 10]  # the tails have wide gaps
    gaps = np.diff(core)
    if len(gaps) < MIN_PEOPLE:
        return
    guess = np.sort(gaps)[len(gaps) // 3]
    guess = gaps[(gaps > guess / 1.6) & (gaps < guess * 1.6)].mean()
    if guess < _LEAST_UNITS * unit or np.abs(gaps / guess - np.rint(gaps / guess)).mean() > _MOST_SPREAD:
        return
    counted = np.r_[0, np.rint(gaps / guess).cumsum()]
    slope, start = np.polyfit(counted, core, 1)
    # Far from zero, the slope leaves it open by a few which multiple the first value is.
    for shift in (0, -1, 1, -2, 2):
        multiples = counted + np.rint(start / slope) + shift
        step = float(np.median(core[multiples != 0] / multiples[multiples != 0]))
        if step > 0:
            yield Fraction(step).limit_denominator(_MOST_PARTS)
            yield _refined(step, distinct, unit)


def _refined(step: float, distinct: np.ndarray, unit: float) -> float:
    """The middle of the steps that round to every value nearby."""
    multiples = np.rint(distinct / step)
    near = (multiples != 0) & (np.abs(multiples * step - distinct) <= 0.75 * unit)
    if unit and near.any():
        ratios, slack = distinct[near] / multiples[near], np.abs(unit / 2 / multiples[near])
        step = ((ratios - slack).max() + (ratios + slack).min()) / 2
    return float(f"{step:.14g}")
