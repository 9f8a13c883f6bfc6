"""One link of the chain: the most even distribution that has a noisy histogram and noisy products.

Those are the sufficient statistics of a multinomial logistic model, so made-up people can stand in for its predictors.
"""

import numpy as np
from scipy.optimize import minimize

_MOST_STEPS = 80
_TOLERANCE = 4e-4
_BEND = 0.05
_RIDGE = 0.1


def match(
    predictors: np.ndarray,
    features: np.ndarray,
    shares: np.ndarray,
    products: np.ndarray,
    penalties: np.ndarray,
    start: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Biases by cell, and weights [predictor, feature]. `features` are [cell, feature].

    The penalty on a weight grows as its square at first and then more slowly, so it removes noise but spares a strong
    relation.
    """
    count, cells = len(predictors), len(shares)
    # The optimiser works on whitened predictors, and on biases in units of their standard errors.
    sizes, directions = np.linalg.eigh(predictors.T @ predictors / count + np.diag(penalties + 1e-3))
    whitening, bias_unit = directions / np.sqrt(sizes), shares**-0.5
    inputs, outputs = predictors.T.astype(np.float32), features.astype(np.float32)

    def unpacked(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return point[:cells] * bias_unit, whitening @ point[cells:].reshape(products.shape)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        biases, weights = unpacked(point)
        chances = outputs @ (weights.T.astype(np.float32) @ inputs)  # [cell, person]
        chances += biases[:, None].astype(np.float32)
        top = chances.max(0)
        chances -= top
        totals = np.exp(chances, out=chances).sum(0)
        chances /= totals
        softened = np.sqrt(1 + (weights / _BEND) ** 2)
        penalty = penalties @ (_BEND**2 * (softened - 1) + _RIDGE * weights**2 / 2).sum(1)
        value = (top + np.log(totals)).mean(dtype=float) - biases @ shares - (weights * products).sum() + penalty
        slopes = inputs @ (outputs.T @ chances).T / count - products
        slopes += penalties[:, None] * weights * (1 / softened + _RIDGE)
        return value, np.r_[(chances.mean(1) - shares) * bias_unit, (whitening.T @ slopes).ravel()]

    biases, weights = start or (np.log(shares), np.zeros(products.shape))
    first = np.r_[biases / bias_unit, np.linalg.solve(whitening, weights).ravel()]
    options = {"maxiter": _MOST_STEPS, "gtol": _TOLERANCE, "ftol": 1e-7, "maxcor": 20}
    return unpacked(minimize(loss, first, jac=True, method="L-BFGS-B", options=options).x)
