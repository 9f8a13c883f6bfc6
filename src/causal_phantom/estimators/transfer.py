"""Whether synthetic data rank the estimators as the real covariates do."""

from itertools import combinations

import numpy as np
import pandas as pd

from causal_phantom.scoring.ranks import clearly_differ, squared_errors, with_measures

_LEVEL = 0.05


def transfer(scored: pd.DataFrame) -> pd.DataFrame:
    """By scenario and measure: the pairs of estimators whose RMSE differs beyond Monte Carlo error on hybrid data,
    how many of them are in the same order on synthetic data, and Kendall's tau between the two rankings."""
    from scipy.stats import kendalltau

    lines = []
    whole = with_measures(scored[scored["share"] == 1])
    for (scenario, measure), group in whole.groupby(["scenario", "measure"], sort=False):
        hybrid, synthetic = (
            squared_errors(group[group["data"] == side]).dropna(axis=1, how="all") for side in ("hybrid", "synthetic")
        )
        names = hybrid.columns.intersection(synthetic.columns)
        if len(hybrid) < 2 or len(names) < 2:
            continue
        same = _in_same_order(hybrid[names], synthetic[names])
        tau = kendalltau(hybrid[names].mean(), synthetic[names].mean()).statistic
        lines.append((scenario, len(same), int(sum(same)), tau, measure))
    return pd.DataFrame(lines, columns=["scenario", "pairs", "same_order", "kendall", "measure"])


def _in_same_order(hybrid: pd.DataFrame, synthetic: pd.DataFrame) -> list[bool]:
    """For each pair of estimators that the hybrid data tell apart."""
    return [
        np.sign((hybrid[first] - hybrid[second]).mean()) == np.sign(synthetic[first].mean() - synthetic[second].mean())
        for first, second in combinations(hybrid.columns, 2)
        if clearly_differ(hybrid[first], hybrid[second], _LEVEL)
    ]
