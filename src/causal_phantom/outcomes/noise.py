"""The error term: a smooth distribution with the residuals' shape and spread, and a mean of exactly zero."""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import logsumexp, ndtri

from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.marginal import Marginal
from causal_phantom.stats.features import shared_range

_QUANTILES = 1001


class Noise(BaseModel):
    quantiles: list[float]
    """Evenly spaced, with straight lines between them."""

    @classmethod
    def fit(cls, residuals: np.ndarray) -> Self:
        quantiles = Marginal.fit(residuals, Grid()).values(ndtri(np.linspace(0, 1, _QUANTILES)))
        middles = (quantiles[1:] + quantiles[:-1]) / 2
        # The marginal has no tails, so stretch it; but one wild value must not set everybody's spread.
        spread = residuals.clip(*(2 * np.array(shared_range(residuals)))).std()
        return cls(quantiles=((quantiles - middles.mean()) * spread / (middles.std() or 1)).tolist())

    @property
    def _shares(self) -> np.ndarray:
        return np.linspace(0, 1, len(self.quantiles))

    @property
    def spread(self) -> float:
        return float(np.std(self.at(self._shares[1:] - 0.5 / (len(self.quantiles) - 1))))

    def at(self, shares: np.ndarray) -> np.ndarray:
        return np.interp(shares, self._shares, self.quantiles)

    def log_mean_exp(self, factors: np.ndarray) -> np.ndarray:
        """For each factor, the exact logarithm of the mean of exp(factor * noise)."""
        scaled = np.outer(factors, self.quantiles)
        rises = np.diff(scaled).clip(min=1e-12)
        return logsumexp(scaled[:, 1:] + np.log(-np.expm1(-rises) / rises), 1) - np.log(rises.shape[1])

    def share_below(self, values: np.ndarray) -> np.ndarray:
        return np.interp(values, self.quantiles, self._shares)
