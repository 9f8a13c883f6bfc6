"""The tracing attack (Homer et al. 2008; Dwork et al. 2015) on what a generator fits: shares, shapes and relations.

A release differs from its population by the accidents of its cohort. A person who leans the same way on many of them
was probably in that cohort.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial import legendre
from scipy import sparse
from scipy.special import ndtri

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.limits import MANY_FLAGS
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.flags import flag_matrix, many_flags

_RIDGE = 0.05
_SHAPE_DEGREE = 5
_MANY_VALUES = 10
_MOST_PAIRED = 500
_STRENGTHS = [1.5, 3.0]
"""In standard errors. A generator follows strong relations more closely than weak ones, so each class is a clue."""
_BLOCK_ROWS = 10_000


class Moments(NamedTuple):
    """Means over a table's rows."""

    singles: np.ndarray
    shapes: np.ndarray
    pairs: np.ndarray
    rare: np.ndarray

    def minus(self, other: Moments) -> Moments:
        return Moments(*(own - theirs for own, theirs in zip(self, other, strict=True)))


class _Statistics(NamedTuple):
    """Each has a row for each person."""

    features: np.ndarray
    """Flags and normal scores. Every pair of them is looked at."""
    shapes: np.ndarray
    """The higher terms of each measurement's distribution."""
    rare: sparse.csr_array
    """The remaining features of a wide table, which are paired with the anchors only."""
    anchors: np.ndarray
    """A constant, the commonest arm, and the number of rare features."""


class Tracer:
    """What an attacker knows of the population."""

    def __init__(
        self, population: pd.DataFrame, cohort_size: int, treatment: str | None, plan: ColumnPlan | None = None
    ) -> None:
        flags = sorted(many_flags(population), key=lambda name: (name != treatment, -population[name].sum()))
        self._rare_flags = flags[MANY_FLAGS:]
        self._space = space = FeatureSpace.fit(population.drop(columns=self._rare_flags), plan)
        self._shaped = [
            at for at, scale in enumerate(space.scales.values()) if len(set(scale.quantiles)) > _MANY_VALUES
        ]
        is_arm = np.array([column == treatment for column, _ in space.features])
        order = np.lexsort([-space.ranks(population).var(0), ~is_arm])
        self._paired, self._unpaired = order[:_MOST_PAIRED], order[_MOST_PAIRED:]

        raw = self._raw(population)
        self._centres = _Statistics(raw.features.mean(0), raw.shapes.mean(0), raw.rare.mean(0), raw.anchors.mean(0))
        self._anchor_spreads = _spreads(raw.anchors)
        # A flag that nobody here holds is as telling as one that one person holds.
        self._rare_variances = np.maximum(self._centres.rare, 1 / len(population))
        standard = (raw.features - self._centres.features) / _spreads(raw.features)
        values, vectors = np.linalg.eigh(standard.T @ standard / len(standard))
        # This whitening keeps each feature as near to itself as any can, so a pair still stands for one relation.
        whitening = (vectors / np.sqrt(values + _RIDGE)) @ vectors.T
        self._whitening = whitening / _spreads(raw.features)[:, None]
        self._usual_pairs = (vectors * (values / (values + _RIDGE))) @ vectors.T
        self._classes = _pair_classes(whitening @ whitening, is_arm[self._paired], cohort_size)

    def _raw(self, table: pd.DataFrame) -> _Statistics:
        features = self._space.ranks(table)
        ranks = features[:, self._shaped]
        shapes = legendre.legvander(2 * ranks - 1, _SHAPE_DEGREE) * np.sqrt(2 * np.arange(_SHAPE_DEGREE + 1) + 1)
        features[:, self._shaped] = ndtri(ranks.clip(0.002, 0.998))
        parts = [flag_matrix(table, self._rare_flags), sparse.csr_array(features[:, self._unpaired])]
        rare = sparse.hstack(parts, format="csr")
        anchors = np.c_[np.ones(len(table)), features[:, self._paired[0]], np.log1p(rare.sum(1).clip(min=0))]
        return _Statistics(features[:, self._paired], shapes[..., 3:].reshape(len(table), -1), rare, anchors)

    def _statistics(self, table: pd.DataFrame) -> _Statistics:
        raw, centres = self._raw(table), self._centres
        anchors = (raw.anchors - centres.anchors) / self._anchor_spreads
        anchors[:, 0] = 1
        whitened = (raw.features - centres.features) @ self._whitening
        return _Statistics(whitened, raw.shapes - centres.shapes, raw.rare, anchors)

    def moments(self, table: pd.DataFrame) -> Moments:
        sums = []
        for start in range(0, len(table), _BLOCK_ROWS):
            features, shapes, rare, anchors = self._statistics(table[start : start + _BLOCK_ROWS])
            with_anchors = rare.T @ anchors - np.outer(self._centres.rare, anchors.sum(0))
            sums.append((features.sum(0), shapes.sum(0), features.T @ features, with_anchors))
        return Moments(*(np.sum(parts, 0) / len(table) for parts in zip(*sums, strict=True)))

    def clues(self, people: pd.DataFrame, gap: Moments) -> np.ndarray:
        """[person, clue]: how far each leans towards `gap`, against how far such a person would by chance."""
        features, shapes, rare, anchors = self._statistics(people)
        squares = features**2
        leanings = [features @ gap.singles, shapes @ gap.shapes]
        variances = [squares.sum(1), (shapes**2).sum(1)]
        for chosen in self._classes:
            pairs = chosen * gap.pairs
            leanings.append((features @ pairs * features).sum(1) - (pairs * self._usual_pairs).sum())
            variances.append((squares @ chosen * squares).sum(1) + chosen.trace())
        weights = gap.rare / self._rare_variances[:, None]
        leanings += list(((rare @ weights - self._centres.rare @ weights) * anchors).T)
        variances += list(self._rarity(rare) * (anchors**2).T)
        return np.column_stack(leanings) / np.sqrt(np.column_stack(variances) + 1e-9)

    def exposure(self, people: pd.DataFrame) -> np.ndarray:
        """How far each person lies from the population's centre, and so how far they can move a model."""
        features, _, rare, _ = self._statistics(people)
        return (features**2).sum(1) + self._rarity(rare)

    def _rarity(self, rare: sparse.csr_array) -> np.ndarray:
        return rare.power(2) @ (1 / self._rare_variances) + np.abs(self._centres.rare).sum()


def _spreads(columns: np.ndarray) -> np.ndarray:
    """Infinite for a constant, which so becomes zero."""
    return np.where(np.ptp(columns, axis=0) > 0, columns.std(0), np.inf)


def _pair_classes(precision: np.ndarray, is_arm: np.ndarray, cohort_size: int) -> list[np.ndarray]:
    """Masks of the pairs: by the strength of their partial correlation, and last those with the treatment."""
    partial = np.abs(precision) / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    classes = np.digitize(partial * cohort_size**0.5, _STRENGTHS)
    classes[is_arm[:, None] | is_arm] = len(_STRENGTHS) + 1
    return [(classes == number).astype(np.float32) for number in range(len(_STRENGTHS) + 2)]


def clue_weights(clues: np.ndarray, member: np.ndarray) -> np.ndarray:
    """Each clue counts by how well it tells members from others."""
    shift = clues[member].mean(0) - clues[~member].mean(0)
    weights = shift.clip(min=0) / (clues[member].var(0) + clues[~member].var(0) + 1e-30)
    return weights if weights.any() else np.ones(len(weights))
