"""The time at which risks are compared. It is chosen, or checked, on the training rows."""

import logging

import numpy as np
import pandas as pd

from causal_phantom.cohort.event_codes import EVENT
from causal_phantom.core.errors import InputError
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import Study, arm_label

logger = logging.getLogger(__name__)

_SHARE_AT_RISK = 0.25
_ROUND = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8])


def with_horizon(train: pd.DataFrame, study: Study) -> Study:
    roles = study.roles
    if not roles.event:
        return study
    times, arms = train[roles.outcome].to_numpy(float), study.arm_codes(train)
    events = train[roles.event].to_numpy() == EVENT
    if events.sum() < MIN_PEOPLE:
        raise InputError(f"Under {MIN_PEOPLE} training rows have the event in '{roles.event}'.")
    horizon = roles.horizon or default_horizon(times, arms)
    named, longest = f"The horizon {arm_label(horizon)}", arm_label(_rounded_down(_reached_by_enough(times), times))
    if (times >= horizon).sum() < MIN_PEOPLE:
        raise InputError(
            f"{named} is beyond follow-up: under {MIN_PEOPLE} training rows reach it in '{roles.outcome}'. "
            f"Give a --horizon of {longest} or less."
        )
    if events[times <= horizon].sum() < MIN_PEOPLE:
        raise InputError(
            f"{named} is too early: under {MIN_PEOPLE} training rows have had the event by then. Give a later "
            f"--horizon, in the units of '{roles.outcome}', where follow-up reaches {longest}."
        )
    hint = "" if roles.horizon else " To choose another, give --horizon."
    logger.info("Horizon: risks are compared at %s = %s.%s", roles.outcome, arm_label(horizon), hint)
    for code, arm in enumerate(study.arms):
        if (times[arms == code] >= horizon).sum() < MIN_PEOPLE:
            logger.warning("  Under %d people in the arm '%s' are followed that long.", MIN_PEOPLE, arm)
    return study.model_copy(update={"roles": roles.model_copy(update={"horizon": horizon})})


def default_horizon(times: np.ndarray, arms: np.ndarray) -> float:
    """The latest round time at which a quarter of all people, and 11 in each arm, are still at risk."""
    in_each_arm = [_reached_by_enough(times[arms == arm]) for arm in np.unique(arms)]
    latest = min(float(np.quantile(times, 1 - _SHARE_AT_RISK)), *in_each_arm)
    if latest <= 0:
        raise InputError("Too few people have any follow-up time to choose a horizon. Give --horizon.")
    return _rounded_down(latest, times)


def _reached_by_enough(times: np.ndarray) -> float:
    return float(np.sort(times)[-MIN_PEOPLE:][0])


def _rounded_down(time: float, times: np.ndarray) -> float:
    """So that it is no one person's value. A study's last day, which many share, needs no rounding."""
    if time <= 0 or (time == times.max() and (times == time).sum() >= MIN_PEOPLE):
        return time
    candidates = [float(f"{value:.2g}") for value in _ROUND * 10 ** np.floor(np.log10(time))]
    whole = bool((times % 1 == 0).all())
    return max((value for value in candidates if value <= time and (value % 1 == 0 or not whole)), default=1.0)
