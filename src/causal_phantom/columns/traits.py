"""Columns in the form in which rows are compared with each other: exactly, by hash, and roughly."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

_MOST_PROBES = 4000


@dataclass(frozen=True, eq=False)
class Trait:
    name: str
    values: np.ndarray
    """Text is numbered, and a gap is NaN."""
    hashes: np.ndarray
    tolerance: float
    """Values that differ by no more than this are alike."""
    tie_chance: float
    """That two strangers have the same value."""
    unlike_chance: float

    @classmethod
    def of(cls, column: pd.Series, is_category: bool, rng: np.random.Generator) -> Self:
        if column.dtype.kind in "iufb":
            values = column.to_numpy(float, na_value=np.nan)
        else:
            codes = pd.factorize(column, sort=not is_category and column.dtype.kind == "M")[0]
            values, is_category = np.where(codes < 0, np.nan, codes), column.dtype.kind != "M"
        values = np.where(np.isfinite(values), values + 0.0, np.nan)  # so that equal values have equal bits
        salted = values.view(np.uint64) + rng.integers(2**63, dtype=np.uint64)
        hashes = pd.util.hash_array(salted).astype(np.uint32)
        probes = rng.choice(len(values), min(len(values), _MOST_PROBES), replace=False)
        distances = np.abs(np.diff(values[probes]))
        distances = distances[~np.isnan(distances)]
        if not len(distances):
            return cls(str(column.name), values, hashes, 0, 1, 0)
        tolerance = 0.0 if is_category else float(np.quantile(distances, 0.35, method="lower"))
        tie_chance = max(tied_pairs(hashes[probes]), 1) / (len(probes) * (len(probes) - 1) / 2)
        return cls(str(column.name), values, hashes, tolerance, tie_chance, float((distances > tolerance).mean()))

    def unlike(self, pairs: np.ndarray) -> tuple[float, int]:
        """The share of pairs that are not alike, and of how many. A shared gap is no likeness."""
        distances = np.abs(self.values[pairs[0]] - self.values[pairs[1]])
        known = int(np.count_nonzero(distances >= 0))
        return float(np.count_nonzero(distances > self.tolerance) / max(known, 1)), known

    def follows_from(self, other: Trait) -> bool:
        own, others = self.hashes[:_MOST_PROBES], other.hashes[:_MOST_PROBES]
        return tied_pairs(own + others) >= 0.95 * tied_pairs(others)


def joint_hashes(traits: Iterable[Trait], rows: int) -> np.ndarray:
    total = np.zeros(rows, np.uint32)
    for trait in traits:
        total += trait.hashes
    return total


def tied_pairs(hashes: np.ndarray) -> int:
    sizes = np.unique(hashes, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def one_pair_per_cluster(hashes: np.ndarray, about_rows: int) -> np.ndarray:
    """Two rows of positions. Whole clusters are sampled, since a sample of rows would part the pairs."""
    rows = np.flatnonzero(hashes <= np.uint32(min(about_rows / len(hashes), 1) * (2**32 - 1)))
    rows = rows[np.argsort(hashes[rows])]
    tied = hashes[rows[1:]] == hashes[rows[:-1]]
    starts = np.flatnonzero(tied & ~np.r_[False, tied[:-1]])
    return np.stack([rows[starts], rows[starts + 1]])


def strangers_tied_on(trait: Trait, pairs: np.ndarray) -> np.ndarray:
    """Rows of different pairs that have the same value of `trait`."""
    rows = pairs[0][np.argsort(trait.hashes[pairs[0]], kind="stable")]
    neighbours = np.stack([rows[:-1], rows[1:]])
    return neighbours[:, trait.hashes[rows[:-1]] == trait.hashes[rows[1:]]]


def near_misses(pairs: np.ndarray, same: np.ndarray, differing: Trait) -> np.ndarray:
    """For each pair, one of its rows and a row with the same hash in `same` and the next value of `differing`."""
    rows = np.flatnonzero(np.isin(same, same[pairs[0]]))
    rows = rows[np.lexsort((differing.values[rows], same[rows]))]
    new_value = differing.hashes[rows[1:]] != differing.hashes[rows[:-1]]
    steps = np.flatnonzero(new_value & (same[rows[1:]] == same[rows[:-1]]))
    found = np.stack([rows[steps], rows[steps + 1]])
    whole = same + differing.hashes
    return found[:, np.isin(whole[found], whole[pairs[0]]).any(axis=0)]
