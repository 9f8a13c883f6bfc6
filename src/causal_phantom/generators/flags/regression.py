"""One flag's logistic regression, on the few predictors that stand out from chance."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

_RIDGE = 0.2
_NEWTON_STEPS = 8
_LONGEST_STEP = 2.0
_SETTLED = 0.05


class Sample(NamedTuple):
    """The holders of a flag, and people who could have held it."""

    held: np.ndarray
    offset: np.ndarray
    numbers: np.ndarray
    indicators: sparse.csr_array
    """As predictors, these are numbered after `numbers`."""


class Regression:
    """Predictors join in rounds. One that barely passes its threshold is shrunk, and one a standard error beyond it
    is not, so that real confounders keep their full strength."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self.chosen = np.zeros(0, int)
        self._columns, self._penalties = np.ones((len(sample.held), 1)), np.zeros(1)
        self._coefficients = np.log([sample.held.sum() / np.exp(sample.offset[~sample.held]).sum()])
        self._refit()

    @property
    def intercept(self) -> float:
        return float(self._coefficients[0])

    @property
    def weights(self) -> np.ndarray:
        return self._coefficients[1:]

    def add(self, thresholds: np.ndarray, most: int) -> bool:
        """Whether any joined. `thresholds` has one for each predictor, in standard errors."""
        evidence, information = self._score_tests()
        margins = evidence - thresholds
        margins[self.chosen] = 0
        new = np.flatnonzero(margins > 0)
        new = new[np.argsort(-margins[new])[:most]]
        if len(new):
            new.sort()
            self.chosen = np.r_[self.chosen, new]
            self._columns = np.column_stack([self._columns, *self._values(new)])
            penalties = _RIDGE + information[new] * (1 / np.minimum(margins[new], 1) - 1)
            self._penalties = np.concatenate([self._penalties, penalties])
            self._coefficients = np.concatenate([self._coefficients, np.zeros(len(new))])
            self._refit()
        return bool(len(new))

    def _values(self, predictors: np.ndarray) -> list[np.ndarray]:
        numbers, indicators = self._sample.numbers, self._sample.indicators
        width = numbers.shape[1]
        picked = np.zeros((indicators.shape[1], (predictors >= width).sum()), np.float32)
        picked[predictors[predictors >= width] - width, np.arange(picked.shape[1])] = 1
        return [numbers[:, predictors[predictors < width]], indicators @ picked]

    def _chances(self) -> np.ndarray:
        return expit(self._sample.offset + self._columns @ self._coefficients)

    def _refit(self) -> None:
        for _ in range(_NEWTON_STEPS):
            chances = self._chances()
            slope = (self._sample.held - chances) @ self._columns - self._penalties * self._coefficients
            curvature = (self._columns.T * (chances * (1 - chances))) @ self._columns + np.diag(self._penalties + 1e-6)
            step = np.linalg.solve(curvature, slope)
            longest = np.abs(step).max()
            self._coefficients = self._coefficients + step / max(longest / _LONGEST_STEP, 1)
            if longest < _SETTLED:
                break

    def _score_tests(self) -> tuple[np.ndarray, np.ndarray]:
        """For each predictor, the evidence for it in standard errors, and its Fisher information."""
        chances, numbers = self._chances(), self._sample.numbers
        residuals = self._sample.held - chances
        terms = np.array([residuals, chances * (1 - chances), residuals**2], np.float32)
        totals, indicated = terms.sum(1, keepdims=True), (self._sample.indicators.T @ terms.T).T
        sums = np.concatenate([terms @ numbers, indicated], axis=1)
        squares = np.concatenate([terms @ numbers**2, indicated], axis=1)
        centres = sums[1] / max(totals[1, 0], 1e-9)
        _, expected, seen = squares - 2 * centres * sums + centres**2 * totals
        expected = np.maximum(expected, 0)
        # With the spread that is seen, a handful of people are weak evidence, however unlikely they are.
        error = (np.sqrt(expected + 1) + np.sqrt(np.maximum(expected, seen) + 1)) / 2
        return np.abs(sums[0] - centres * totals[0]) / error, expected
