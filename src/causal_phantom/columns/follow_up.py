"""Whether an outcome that was given without an event column is a censored follow-up time."""

import pandas as pd

from causal_phantom.columns import names
from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import MIN_PEOPLE

_TIME = {"time", "follow", "followup", "fu", "surv", "survival", "tte", "os", "pfs", "dfs", "rfs", "aval"}
_NO_TIME = {"cost", "costs", "charges", "score", "count", "income", "pct", "percent", "rate"}
_ENDING = {"event", "status", "death", "died", "dead", "dth", "deceased", "fail", "failure", "relapse", "recurrence"}
_ENDING |= {"censor", "censored", "cens", "cnsr", "fustat", "recur", "progression"}
_BESIDE = _TIME | {"vital", "is", "flag", "ind", "indicator", "all", "cause"}
_FEWEST_TIMES = 12
_CLEAR_AUC = 0.7
_LONGEST_TAIL = 7.0  # the 99th percentile over the median: 6.6 for a constant hazard, and more for costs


def find_event_columns(cohort: pd.DataFrame, roles: Roles) -> list[str]:
    """If the outcome seems to be a follow-up: the columns that may say how it ended, the likeliest first."""
    if cohort[roles.outcome].dtype.kind not in "iuf" or names.mentions(roles.outcome, _NO_TIME):
        return []
    times = cohort[roles.outcome].astype(float)
    if not _could_be_times(times):
        return []
    named_time = any(word in _TIME or word.endswith("time") for word in names.words(roles.outcome))
    light_tail = times.quantile(0.99) <= _LONGEST_TAIL * times.median()
    found: dict[str, tuple[bool, float]] = {}
    for name in cohort.columns.drop([roles.outcome, roles.treatment]):
        named_ending = names.says_only(name, _ENDING, _BESIDE)
        later = name in (*roles.post_treatment, *roles.drop)
        if not (later or named_ending) or (flag := _as_flag(cohort[name])) is None:
            continue
        flagged = times[flag.index]
        if _only_the_end_censors(flagged, flag):
            return []
        separation = _separation(flagged, flag)
        # Time and event can be unrelated, so two telling names are enough. Without them the values must be clear.
        if (named_time and named_ending) or (separation >= _CLEAR_AUC and (named_time or light_tail)):
            found[name] = named_ending, separation
    return sorted(found, key=found.__getitem__, reverse=True)


def _could_be_times(times: pd.Series) -> bool:
    """Some follow-ups end early, as no blood pressure is near zero, but few have no length at all."""
    starts_early = 0 <= times.quantile(0.02) <= 0.35 * times.median()
    return bool(starts_early and times.nunique() >= _FEWEST_TIMES and (times == 0).mean() < 0.1)


def _as_flag(column: pd.Series) -> pd.Series | None:
    """Two levels, or 0 against 1 and 2, for the people who have one."""
    known = column.dropna()
    if len(known) < 0.9 * len(column) or known.nunique() not in (2, 3):
        return None
    if known.nunique() == 3 and not known.isin([0, 1, 2]).all():
        return None
    flag = known != (known.iloc[0] if known.nunique() == 2 else 0)
    return flag if MIN_PEOPLE <= flag.sum() <= len(flag) - MIN_PEOPLE else None


def _only_the_end_censors(times: pd.Series, flag: pd.Series) -> bool:
    """As with days alive out of 30: all without the event have the longest time, so every time is complete."""
    at_the_end = times == times.max()
    return any(at_the_end[side].mean() >= 0.98 and at_the_end[~side].mean() < 0.5 for side in (flag, ~flag))


def _separation(times: pd.Series, flag: pd.Series) -> float:
    """The chance that a person on one side of the flag has the shorter time: an AUC, in either direction."""
    auc = (times.rank()[flag].mean() - (flag.sum() + 1) / 2) / (~flag).sum()
    return float(max(auc, 1 - auc))
