"""The outcome of a release in words and in aggregates, whatever its family. All of it is of synthetic patients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from causal_phantom.core.study import Study
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.outcomes.simulation import SimulatedData
from causal_phantom.stats.follow_up import cumulative_risk

_FAMILIES = {
    "continuous": "a measurement, which is a mean plus noise. It is never clipped, so it can leave the real range",
    "binary": "a yes or no",
    "count": "a whole number from 0",
    "positive": "an amount that is skewed to the right, and may be zero but never negative",
    "bounded": "a value between two limits, with any heaps at its ends",
    "ordinal": "a grade on a short scale. Effects are on the mean grade",
    "survival": "the time to an event, which may be censored",
}
_ESTIMANDS = {
    "risk_ratio": ("Risk ratio", "the risk if everyone got the arm, over the risk if everyone got the control"),
    "rmst_difference": (
        "RMST difference",
        "the difference in restricted mean survival time: the time free of any event up to the horizon",
    ),
    "hazard_ratio": (
        "Marginal hazard ratio",
        "what an unadjusted Cox model would find in an endless trial with equal arms that stops at the horizon",
    ),
    "conditional_hazard_ratio": (
        "Conditional hazard ratio",
        "the ratio for patients with the same covariates, as a geometric mean where it differs between them",
    ),
}
_CURVE_POINTS = 200


@dataclass(frozen=True)
class Outcome:
    data: SimulatedData
    study: Study
    model: OutcomeModel
    scenario: Scenario

    @property
    def family(self) -> str:
        """Of the column as released."""
        return self.model.family.name if self.scenario.outcome == "observed" else "binary"

    @property
    def description(self) -> str:
        if self.scenario.outcome == "negative_control":
            return "a made-up yes or no that shares the real outcome's confounders (a control outcome)"
        return _FAMILIES[self.family]

    @property
    def is_risk(self) -> bool:
        return self.family in ("binary", "survival")

    @property
    def horizon(self) -> float | None:
        return getattr(self.model.family, "horizon", None)

    @property
    def further_estimands(self) -> dict[str, tuple[str, str]]:
        """The title and the meaning of each that the family has besides the ATE and the ATT."""
        names = {"survival": list(_ESTIMANDS), "binary": ["risk_ratio"]}.get(self.family, [])
        return {name: _ESTIMANDS[name] for name in names}

    @property
    def effect_label(self) -> str:
        roles = self.study.roles
        what = f"the risk of {roles.outcome}" if self.is_risk else roles.outcome
        if self.horizon:
            what = f"the risk of {roles.event} by {roles.outcome} = {self.horizon:g}"
        return f"Effect on {what}, against {roles.treatment} = {roles.control}"

    @cached_property
    def by_arm(self) -> dict[str, np.ndarray]:
        """The factual outcomes as numbers, for each arm that has patients."""
        return {arm: self.data.truth[f"y_{arm}"].to_numpy()[rows] for arm, rows in self._rows.items()}

    def risk_curves(self) -> pd.DataFrame:
        """For the time to an event: each arm's crude risk, by time."""
        return self._risks(np.linspace(0, self.data.patients[self.study.roles.outcome].max(), _CURVE_POINTS))

    def crude_differences(self) -> pd.Series:
        """By arm. For the time to an event, in Aalen-Johansen risks: a mean of censored times says nothing."""
        if self.horizon:
            means = self._risks(np.array([self.horizon])).iloc[0]
        else:
            means = pd.Series({arm: values.mean() for arm, values in self.by_arm.items()}) - self._baseline_means()
        return means - means.get(self.study.arms[0], np.nan)

    def _baseline_means(self) -> pd.Series | float:
        """Where the outcome has a baseline, the crude difference is in the change from it."""
        baseline, patients = self.study.roles.baseline, self.data.patients
        if self.is_risk or baseline not in patients:
            return 0.0
        return pd.Series({arm: patients[baseline].to_numpy(float)[rows].mean() for arm, rows in self._rows.items()})

    def _risks(self, at: np.ndarray) -> pd.DataFrame:
        times, events = self.data.patients[self.study.roles.outcome_columns()].to_numpy(float).T
        return pd.DataFrame(
            {arm: cumulative_risk(times[rows], events[rows], at) for arm, rows in self._rows.items()}, at
        )

    @cached_property
    def _rows(self) -> dict[str, np.ndarray]:
        codes = self.study.arm_codes(self.data.patients)
        return {arm: codes == code for code, arm in enumerate(self.study.arms) if code in codes}
