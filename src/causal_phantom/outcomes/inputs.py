"""What the networks read of a wide table.

A weight for every flag would mostly learn who was in the cohort. So the hidden units see only the commonest flags and
how many flags a person has, and a rarer flag gets a linear weight only if it goes with the arm or the outcome.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.stats.features import FeatureSpace, Scale
from causal_phantom.stats.flag_screen import linked_flags
from causal_phantom.stats.flags import flag_matrix, many_flags

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_COMMONEST = 20


@dataclass(frozen=True)
class WideFeatures:
    dense: np.ndarray
    flags: csr_array

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: np.ndarray) -> WideFeatures:
        return WideFeatures(self.dense[rows], self.flags[rows])


Features = np.ndarray | WideFeatures


def dense_and_flags(features: Features) -> tuple[np.ndarray, csr_array | None]:
    return (features.dense, features.flags) if isinstance(features, WideFeatures) else (features, None)


class FlagInputs(BaseModel):
    names: list[str]
    count: Scale
    linked: list[int]
    """The positions in `names` of the flags with a linear weight, apart from the commonest."""

    @classmethod
    def fit(cls, names: list[str], flags: csr_array) -> Self:
        return cls(names=names, count=Scale.fit(flags.sum(axis=1).astype(float)), linked=[])

    def beside(self, dense: np.ndarray, flags: csr_array) -> WideFeatures:
        counts = self.count.standard(flags.sum(axis=1)).astype(np.float32)
        return WideFeatures(np.c_[dense, counts], flags[:, self.linked])


def fit_inputs(
    covariates: pd.DataFrame, plan: ColumnPlan, arms: np.ndarray, outcome: np.ndarray
) -> tuple[FeatureSpace, FlagInputs | None, Features]:
    """How patients are read, and these patients' features."""
    if not (names := many_flags(covariates)):
        space = FeatureSpace.fit(covariates, plan)
        return space, None, space.evened(covariates)
    flags = flag_matrix(covariates, names)
    by_holders = np.argsort(-flags.sum(axis=0), kind="stable")
    rarer = by_holders[_COMMONEST:]
    space = FeatureSpace.fit(covariates.drop(columns=[names[at] for at in rarer]), plan)
    inputs, dense = FlagInputs.fit(names, flags), space.evened(covariates)
    linked = linked_flags(flags[:, rarer], inputs.beside(dense, flags).dense, arms, outcome)
    inputs.linked = sorted(rarer[linked].tolist())
    return space, inputs, inputs.beside(dense, flags)
