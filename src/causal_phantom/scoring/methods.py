"""A file of estimates, from one method or several, against the truth of each replicate that it names."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.scoring.scores import RELEASE, judge, leaderboard
from causal_phantom.scoring.submissions import effects_from_table

Answers = Callable[[str, int], tuple[pd.DataFrame, np.ndarray]]
"""From a scenario's name and a replicate's number to its truth table and each patient's position in the arms."""


def compare_estimates(table: pd.DataFrame, answers: Answers, arms: list[str]) -> pd.DataFrame:
    """Each estimate beside its truth. `table` comes from `as_table`. There is a `method` column only if it has one."""
    if table.empty:
        raise InputError("The estimates have no rows.")
    table = table.assign(
        scenario=table["scenario"].astype("str").fillna(RELEASE), replicate=table["replicate"].fillna(1)
    )
    rows = []
    for (scenario, number), replicate in table.groupby(["scenario", "replicate"], sort=False):
        truth, codes = answers(scenario, number)
        for method, estimates in replicate.groupby(replicate["method"].fillna(""), sort=False):
            labels = ({"method": method} if method else {}) | {"scenario": scenario, "replicate": int(number)}
            try:
                effects = effects_from_table(estimates, arms, truth[PATIENT_ID])
            except InputError as error:
                raise InputError(f"Method '{method}': {error.message}" if method else error.message) from None
            rows += [labels | judge(effect, truth, codes, arms) for effect in effects]
    return pd.DataFrame(rows)


def score_estimates(compared: pd.DataFrame) -> pd.DataFrame:
    """One line of scores for each method, scenario and estimand of `compare_estimates`, as on the leaderboard."""
    by = [name for name in ("method", "scenario", "estimand") if name in compared]
    return leaderboard(compared, by).drop(columns=["seconds", "seconds_se"])
