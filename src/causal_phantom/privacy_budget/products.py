"""Sums over people of the products of their features, with a limit on what one person adds."""

import numpy as np

UNIT = 2**14
"""Features are cut to whole multiples of one over this, so that sums are exact and noise can be discrete."""


def clipped_products(left: np.ndarray, right: np.ndarray, radius: float) -> np.ndarray:
    """[left feature, right feature], in units of radius / UNIT². One row's part has a norm of at most UNIT²."""
    lengths = [np.linalg.norm(side, axis=1, keepdims=True).clip(min=1e-12) for side in (left, right)]
    size = np.sqrt(np.minimum(lengths[0] * lengths[1] / radius, 1 - 1e-9))
    # Rounding towards zero cannot lengthen a row. Floats hold these whole numbers exactly for 2**25 rows at a time.
    first, second = (
        np.trunc(side * (UNIT * size / length)) for side, length in zip((left, right), lengths, strict=True)
    )
    return (first.T @ second).astype(np.int64)


def in_own_units(sums: np.ndarray, radius: float) -> np.ndarray:
    return sums * (radius / UNIT**2)
