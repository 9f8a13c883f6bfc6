"""A column that is a weighted sum or a product of powers of others, exactly but for its rounding."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from causal_phantom.encoding.numeric import NumericCodec

_LARGEST_DENOMINATOR = 60
_LEAST_SIGNIFICANCE = 6  # in standard errors; the parts of a true formula have hundreds
_ROBUST_ROUNDS = 20
_SETTLED = 0.02  # of the median residual: a round that moves the fit less is the last


class Terms(NamedTuple):
    weights: list[float]
    """The parts' factors in a sum, and their powers in a product."""
    constant: float
    product: bool
    skips_gaps: bool = False
    """Whether a missing part counts as zero, as it does in a spreadsheet."""

    def values(self, parts: np.ndarray) -> np.ndarray:
        """NaN where a part is missing or a divisor is zero."""
        if self.skips_gaps:
            parts = np.nan_to_num(parts)
        with np.errstate(all="ignore"):
            values = (parts**self.weights).prod(1) * self.constant if self.product else parts @ self.weights
        return np.where(np.isfinite(values), values + (0 if self.product else self.constant), np.nan)


class Formula(BaseModel):
    parents: list[str]
    terms: Terms
    codec: NumericCodec
    """The column's grid and range."""
    missing_codes: dict[str, list[float]]
    """Of the parents that have some. A 999 is no quantity to add."""

    def compute(self, columns: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The values, and the rows that have one."""
        parts = [with_gaps(columns[name], self.missing_codes.get(name, [])) for name in self.parents]
        values = self.terms.values(np.column_stack(parts))
        known = ~np.isnan(values)
        values[known] = self.codec.snap(values[known])
        return values, known


def with_gaps(values: np.ndarray, missing_codes: list[float]) -> np.ndarray:
    """A zero stays: whatever it stands for, people add and multiply with it."""
    return np.where(np.isin(values, missing_codes) & (values != 0), np.nan, values) if missing_codes else values


def robust_residuals(y: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and residuals of least absolute deviations, which a few mistyped rows do not bend."""
    scale = np.where(x.std(0) > 0, x.std(0), 1)
    design, trust = np.c_[(x - x.mean(0)) / scale, np.ones(len(y))], np.ones(len(y))
    residuals, floor = y, 1e-6 * y.std() + 1e-12
    for _ in range(_ROBUST_ROUNDS):
        weighted = design.T * trust
        slopes = np.linalg.lstsq(weighted @ design, weighted @ y)[0]
        before, residuals = residuals, y - design @ slopes
        trust = 1 / np.maximum(np.abs(residuals), floor)
        if (np.abs(residuals - before).mean() * trust < _SETTLED).mean() > 0.5:
            break
    return slopes[:-1] / scale, residuals


def needed_parts(y: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns of `x` that least squares cannot do without, and their slopes."""
    kept, scale = np.flatnonzero(x.std(0) > 1e-12 * np.abs(x).max(0)), x.std(0)
    y, x = y - y.mean(), x - x.mean(0)
    while len(kept):
        design = x[:, kept] / scale[kept]
        # The ridge lets a part that the others add up to show as needless.
        inverse = np.linalg.inv(design.T @ design + 1e-12 * len(y) * np.eye(len(kept)))
        slopes, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-9)
        noise = max((y - design @ slopes).std(), 1e-6 * y.std(), 1e-300)
        significance = np.abs(slopes) / (noise * np.sqrt(np.abs(np.diag(inverse))))
        if rank == len(kept) and significance.min() >= _LEAST_SIGNIFICANCE:
            return kept, slopes / scale[kept]
        kept = np.delete(kept, significance.argmin())
    return kept, np.zeros(0)


def roundest_first(slopes: np.ndarray, product: bool, values: np.ndarray, parts: np.ndarray) -> Iterator[Terms]:
    """Formulas near the estimated one. People write round numbers, and only those make a formula exact."""
    fractions = [float(Fraction(slope).limit_denominator(_LARGEST_DENOMINATOR)) for slope in slopes]
    for weights in ((np.round(2 * slopes) / 2).tolist(), fractions, slopes.tolist()):
        if not all(weights):
            continue
        bare = Terms(weights, float(product), product)
        yield bare
        made = bare.values(parts)
        constant = float(values.sum() / made.sum() if product else (values - made).mean())
        for digits in (1, 2, 3, 4, 12):
            yield bare._replace(constant=float(f"{constant:.{digits}g}"))
