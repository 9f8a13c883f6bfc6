"""Estimates with 95% intervals, and comparisons of the training rows with the holdout."""

import math
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy import stats

_Z = float(stats.norm.ppf(0.975))


class Estimate(BaseModel):
    value: float
    low: float
    high: float
    count: int | None = None
    """For a share: how many people it stands for, which reports hide when it is small."""

    @property
    def error(self) -> float:
        return (self.high - self.low) / (2 * _Z)

    @classmethod
    def of_error(cls, value: float, error: float) -> Self:
        return cls(value=value, low=value - _Z * error, high=value + _Z * error)

    @classmethod
    def of_mean(cls, values: np.ndarray) -> Self:
        mean, margin = values.mean(), _Z * stats.sem(values)
        # The values are risks, so their sum is the number of people expected.
        return cls(value=mean, low=mean - margin, high=mean + margin, count=math.ceil(values.sum()))

    @classmethod
    def of_share(cls, hits: np.ndarray) -> Self:
        interval = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
        return cls(value=hits.mean(), low=interval.low, high=interval.high, count=int(hits.sum()))

    @classmethod
    def of_auc(cls, members: np.ndarray, outsiders: np.ndarray) -> Self:
        """Folded, since an attacker can turn a score around. The interval is DeLong's, but never narrower
        than that of a useless attack, which DeLong's can be in a handful of people."""
        m, n = len(members), len(outsiders)
        ranks = stats.rankdata(np.r_[members, outsiders])
        wins, losses = (ranks[:m] - stats.rankdata(members)) / n, (ranks[m:] - stats.rankdata(outsiders)) / m
        auc = 0.5 + abs(wins.mean() - 0.5)
        margin = _Z * np.sqrt(max(wins.var(ddof=1) / m + losses.var(ddof=1) / n, (m + n + 1) / (12 * m * n)))
        return cls(value=auc, low=max(auc - margin, 0), high=min(auc + margin, 1))


class TrainVersusHoldout(BaseModel):
    train: Estimate
    holdout: Estimate
    p_value: float
    """One-sided: that the training rows score no higher than the holdout."""

    @property
    def excess(self) -> float:
        return self.train.value - self.holdout.value

    @classmethod
    def of_shares(cls, train: np.ndarray, holdout: np.ndarray) -> Self:
        table = [[hits.sum(), (~hits).sum()] for hits in (train, holdout)]
        p_value = stats.fisher_exact(table, alternative="greater").pvalue
        return cls(train=Estimate.of_share(train), holdout=Estimate.of_share(holdout), p_value=p_value)

    @classmethod
    def of_means(cls, train: np.ndarray, holdout: np.ndarray) -> Self:
        first, second = Estimate.of_mean(train), Estimate.of_mean(holdout)
        z = (first.value - second.value) / max(np.hypot(first.error, second.error), 1e-12)
        return cls(train=first, holdout=second, p_value=stats.norm.sf(z))
