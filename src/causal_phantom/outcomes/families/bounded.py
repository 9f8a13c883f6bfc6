"""An outcome between two limits, often with a heap at one or both, such as days alive out of 30."""

from typing import Literal, Self

import numpy as np

from causal_phantom.outcomes.families.base import Observed
from causal_phantom.outcomes.families.cells import Cells
from causal_phantom.stats.features import shared_range


class Bounded(Cells):
    name: Literal["bounded"] = "bounded"

    @classmethod
    def of(cls, observed: Observed) -> Self:
        """The limits are the furthest values that 11 people reach."""
        return cls.within(cls.modelled(observed.values), *shared_range(observed.values))

    @staticmethod
    def modelled(values: np.ndarray) -> np.ndarray:
        return values.clip(*shared_range(values))
