"""Zero-concentrated differential privacy (zCDP). Each query costs some rho, costs add, and their sum gives epsilon."""

import math
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

from scipy.optimize import brentq

THRESHOLD_SHARE = 0.01
"""Of delta: the chance that a level which one person has passes a noisy threshold."""


class Charge(NamedTuple):
    purpose: str
    subject: str
    rho: float
    delta: float = 0.0


@cache
def opendp() -> ModuleType:
    """Imported on first use, since it takes seconds."""
    import opendp.prelude as dp

    dp.enable_features("contrib")
    return dp


def gaussian(scale: float) -> Any:
    """Exact discrete Gaussian noise for whole numbers, from the operating system's randomness."""
    dp = opendp()
    return dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="f64"), scale)


def epsilon_of(rho: float, delta: float) -> float:
    """By the conversion of Canonne, Kamath and Steinke (2020)."""
    if delta <= 0:
        return math.inf
    if rho > 1000:  # OpenDP would overflow, and the plain bound of Bun and Steinke is as good here
        return rho + 2 * math.sqrt(-rho * math.log(delta))
    return opendp().c.make_zCDP_to_approxDP(gaussian(1.0)).map((2 * rho) ** 0.5).epsilon(delta) if rho else 0.0


def rho_for(epsilon: float, delta: float) -> float:
    """The most that may be spent. It is a hair less, so that rounding cannot take the sum over."""
    left = delta * (1 - THRESHOLD_SHARE)
    return (1 - 1e-6) * brentq(lambda rho: epsilon_of(rho, left) - epsilon, 0, epsilon, xtol=1e-15, rtol=1e-10)
