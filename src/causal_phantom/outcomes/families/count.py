"""A count, such as admissions or days in hospital: whole, never negative, with any excess of zeros or long tail."""

from typing import Literal, Self

import numpy as np

from causal_phantom.core.errors import InputError
from causal_phantom.outcomes.families.base import Observed
from causal_phantom.outcomes.families.cells import Cells
from causal_phantom.stats.features import shared_range

_TOP_MULTIPLE = 3  # of the 11th largest count: beyond it, one person would set the top cell's mean


class Count(Cells):
    name: Literal["count"] = "count"

    @classmethod
    def of(cls, observed: Observed) -> Self:
        values = observed.values
        if values.min() < 0 or (values % 1).any():
            raise InputError("An outcome of the family 'count' must hold whole numbers from 0, and this one does not.")
        return cls.within(cls.modelled(values), shared_range(values)[0], np.inf)

    @staticmethod
    def modelled(values: np.ndarray) -> np.ndarray:
        return values.clip(max=_TOP_MULTIPLE * shared_range(values)[1])
