"""A grade on a short scale, such as the modified Rankin scale. Effects are on the mean grade."""

from typing import Literal, Self

import numpy as np

from causal_phantom.core.errors import InputError
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.outcomes.families.base import Observed
from causal_phantom.outcomes.families.cells import Cells


class Ordinal(Cells):
    name: Literal["ordinal"] = "ordinal"

    @classmethod
    def of(cls, observed: Observed) -> Self:
        grades = cls.modelled(observed.values)
        return cls.within(grades, grades.min(), grades.max())

    @staticmethod
    def modelled(values: np.ndarray) -> np.ndarray:
        """A grade that under 11 people have joins the nearest common one."""
        levels, level_of, counts = np.unique(values, return_inverse=True, return_counts=True)
        common = levels[counts >= MIN_PEOPLE]
        if len(common) < 2:
            raise InputError(f"An ordinal outcome needs two grades that {MIN_PEOPLE} training rows have.")
        return common[np.abs(levels[:, None] - common).argmin(1)][level_of]

    @staticmethod
    def cells_of(values: np.ndarray) -> np.ndarray:
        return np.unique(values, return_inverse=True)[1]
