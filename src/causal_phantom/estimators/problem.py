"""What an estimator is given: the patients, their roles, and nuisance models that are fitted only once."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import arm_codes
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.flag_screen import with_few_flags
from causal_phantom.stats.flags import many_flags
from causal_phantom.stats.follow_up import logrank_scores


@dataclass
class Problem:
    patients: pd.DataFrame
    roles: Roles
    arms: list[str]
    """The control first."""
    seed: int = 0
    plan: ColumnPlan | None = None
    _shared: dict[Hashable, tuple[Any, float]] = field(default_factory=dict)
    borrowed: dict[Hashable, float] = field(default_factory=dict)
    """Seconds of each shared fit that the current estimator used or made."""

    @property
    def covariates(self) -> list[str]:
        return self.roles.covariates(self.patients.columns)

    @cached_property
    def features(self) -> np.ndarray:
        """Standardised covariates, gap flags and one-hot levels, without those that never vary.

        Of a wide table's flags, they hold the count and those that go most with the arm or the outcome.
        """
        covariates, event = self.patients[self.covariates], self.roles.event
        if many_flags(covariates):
            scores = logrank_scores(self.values, self.patients[event].to_numpy() == 1) if event else self.outcome
            covariates = with_few_flags(covariates, self.codes, scores, self.plan)
        features = FeatureSpace.fit(covariates, self.plan).standard(covariates).astype(float)
        return features[:, np.ptp(features, axis=0) > 0]

    @cached_property
    def codes(self) -> np.ndarray:
        return arm_codes(self.patients[self.roles.treatment], self.arms)

    @cached_property
    def design(self) -> np.ndarray:
        """An intercept for each arm, then the features."""
        return np.c_[np.eye(len(self.arms))[self.codes], self.features]

    def design_under(self, code: int) -> np.ndarray:
        """The design if everyone had got this arm."""
        design = self.design.copy()
        design[:, : len(self.arms)] = np.eye(len(self.arms))[code]
        return design

    @cached_property
    def _scale(self) -> OutcomeScale:
        return OutcomeScale.fit(self.patients[self.roles.outcome])

    @cached_property
    def values(self) -> np.ndarray:
        """The outcome as released, with a no and a yes as 0 and 1."""
        return self._scale.numbers(self.patients[self.roles.outcome])

    @cached_property
    def outcome(self) -> np.ndarray:
        """The change from baseline where there is one: the effects are the same, and the noise is less."""
        if self.roles.baseline in self.patients and not self._scale.binary:
            return self.values - self.patients[self.roles.baseline].to_numpy(float)
        return self.values

    def pair(self, code: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions of one arm's and the control's patients, and which of those are treated."""
        rows = np.flatnonzero((self.codes == code) | (self.codes == 0))
        return rows, (self.codes[rows] == code).astype(int)

    def shared[T](self, key: Hashable, fit: Callable[[], T]) -> T:
        """`fit()`, computed once. Each estimator that uses it is still charged its time."""
        if key in self._shared:
            self.borrowed.setdefault(key, self._shared[key][1])
        else:
            start = time.process_time()
            result = fit()
            self._shared[key], self.borrowed[key] = (result, time.process_time() - start), 0.0
        return self._shared[key][0]
