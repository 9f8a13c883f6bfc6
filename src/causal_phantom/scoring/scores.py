"""The truth behind an estimate, and scores over arms and replicates."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError

RELEASE = "release"
"""The scenario name of the release's main tables."""

SCORES = ["rmse", "bias", "coverage", "width", "pehe", "spearman", "kendall", "pearson", "r2", "seconds"]


class Effect(NamedTuple):
    """One arm against the control."""

    arm: str
    estimate: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    estimand: Literal["ate", "att", "risk_ratio"] = "ate"
    rows: np.ndarray | None = None
    """Positions of the people that the estimate is about. By default, everyone."""
    individual: np.ndarray | None = None
    """An effect for each of those people."""
    clipped: int = 0
    """People whose propensity was clipped."""
    failure: str | None = None


def is_binary(truth: pd.DataFrame, arms: list[str]) -> bool:
    return bool(truth[[f"y_{arm}" for arm in arms]].isin([0, 1]).all(axis=None))


def true_effects(truth: pd.DataFrame, codes: np.ndarray, arms: list[str]) -> pd.DataFrame:
    """The average effect of each arm, in everyone and in those who got it."""
    control = truth[f"mu_{arms[0]}"].to_numpy()
    binary, rows = is_binary(truth, arms), []
    for code, arm in enumerate(arms[1:], start=1):
        effects, treated = truth[f"mu_{arm}"].to_numpy() - control, codes == code
        att = effects[treated].mean() if treated.any() else np.nan
        ratio = {"risk_ratio": truth[f"mu_{arm}"].mean() / control.mean()} if binary else {}
        rows.append({"arm": arm, "ate": effects.mean(), "att": att, "n": int(treated.sum()), **ratio})
    return pd.DataFrame(rows)


def judge(effect: Effect, truth: pd.DataFrame, codes: np.ndarray, arms: list[str]) -> dict[str, Any]:
    """The estimate beside the truth of its own estimand, on the people that it is about."""
    rows = np.arange(len(truth)) if effect.rows is None else effect.rows
    effects = (truth[f"mu_{effect.arm}"].to_numpy() - truth[f"mu_{arms[0]}"].to_numpy())[rows]
    counted = effects[codes[rows] == arms.index(effect.arm)] if effect.estimand == "att" else effects
    true = counted.mean() if len(counted) else np.nan
    if effect.estimand == "risk_ratio":
        if not is_binary(truth, arms):
            raise InputError("A risk_ratio needs a binary outcome, and this one is not.")
        true = 1 + true / truth[f"mu_{arms[0]}"].to_numpy()[rows].mean()
    failure = effect.failure or (None if np.isfinite(effect.estimate) else "no finite estimate")
    return {
        "arm": effect.arm,
        "estimand": effect.estimand,
        "people": len(counted),
        "truth": true,
        "estimate": np.nan if failure else effect.estimate,
        "lower": effect.lower,
        "upper": effect.upper,
        "pehe": np.nan if effect.individual is None else np.sqrt(np.mean((effect.individual - effects) ** 2)),
        "clipped": effect.clipped,
        "failure": failure,
    }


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
        "seconds": scored["seconds"].iloc[0] if "seconds" in scored else np.nan,
        **_agreement(done["truth"].to_numpy(), done["estimate"].to_numpy()),
    }


def leaderboard(scored: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each score with its Monte Carlo standard error (`_se`). NaN means not applicable."""
    lines = []
    for key, group in scored.groupby(by, sort=False):
        scores = pd.DataFrame([replicate_scores(part) for _, part in group.groupby("replicate")], columns=SCORES)
        means, errors = scores.astype(float).mean(), scores.astype(float).sem()
        means["rmse"] = np.sqrt(means["rmse"])
        errors["rmse"] /= 2 * means["rmse"] or 1  # the delta method, from the mean square to its root
        failed = int(group["estimate"].isna().sum())
        line = dict(zip(by, key, strict=True))
        line["status"] = "failed" if failed == len(group) else "partly failed" if failed else "ok"
        line |= {"replicates": len(scores), "fits": len(group), "failed": failed}
        for score in SCORES:
            line[score], line[f"{score}_se"] = means[score], errors[score]
        lines.append(line)
    return pd.DataFrame(lines)


def as_text(board: pd.DataFrame) -> str:
    """Scores down the page, one column for each line of `board`."""
    shown = board.drop(columns=[name for score in SCORES for name in (score, f"{score}_se")], errors="ignore").astype(
        "str"
    )
    for score in board.columns.intersection(SCORES):
        errors = [f" ± {error:.3f}" if np.isfinite(error) else "" for error in board[f"{score}_se"]]
        shown[score] = [
            f"{value:.3f}{error}" if np.isfinite(value) else "n/a"
            for value, error in zip(board[score], errors, strict=True)
        ]
    return shown.T.to_string(header=False)
