"""Whether synthetic data rank the estimators as the real covariates do."""

from itertools import combinations

import numpy as np
import pandas as pd

_Z = 1.96


def transfer(scored: pd.DataFrame) -> pd.DataFrame:
    """By scenario: the pairs of estimators whose RMSE differs beyond Monte Carlo error on hybrid data, how
    many of them are in the same order on synthetic data, and Kendall's tau between the two rankings."""
    from scipy.stats import kendalltau

    lines = []
    for scenario, group in scored[scored["share"] == 1].groupby("scenario", sort=False):
        hybrid, synthetic = _squared_errors(group)
        names = hybrid.columns[hybrid.notna().any() & synthetic.notna().any()]
        if len(hybrid) < 2 or len(names) < 2:
            continue
        same = _in_same_order(hybrid[names], synthetic[names])
        tau = kendalltau(hybrid[names].mean(), synthetic[names].mean()).statistic
        lines.append({"scenario": scenario, "pairs": len(same), "same_order": int(sum(same)), "kendall": tau})
    return pd.DataFrame(lines, columns=["scenario", "pairs", "same_order", "kendall"])


def _squared_errors(scored: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """[replicate, estimator], on hybrid and on synthetic data."""
    squares = scored.assign(square=(scored["estimate"] - scored["truth"]) ** 2)
    by_replicate = squares.pivot_table("square", ["data", "replicate"], "estimator")
    data = by_replicate.index.get_level_values("data")
    return by_replicate[data == "hybrid"], by_replicate[data == "synthetic"]


def _in_same_order(hybrid: pd.DataFrame, synthetic: pd.DataFrame) -> list[bool]:
    """For each pair of estimators that the hybrid data tell apart."""
    same = []
    for first, second in combinations(hybrid.columns, 2):
        gaps = hybrid[first] - hybrid[second]  # paired: both saw the same replicates
        if abs(gaps.mean()) > _Z * gaps.sem():
            same.append(np.sign(gaps.mean()) == np.sign(synthetic[first].mean() - synthetic[second].mean()))
    return same
