"""Tables as matrices, for distances and classifiers. One vocabulary, fitted on one table, serves all."""

from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import entr

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.limits import check_levels
from causal_phantom.core.small_cells import MIN_PEOPLE

_FIRST_LEVELS = 100
_QUANTILES = 500
_FEW_VALUES = 10
_LEAST_ENTROPY = 0.02


def shared_range(values: np.ndarray) -> tuple[float, float]:
    """The widest range such that at least 11 people lie at or beyond each end."""
    ordered = np.sort(values)
    if len(ordered) < 2 * MIN_PEOPLE:
        low, high = np.quantile(ordered, [0.25, 0.75])
        centre = float(low if low == high else np.clip(ordered, low, high).mean())
        return centre, centre
    return float(ordered[MIN_PEOPLE - 1]), float(ordered[-MIN_PEOPLE])


class Scale(BaseModel):
    """Ways to put one numeric column on a common footing."""

    quantiles: list[float]
    shared: tuple[float, float]
    mean: float
    spread: float

    @classmethod
    def fit(cls, known: np.ndarray) -> Self:
        known = np.sort(known) if len(known) else np.zeros(1)
        shared = shared_range(known)
        clipped = known.clip(*shared)
        quantiles = known[np.linspace(0, len(known) - 1, min(len(known), _QUANTILES)).round().astype(int)]
        spread = clipped.std() if shared[0] < shared[1] else 1
        return cls(quantiles=quantiles.tolist(), shared=shared, mean=clipped.mean(), spread=spread)

    def unit(self, values: np.ndarray) -> np.ndarray:
        return (values - self.quantiles[0]) / ((self.quantiles[-1] - self.quantiles[0]) or 1)

    def trimmed(self, values: np.ndarray) -> np.ndarray:
        low, high = np.quantile(self.quantiles, [0.01, 0.99])
        # A rare flag lies wholly beyond the 99th percentile.
        is_flag = low == high or len(set(self.quantiles)) <= 2
        return self.unit(values).clip(0, 1) if is_flag else (values.clip(low, high) - low) / (high - low)

    def ranks(self, values: np.ndarray) -> np.ndarray:
        distinct, counts = np.unique(self.quantiles, return_counts=True)
        if len(distinct) <= 2:  # a yes or no weighs the same, whether it is stored as text or as a number
            return self.unit(values)
        return np.interp(values, distinct, (counts.cumsum() - counts / 2) / counts.sum())

    def standard(self, values: np.ndarray) -> np.ndarray:
        if len(set(self.quantiles)) == 2 and self.shared[0] < self.shared[1]:
            return self.unit(values)
        return (values.clip(*self.shared) - self.mean) / self.spread

    def evened(self, values: np.ndarray) -> np.ndarray:
        """As `standard`, but a skewed number is averaged with its rank, so that its crowded end can be told apart."""
        standard = self.standard(np.array(self.quantiles))
        if len(set(self.quantiles)) <= _FEW_VALUES or abs((standard**3).mean()) <= 1:
            return self.standard(values)
        return (self.standard(values) + 12**0.5 * (self.ranks(values) - 0.5)) / 2


class FeatureSpace(BaseModel):
    """Numbers, then flags: for numeric columns' gaps, for their states (<5, 999), and for each level of a category."""

    types: dict[str, ColumnType]
    scales: dict[str, Scale]
    gappy: list[str]
    levels: dict[str, list[str | None]]
    """The commonest first."""
    shared_levels: dict[str, int] = {}
    """How many of them 11 people have. Each of those is a feature, and so is each of the first 100.
    Never change the default: older files rely on it."""

    @classmethod
    def fit(cls, frame: pd.DataFrame, plan: ColumnPlan | None = None) -> Self:
        types = {name: ColumnType.of(frame[name], plan.get(name) if plan else None) for name in frame}
        scales, gappy, levels, shared = {}, [], {}, {}
        for name, kind in types.items():
            if kind.kind == "text" or kind.exact or (kind.nominal and frame[name].nunique() > 2):
                counts = kind.labels(frame[name]).value_counts(dropna=False)
                ordered = sorted(counts.items(), key=lambda item: (-item[1], str(item[0])))
                levels[name] = [None if pd.isna(level) else level for level, _ in ordered]
                shared[name] = int((counts >= MIN_PEOPLE).sum())
                continue
            values = kind.plain(frame[name])
            scales[name] = Scale.fit(values[~_unknown(values, kind)])
            if np.isnan(values).any():
                gappy.append(name)
        check_levels(shared)
        return cls(types=types, scales=scales, gappy=gappy, levels=levels, shared_levels=shared)

    def _featured_levels(self, name: str) -> list[str | None]:
        return self.levels[name][: max(_FIRST_LEVELS, self.shared_levels.get(name, 0))]

    @cached_property
    def features(self) -> list[tuple[str, str]]:
        """The column behind each feature, and the feature's name."""
        features = [(name, name) for name in self.scales] + [(name, f"{name} missing") for name in self.gappy]
        features += [(name, f"{name} = {state}") for name in self.scales for state in self.types[name].states]
        for name in self.levels:
            levels = self._featured_levels(name)
            features += [(name, f"{name} = {'missing' if level is None else level}") for level in levels]
        return features

    @property
    def columns(self) -> list[str]:
        """In the order of `mixed`."""
        return [*self.scales, *self.levels]

    def mixed(self, frame: pd.DataFrame) -> np.ndarray:
        """One column each: numbers with NaN for gaps, then level codes, with one more code for unseen levels."""
        matrix = np.empty((len(frame), len(self.types)), order="F")
        for position, name in enumerate(self.columns):
            if name in self.scales:
                matrix[:, position] = self.types[name].plain(frame[name])
            else:
                column = self.types[name].labels(frame[name]) if self.types[name].nominal else frame[name]
                found, distinct = pd.factorize(column, use_na_sentinel=False)
                known = {level: code for code, level in enumerate(self.levels[name])}
                codes = [known.get(None if pd.isna(level) else str(level), len(known)) for level in distinct]
                matrix[:, position] = np.array(codes, int)[found]
        return matrix

    def unit(self, frame: pd.DataFrame) -> np.ndarray:
        """The paper's form: each number scaled to [0, 1] by its real range."""
        return self._matrix(frame, Scale.unit)

    def trimmed(self, frame: pd.DataFrame) -> np.ndarray:
        """The form of Yan et al.: each number cut at its 1st and 99th percentile, and scaled to [0, 1]."""
        return self._matrix(frame, Scale.trimmed)

    def ranks(self, frame: pd.DataFrame) -> np.ndarray:
        """Each number as its rank, so that a skewed lab value counts as much as any other."""
        return self._matrix(frame, Scale.ranks)

    def standard(self, frame: pd.DataFrame) -> np.ndarray:
        """For regression: numbers standardised, after the ten most extreme on each side are pulled in."""
        return self._matrix(frame, Scale.standard)

    def evened(self, frame: pd.DataFrame) -> np.ndarray:
        """For networks: as `standard`, with skewed numbers made more even."""
        return self._matrix(frame, Scale.evened)

    def _matrix(self, frame: pd.DataFrame, rescale: Callable[[Scale, np.ndarray], np.ndarray]) -> np.ndarray:
        mixed = self.mixed(frame)
        matrix = np.zeros((len(frame), len(self.features)), np.float32)
        flag = len(self.scales)
        for position, (name, scale) in enumerate(self.scales.items()):
            values = mixed[:, position]
            median = scale.quantiles[len(scale.quantiles) // 2]
            matrix[:, position] = rescale(scale, np.where(_unknown(values, self.types[name]), median, values))
            if name in self.gappy:
                matrix[:, flag] = np.isnan(values)
                flag += 1
        for position, name in enumerate(self.scales):
            for state in self.types[name].states.values():
                matrix[:, flag] = mixed[:, position] == state
                flag += 1
        for codes, name in zip(mixed[:, len(self.scales) :].T.astype(int), self.levels, strict=True):
            width = len(self._featured_levels(name))
            rows = np.flatnonzero(codes < width)
            matrix[rows, flag + codes[rows]] = 1
            flag += width
        return matrix


def _unknown(values: np.ndarray, kind: ColumnType) -> np.ndarray:
    gaps = np.isnan(values)
    return gaps | np.isin(values, kind.missing_codes) if kind.missing_codes else gaps


def inverse_entropy(entropies: np.ndarray) -> np.ndarray:
    """ADS-GAN's weights: rare features identify people best. Capped at 50, as in the paper; 0 for a constant."""
    return np.where(entropies > 0, 1 / np.maximum(entropies, _LEAST_ENTROPY), 0).astype(np.float32)


def entropy_weights(matrix: np.ndarray) -> np.ndarray:
    shares = (np.unique(column, return_counts=True)[1] / len(column) for column in matrix.T)
    return inverse_entropy(np.array([entr(share).sum() for share in shares]))
