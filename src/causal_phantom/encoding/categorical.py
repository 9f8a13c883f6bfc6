"""Codecs for columns with levels: categorical, binary and constant."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.small_cells import MIN_PEOPLE, OTHER

Level = str | int | float | None
# Rules of thumb, chosen by trial on the benchmark tables.
_VISIBLE_POOL = 0.1
_MOST_NOMINAL_NUMBERS = 40
_FEW_LEVELS = 6


def as_level(value: object) -> Level:
    """A Python integer is a code too long for a float, and stays as it is."""
    return None if pd.isna(value) else value if isinstance(value, str | int) else float(value)  # type: ignore[arg-type]


def take_levels(levels: list[Level], codes: np.ndarray, text: bool) -> np.ndarray:
    return np.array(levels, dtype=object if text else float)[codes]


def is_nominal(values: np.ndarray) -> bool:
    """Whether numbers behave as labels: few levels, or shares that jump from one to the next."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if counts.sum() < MIN_PEOPLE or len(distinct) <= 2:
        return True
    common = counts[counts >= MIN_PEOPLE]
    if len(distinct) > _MOST_NOMINAL_NUMBERS or common.sum() < 0.9 * counts.sum():
        return False
    return len(common) <= _FEW_LEVELS or _jumps_about(counts)


def _jumps_about(counts: np.ndarray) -> bool:
    noise = np.sqrt(counts).sum()
    # Shares that rise to one peak and fall again have no swing beyond twice that peak.
    swing = np.abs(np.diff(np.r_[0, counts, 0])).sum() - 2 * counts.max()
    # A measurement with two humps swings too, but each of its counts is close to the mean of its neighbours'.
    roughness = np.abs(np.diff(counts, 2)).sum() / 2
    return bool(swing > max(0.15 * counts.max(), 4 * noise / 3) and roughness > 0.15 * counts.sum() + noise)


def _stand_in(values: np.ndarray) -> float | None:
    """For numbers that are all rare: a flag's commoner value, or else a gap, since a mean would be a made-up code."""
    return float(np.round(values.mean())) if np.isin(values, (0, 1)).all() else None


class CategoricalCodec(BaseModel):
    """Levels by falling frequency. Missing is a level like any other."""

    levels: list[Level]
    counts: list[int]
    text: bool
    pool: int | None = None
    """The level that takes the rare values. Without one, their holders are dealt out to the rest."""

    @classmethod
    def fit(cls, values: np.ndarray, may_pool: bool = True) -> Self:
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        everyone = dict(zip(map(as_level, distinct), np.bincount(codes).tolist(), strict=True))
        counts = {level: count for level, count in everyone.items() if count >= MIN_PEOPLE}
        rare, text = len(values) - sum(counts.values()), values.dtype == object
        words = text and not any(isinstance(level, int) for level in everyone)
        pooled = may_pool and words and rare >= max(MIN_PEOPLE, _VISIBLE_POOL * len(values))
        if pooled:
            counts[OTHER] = counts.get(OTHER, 0) + rare
        if not counts:
            counts = {OTHER if words else _stand_in(values): len(values)}
        levels = sorted(counts, key=lambda level: (-counts[level], str(level)))
        pool = levels.index(OTHER) if pooled else None
        return cls(levels=levels, counts=[counts[level] for level in levels], text=text, pool=pool)

    def encode(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        found, distinct = pd.factorize(values, use_na_sentinel=False)
        position = {level: code for code, level in enumerate(self.levels)}
        codes = np.array([position.get(as_level(value), -1) for value in distinct], int)[found]
        rare = codes < 0
        shares = np.array(self.counts) / sum(self.counts)
        codes[rare] = rng.choice(len(shares), rare.sum(), p=shares) if self.pool is None else self.pool
        return codes

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return take_levels(self.levels, codes, self.text)
