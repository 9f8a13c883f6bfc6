"""A question about how columns go together, and its noisy answer."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import BaseModel

from causal_phantom.privacy_budget.variables import Variable

FeatureSet = Literal["features", "curved_features", "outcome_features"]
Block = tuple[str, FeatureSet]
"""A variable, and which of its features."""


class Question(BaseModel):
    """For the mean product of each of the `left` features with each of the `right` ones."""

    left: list[Block]
    right: list[Block] | None = None
    """None for the left ones again."""
    mixing: list[list[float]]
    """The left features are multiplied by this first, so that the noise falls where it does least harm."""
    radius: float
    """A person whose products have a larger norm is scaled down to this."""

    def sides(
        self, variables: Mapping[str, Variable], cells: Mapping[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        left = feature_matrix(self.left, variables, cells) @ np.array(self.mixing)
        return left, left if self.right is None else feature_matrix(self.right, variables, cells)

    def unmixed(self, products: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(self.mixing)
        return inverse.T @ products @ inverse if self.right is None else inverse.T @ products


class Relation(BaseModel):
    question: Question
    products: list[list[float]]
    noise: float
    """The standard deviation of the noise in each."""


def feature_matrix(
    blocks: list[Block], variables: Mapping[str, Variable], cells: Mapping[str, np.ndarray]
) -> np.ndarray:
    return np.hstack([getattr(variables[name], kind)[cells[name]] for name, kind in blocks])


def variances(blocks: list[Block], variables: Mapping[str, Variable]) -> np.ndarray:
    parts = [np.array(variables[name].shares) @ getattr(variables[name], kind) ** 2 for name, kind in blocks]
    return np.concatenate([np.zeros(0), *parts])
