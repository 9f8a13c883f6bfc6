"""Generalised linear models, fitted by quasi-likelihood so that only the mean has to be right."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from causal_phantom.estimators.newton import RIDGE, maximise


class Link(NamedTuple):
    """A canonical link."""

    mean: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]
    """The derivative of `mean`, as a function of the mean."""
    cumulant: Callable[[np.ndarray], np.ndarray]
    """The integral of `mean`."""


IDENTITY = Link(lambda linear: linear, np.ones_like, lambda linear: linear**2 / 2)
LOG = Link(np.exp, lambda mean: mean, np.exp)
LOGIT = Link(expit, lambda mean: mean * (1 - mean), lambda linear: np.logaddexp(0, linear))


class Glm(NamedTuple):
    link: Link
    coefficients: np.ndarray
    inverse_information: np.ndarray

    def predict(self, design: np.ndarray) -> np.ndarray:
        return self.link.mean(design @ self.coefficients)

    def influence(self, design: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """[person, coefficient]. Its cross-product is the sandwich variance (HC2)."""
        means, spread = self.predict(design), design @ self.inverse_information
        leverage = (self.link.slope(means) * np.einsum("ij,ij->i", spread, design)).clip(max=0.99)
        return spread * ((targets - means) / np.sqrt(1 - leverage))[:, None]


def weighted_gram(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scaled = design * np.sqrt(weights)[:, None]
    return scaled.T @ scaled  # NumPy halves the work when both sides are the same array


def fit_glm(design: np.ndarray, targets: np.ndarray, link: Link, free: int, ridge: float = RIDGE) -> Glm:
    """The first `free` columns are intercepts. The targets should be of the order of one."""

    def likelihood(coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        linear = design @ coefficients
        means = link.mean(linear)
        value = targets @ linear - link.cumulant(linear).sum()
        return value, (targets - means) @ design, weighted_gram(design, link.slope(means))

    return Glm(link, *maximise(likelihood, design.shape[1], free, ridge))
