"""Ranks that Monte Carlo error cannot explain. Estimators that the replicates do not tell apart share one."""

import math

import pandas as pd

from causal_phantom.scoring.scores import MEASURES, on_scoring_scale

RANK_LEVEL = 0.01
"""Stricter than the usual 5%, because one table makes many comparisons."""
RANK_MARGIN = 0.05
"""Close relatives, such as AIPW and TMLE, can differ in every replicate and yet by too little to matter."""


def with_measures(scored: pd.DataFrame) -> pd.DataFrame:
    """Adds what each error is measured in. A failed fit names no estimand, so it takes its estimator's."""
    declared = scored["estimand"].map(MEASURES)
    measures = declared.where(scored["estimate"].notna())
    return scored.assign(
        measure=measures.fillna(measures.groupby(scored["estimator"]).transform("first")).fillna(declared)
    )


def squared_errors(scored: pd.DataFrame) -> pd.DataFrame:
    """[replicate, estimator]: the mean over the arms. `scored` is of one scenario, kind of data and measure."""
    scaled = on_scoring_scale(scored)
    squares = (scaled["estimate"] - scaled["truth"]) ** 2
    return squares.groupby([scaled["replicate"], scaled["estimator"]]).mean().unstack()


def clearly_differ(first: pd.Series, second: pd.Series, level: float, margin: float = 1e-6) -> bool:
    """A paired t test of two estimators' squared errors, since both saw the same replicates.

    RMSEs within the share `margin` of each other never differ. By default that only keeps rounding from deciding.
    """
    from scipy.special import stdtrit

    gaps = (first - second).dropna()
    if len(gaps) < 2 or math.isclose(first.mean() ** 0.5, second.mean() ** 0.5, rel_tol=margin):
        return False
    return bool(abs(gaps.mean()) > stdtrit(len(gaps) - 1, 1 - level / 2) * gaps.sem())


def ranks(squares: pd.DataFrame) -> dict[str, int]:
    """In order of RMSE, an estimator shares the rank above it unless it is clearly worse than the best of that rank."""
    found: dict[str, int] = {}
    leader = None
    for position, name in enumerate(squares.mean().sort_values(kind="stable").index, start=1):
        if leader is None or clearly_differ(squares[name], squares[leader], RANK_LEVEL, RANK_MARGIN):
            leader, found[name] = name, position
        else:
            found[name] = found[leader]
    return found
