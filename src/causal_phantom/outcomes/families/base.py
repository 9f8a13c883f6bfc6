"""What every family of outcomes does.

A family turns a few numbers for each patient, its parameters, into a distribution. The first is the location: raising
it raises the mean, and treatment effects, modifiers and added surfaces all act on it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from causal_phantom.encoding.grid import Grid

if TYPE_CHECKING:
    from torch import Tensor

LARGEST_LOG_SPREAD = 3.0


class Observed(NamedTuple):
    """The real outcomes of the training rows."""

    values: np.ndarray
    grid: Grid
    events: np.ndarray | None = None
    horizon: float | None = None


class Likelihood(NamedTuple):
    start: np.ndarray
    """The parameters of a typical patient."""
    loss: Callable[[Tensor, Tensor, Tensor], Tensor]
    """From parameters [fold, row, parameter], shape weights [fold, weight] and row numbers to each row's loss."""
    shape_weights: int = 0
    """How many further weights, the same for everybody and starting at zero, `loss` learns."""


class Family(BaseModel, ABC):
    """Holds only summaries of at least 11 people, since it is released. Parameters lie along the last axis."""

    @classmethod
    @abstractmethod
    def of(cls, observed: Observed) -> Self:
        """Before any covariate is looked at."""

    @abstractmethod
    def likelihood(self, observed: Observed) -> Likelihood: ...

    @abstractmethod
    def mean(self, parameters: np.ndarray) -> np.ndarray:
        """Exact, not simulated."""

    @abstractmethod
    def draw(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """[patient, arm]. A patient has the same luck in every arm."""

    def share_above(self, parameters: np.ndarray, threshold: float) -> np.ndarray:
        """For a scenario that turns the outcome into a yes or no."""
        return self.mean(parameters)

    def with_shape(self, weights: np.ndarray) -> Self:
        return self

    def with_noise(self, parameters: np.ndarray, factor: float) -> np.ndarray:
        """By default the second parameter is the logarithm of the spread."""
        noisier = parameters.copy()
        noisier[..., 1] = parameters[..., 1].clip(-LARGEST_LOG_SPREAD, LARGEST_LOG_SPREAD) + np.log(factor)
        return noisier

    def moment(self, observed: Observed) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """What the effects are set to reproduce in each arm, and its expectation given the parameters."""
        return observed.values, self.mean

    @property
    def effect_unit(self) -> float:
        """A change of the location that is about as large as the noise."""
        return 1.0


def shifted(parameters: np.ndarray, amount: np.ndarray | float, position: int = 0) -> np.ndarray:
    moved = parameters.copy()
    moved[..., position] += amount
    return moved


def spread_of(parameters: np.ndarray) -> np.ndarray:
    return np.exp(parameters[..., 1])


def luck(parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One uniform number for each patient, for all arms."""
    return rng.random((len(parameters), 1))
