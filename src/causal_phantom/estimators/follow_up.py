"""Times and events as the survival estimators see them: cut at the horizon."""

from typing import NamedTuple

import numpy as np

from causal_phantom.core.errors import InputError
from causal_phantom.estimators.problem import Problem

CENSORED, EVENT, COMPETING = 0, 1, 2


class FollowUp(NamedTuple):
    times: np.ndarray
    events: np.ndarray
    horizon: float

    @property
    def lost(self) -> np.ndarray:
        """Who was censored before the horizon."""
        return (self.events == CENSORED) & (self.times < self.horizon)

    def period_ends(self, ending: np.ndarray, periods: int) -> np.ndarray:
        """Times up to the horizon that split the people of `ending` into groups of about equal size."""
        shares = np.arange(1, periods) / periods
        ends = np.quantile(self.times[ending], shares, method="lower") if ending.any() else np.empty(0)
        return np.unique(np.r_[ends[ends > 0], self.horizon])


def follow_up(problem: Problem) -> FollowUp:
    roles, horizon = problem.roles, problem.roles.horizon
    if horizon is None:
        raise InputError("the study has no horizon")
    times, events = (problem.patients[name].to_numpy(float, na_value=np.nan) for name in roles.outcome_columns())
    if not (times >= 0).all():
        raise InputError(f"the follow-up '{roles.outcome}' has times that are missing or negative")
    if not np.isin(events, (CENSORED, EVENT, COMPETING)).all():
        raise InputError(f"the column '{roles.event}' must hold 0 (censored), 1 (the event) or 2 (a competing one)")
    events = np.where(times <= horizon, events, CENSORED).astype(int)
    if not (events == EVENT).any():
        raise InputError("nobody has the event by the horizon")
    return FollowUp(times.clip(max=horizon), events, horizon)
