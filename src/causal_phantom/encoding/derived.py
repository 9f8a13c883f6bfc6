"""Columns that others nearly determine, found by regression and encoded as residuals."""

from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from causal_phantom.core.seeds import some_rows
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.marginal import Marginal

# Rules of thumb, chosen by trial on the benchmark tables.
_MOST_UNEXPLAINED = 0.2
_EXACT = 1e-6
_MOST_PARENTS = 5
_SEARCH_ROWS = 4000
_FEWEST_ROWS = 10 * MIN_PEOPLE


def _in_space(values: np.ndarray, logs: bool) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan)) if logs else values


class Relation(BaseModel):
    parents: list[str]
    slopes: list[float]
    logs: bool
    residuals: Marginal

    def _predict(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        return _in_space(np.column_stack([columns[name] for name in self.parents]), self.logs) @ self.slopes

    def scores(self, values: np.ndarray, columns: dict[str, np.ndarray], rng: np.random.Generator) -> np.ndarray:
        """NaN where the value or a parent is missing; likewise `values`."""
        residuals = _in_space(values, self.logs) - self._predict(columns)
        known = ~np.isnan(residuals)
        residuals[known] = self.residuals.scores(residuals[known], rng)
        return residuals

    def values(self, scores: np.ndarray, columns: dict[str, np.ndarray]) -> np.ndarray:
        values = self._predict(columns) + self.residuals.values(scores)
        return np.exp(values) if self.logs else values


class _Fit(NamedTuple):
    unexplained: float
    parents: list[int]
    slopes: np.ndarray
    logs: bool


def find_relations(columns: dict[str, np.ndarray], targets: list[str], rng: np.random.Generator) -> dict[str, Relation]:
    """A relation for each of `targets` that has one, parents before the columns that they determine."""
    names = list(columns)
    if len(names) < 2:
        return {}
    rows = some_rows(len(columns[names[0]]), _SEARCH_ROWS, rng)
    raw = np.column_stack([columns[name][rows] for name in names])
    search = [_Search(raw, logs=False), _Search(raw, logs=True)]

    def best_fit(target: int, barred: set[int]) -> _Fit | None:
        fits = [fit for space in search if (fit := space.fit(target, barred))]
        return min(fits, key=lambda fit: fit.unexplained, default=None)

    first = {target: fit for target in map(names.index, targets) if (fit := best_fit(target, {target}))}
    chosen: dict[int, _Fit] = {}
    # Of the columns in an exact formula, the one with most distinct values is the computed one.
    distinct = {target: len(np.unique(raw[:, target])) for target in first}
    for target in sorted(first, key=lambda target: (max(first[target].unexplained, _EXACT), -distinct[target])):
        barred = {target}
        for _ in chosen:  # a column cannot come from its own descendants
            barred |= {child for child, fit in chosen.items() if barred & set(fit.parents)}
        if fit := best_fit(target, barred):
            chosen[target] = fit

    relations = {}
    for target in TopologicalSorter({target: fit.parents for target, fit in chosen.items()}).static_order():
        if fit := chosen.get(target):
            parents = [names[parent] for parent in fit.parents]
            table = _in_space(np.column_stack([columns[name] for name in (names[target], *parents)]), fit.logs)
            residuals = table[:, 0] - table[:, 1:] @ fit.slopes
            marginal = Marginal.fit_recorded(residuals[~np.isnan(residuals)], Grid())
            relations[names[target]] = Relation(
                parents=parents, slopes=fit.slopes.tolist(), logs=fit.logs, residuals=marginal
            )
    return relations


class _Search:
    """Forward selection of parents, among raw values or among their logarithms."""

    def __init__(self, raw: np.ndarray, logs: bool) -> None:
        self.logs, self.table = logs, np.asfortranarray(_in_space(raw, logs))
        self.known = ~np.isnan(self.table)
        self.usable = (self.known == ~np.isnan(raw)).all(0)
        means = np.nansum(self.table, 0) / np.maximum(self.known.sum(0), 1)
        self.filled = np.nan_to_num(self.table - means)
        self.gram = self.filled.T @ self.filled

    def fit(self, target: int, barred: set[int]) -> _Fit | None:
        rows = self.known[:, target]
        if not self.usable[target] or rows.sum() < _FEWEST_ROWS:
            return None
        allowed = self.usable & (self.known[rows].mean(0) >= 0.9)
        allowed[list(barred)] = False
        absent = self.filled[~rows]
        parents = _forward_select(self.gram - absent.T @ absent, target, allowed)
        best = None
        for count in range(1, len(parents) + 1):
            fit = self._regress(target, parents[:count])
            if fit and (best is None or fit.unexplained < 0.7 * best.unexplained - 1e-12):
                best = fit
        return best if best and best.unexplained <= _MOST_UNEXPLAINED else None

    def _regress(self, target: int, parents: list[int]) -> _Fit | None:
        members = [target, *parents]
        table = self.table.T[members].compress(self.known.T[members].all(0), axis=1)
        if table.shape[1] < _FEWEST_ROWS:
            return None
        y, x, typical = table[0], table[1:], table
        for _ in range(2):  # the second pass leaves out typing errors, which would bend an exact formula
            slopes = _slopes(typical)
            errors = _deviations(y - slopes @ x)
            typical = table.compress(errors <= _quantile(errors, 0.99), axis=1)
        # Quantiles, because a few extreme people can make any two heavy-tailed columns look related.
        spread = _quantile(_deviations(y), 0.9)
        return _Fit((_quantile(errors, 0.9) / spread) ** 2, parents, slopes, self.logs) if spread else None


def _slopes(table: np.ndarray) -> np.ndarray:
    """Of the first row on the others, by least squares. Correlations make the columns' units irrelevant."""
    centred = table - table.mean(1, keepdims=True)
    gram = centred @ centred.T
    scale = np.where(np.diag(gram) > 0, np.sqrt(np.diag(gram)), 1)[1:]
    return np.linalg.lstsq(gram[1:, 1:] / np.outer(scale, scale), gram[0, 1:] / scale)[0] / scale


def _quantile(values: np.ndarray, share: float) -> float:
    """Without interpolation, and several times faster than NumPy's."""
    rank = int(share * len(values))
    return np.partition(values, rank)[rank]


def _deviations(values: np.ndarray) -> np.ndarray:
    return np.abs(values - _quantile(values, 0.5))


def _forward_select(gram: np.ndarray, target: int, allowed: np.ndarray) -> list[int]:
    """Parents in order of use, or none where even all of them leave too much unexplained."""
    start = np.diag(gram).copy()
    parents: list[int] = []
    for _ in range(_MOST_PARENTS):
        candidates = np.flatnonzero(allowed & (np.diag(gram) > 1e-9 * start))
        if not len(candidates):
            break
        parent = int(candidates[np.argmax(gram[target, candidates] ** 2 / np.diag(gram)[candidates])])
        parents.append(parent)
        gram = gram - np.outer(gram[parent], gram[parent]) / gram[parent, parent]
    return parents if gram[target, target] < 3 * _MOST_UNEXPLAINED * start[target] else []
