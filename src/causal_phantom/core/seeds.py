"""Independent random streams from one seed."""

import hashlib
import secrets

import numpy as np


def secret_seed() -> int:
    return secrets.randbits(63)


def derive(seed: int, *purpose: object) -> int:
    """A seed for one purpose. The hash is one-way, so one stream gives no other away."""
    digest = hashlib.sha256(repr((int(seed), *map(str, purpose))).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


def stream(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng(derive(seed, *purpose))


def some_rows(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `most` of `count` row positions, in random order."""
    return rng.choice(count, min(count, most), replace=False)


def draw_levels(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One column position for each row, in proportion to the row's weights."""
    totals = weights.cumsum(1)
    return (totals[:, :-1] < rng.random((len(weights), 1)) * totals[:, -1:]).sum(1)
