"""The truth behind an estimate, and scores over arms and replicates."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError

RELEASE = "release"
"""The scenario name of the release's main tables."""

SCORES = [
    *("rmse", "bias", "coverage", "width", "pehe", "constant_pehe"),
    *("spearman", "kendall", "pearson", "r2", "seconds"),
]

Estimand = Literal["ate", "att", "ato", "risk_ratio", "rmst_difference", "hazard_ratio", "conditional_hazard_ratio"]
HAZARD_RATIOS: list[Estimand] = ["hazard_ratio", "conditional_hazard_ratio"]
SURVIVAL_ESTIMANDS: list[Estimand] = ["rmst_difference", *HAZARD_RATIOS]
MEASURES: dict[Estimand, str] = {
    "ate": "difference",
    "att": "difference",
    "ato": "difference",
    "hazard_ratio": "log_hazard_ratio",
    "conditional_hazard_ratio": "log_hazard_ratio",
    "risk_ratio": "risk_ratio",
    "rmst_difference": "rmst_difference",
}
"""What the error of each estimand is measured in. Only errors in the same measure can be compared."""


class Effect(NamedTuple):
    """One arm against the control."""

    arm: str
    estimate: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    estimand: Estimand = "ate"
    rows: np.ndarray | None = None
    """Positions of the people that the estimate is about. By default, everyone."""
    individual: np.ndarray | None = None
    """An effect for each of those people."""
    clipped: int = 0
    """People whose propensity was clipped."""
    failure: str | None = None
    weights: np.ndarray | None = None
    """One for each of `rows`. The truth is then the weighted mean of their effects."""
    from_individual: bool = False
    """The estimate is the mean of `individual`, to be taken over the people whom the estimand is about."""


def is_binary(truth: pd.DataFrame, arms: list[str]) -> bool:
    """A sparse count passes only if no arm gives anyone a second event, or expects more than one."""
    outcomes, means = (truth[[f"{prefix}_{arm}" for arm in arms]] for prefix in ("y", "mu"))
    return bool(outcomes.isin([0, 1]).all(axis=None) and ((means >= 0) & (means <= 1)).all(axis=None))


def is_survival(truth: pd.DataFrame, arms: list[str]) -> bool:
    return f"rmst_{arms[0]}" in truth


def true_effects(truth: pd.DataFrame, codes: np.ndarray, arms: list[str]) -> pd.DataFrame:
    """The average effect of each arm, in everyone and in those who got it."""
    others: list[Estimand] = ["risk_ratio"] if is_binary(truth, arms) else []
    others += SURVIVAL_ESTIMANDS if is_survival(truth, arms) else []
    rows = []
    for code, arm in enumerate(arms[1:], start=1):
        treated = codes == code
        ate, att = (_true_value("ate", people, arm, arms[0]) for people in (truth, truth[treated]))
        values: dict[str, float] = {estimand: _true_value(estimand, truth, arm, arms[0]) for estimand in others}
        rows.append({"arm": arm, "ate": ate, "att": att, "n": int(treated.sum()), **values})
    return pd.DataFrame(rows)


def _true_value(
    estimand: Estimand, people: pd.DataFrame, arm: str, control: str, weights: np.ndarray | None = None
) -> float:
    """`people` are the rows of the truth that the estimand is about."""
    if people.empty or (weights is not None and not weights.sum() > 0):
        return np.nan
    if estimand == "hazard_ratio":
        return float(people[f"hazard_ratio_{arm}"].iloc[0])
    mean = float(np.average(_individual_effects(estimand, people, arm, control), weights=weights))
    if estimand == "risk_ratio":
        return float(1 + mean / np.average(people[f"mu_{control}"], weights=weights))
    return float(np.exp(mean)) if estimand == "conditional_hazard_ratio" else mean


def _individual_effects(estimand: Estimand, people: pd.DataFrame, arm: str, control: str) -> np.ndarray:
    prefix = {"rmst_difference": "rmst", "conditional_hazard_ratio": "log_hazard"}.get(estimand, "mu")
    return np.asarray(people[f"{prefix}_{arm}"] - people[f"{prefix}_{control}"], float)


def judge(effect: Effect, truth: pd.DataFrame, codes: np.ndarray, arms: list[str]) -> dict[str, Any]:
    """The estimate beside the truth of its own estimand, on the people that it is about."""
    if effect.estimand == "risk_ratio" and not is_binary(truth, arms):
        raise InputError("A risk_ratio needs a binary outcome, and this one is not.")
    if effect.estimand in SURVIVAL_ESTIMANDS and not is_survival(truth, arms):
        raise InputError(f"The estimand {effect.estimand} needs the time to an event, and this outcome is not one.")
    rows = np.arange(len(truth)) if effect.rows is None else effect.rows
    counted = codes[rows] == arms.index(effect.arm) if effect.estimand == "att" else np.ones(len(rows), bool)
    people = truth.iloc[rows[counted]]
    weights = None if effect.weights is None else effect.weights[counted]

    estimate, pehe, constant_pehe = effect.estimate, np.nan, np.nan
    if effect.individual is not None and len(people):
        guessed, actual = effect.individual[counted], _individual_effects(effect.estimand, people, effect.arm, arms[0])
        # The best constant effect is the mean one, so it errs by the effects' standard deviation.
        pehe, constant_pehe = np.sqrt(np.mean((guessed - actual) ** 2)), actual.std()
        if effect.from_individual:
            estimate = float(np.average(guessed, weights=weights))
    elif effect.from_individual:
        estimate = np.nan
    usable = np.isfinite(estimate) and (estimate > 0 or effect.estimand not in HAZARD_RATIOS)
    failure = effect.failure or (None if usable else "no finite estimate")
    return {
        "arm": effect.arm,
        "estimand": effect.estimand,
        "people": len(people),
        "truth": _true_value(effect.estimand, people, effect.arm, arms[0], weights),
        "estimate": np.nan if failure else estimate,
        "lower": effect.lower,
        "upper": effect.upper,
        "pehe": pehe,
        "constant_pehe": constant_pehe,
        "clipped": effect.clipped,
        "failure": failure,
    }


def on_scoring_scale(scored: pd.DataFrame) -> pd.DataFrame:
    """Hazard ratios as logarithms, so that half the truth is as wrong as twice the truth."""
    ratios = scored["estimand"].isin(HAZARD_RATIOS) if "estimand" in scored else pd.Series(False)
    if not ratios.any():
        return scored
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = {
            name: np.where(ratios, np.log(scored[name].clip(lower=1e-300)), scored[name])
            for name in ("truth", "estimate", "lower", "upper")
        }
    return scored.assign(**logs)


def _agreement(truth: np.ndarray, estimates: np.ndarray) -> dict[str, float]:
    """The paper's four scores. None is defined for one arm, or for effects that are all the same."""
    from scipy import stats

    if len(truth) < 2 or np.ptp(truth) < 1e-9:
        return {}
    r2 = 1 - ((estimates - truth) ** 2).sum() / ((truth - truth.mean()) ** 2).sum()
    if np.ptp(estimates) == 0:
        return {"r2": r2}
    truth = truth.round(9)  # equal effects must tie, whatever rounding did to them
    return {
        "spearman": stats.spearmanr(truth, estimates).statistic,
        "kendall": stats.kendalltau(truth, estimates).statistic,
        "pearson": np.corrcoef(truth, estimates)[0, 1],
        "r2": r2,
    }


def replicate_scores(scored: pd.DataFrame) -> Mapping[str, float]:
    """Over the arms of one replicate. `rmse` is still squared here, so that replicates can be averaged."""
    done = scored[scored["estimate"].notna()]
    if done.empty:
        return {}
    errors, bounded = done["estimate"] - done["truth"], done.dropna(subset=["lower", "upper"])
    return {
        "rmse": (errors**2).mean(),
        "bias": errors.mean(),
        "coverage": bounded["truth"].between(bounded["lower"], bounded["upper"]).mean(),
        "width": (bounded["upper"] - bounded["lower"]).mean(),
        "pehe": done["pehe"].mean(),
        "constant_pehe": done["constant_pehe"].mean() if "constant_pehe" in done else np.nan,
        "seconds": scored["seconds"].iloc[0] if "seconds" in scored else np.nan,
        **_agreement(done["truth"].to_numpy(), done["estimate"].to_numpy()),
    }


def leaderboard(scored: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each score with its Monte Carlo standard error (`_se`). NaN means not applicable."""
    lines = []
    for key, group in on_scoring_scale(scored).groupby(by, sort=False):
        scores = pd.DataFrame([replicate_scores(part) for _, part in group.groupby("replicate")], columns=SCORES)
        means, errors = scores.astype(float).mean(), scores.astype(float).sem()
        means["rmse"] = np.sqrt(means["rmse"])
        errors["rmse"] /= 2 * means["rmse"] or 1  # the delta method, from the mean square to its root
        failed = int(group["estimate"].isna().sum())
        line = dict(zip(by, key, strict=True))
        line["status"] = "failed" if failed == len(group) else "partly failed" if failed else "ok"
        line |= {"replicates": len(scores), "fits": len(group), "failed": failed}
        line["intervals"] = len(group.dropna(subset=["estimate", "lower", "upper"]))
        for score in SCORES:
            line[score], line[f"{score}_se"] = means[score], errors[score]
        lines.append(line)
    return pd.DataFrame(lines)


def as_text(board: pd.DataFrame) -> str:
    """Scores down the page, one column for each line of `board`. Those that apply to no line are left out."""
    scores = board.columns.intersection(SCORES)
    shown = board.drop(columns=[*scores, *(scores + "_se")]).astype("str")
    board = board.assign(coverage=board["coverage"].where(board["intervals"] > 1))
    for score in scores[board[scores].notna().any()]:
        errors = [f" ± {error:.3f}" if np.isfinite(error) else "" for error in board[f"{score}_se"]]
        shown[score] = [
            f"{value:z.3f}{error}" if np.isfinite(value) else "n/a"
            for value, error in zip(board[score], errors, strict=True)
        ]
    return shown.T.to_string(header=False)
