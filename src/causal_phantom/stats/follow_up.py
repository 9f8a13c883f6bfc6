"""Summaries of censored times that need no model."""

import numpy as np


def logrank_scores(times: np.ndarray, ended: np.ndarray) -> np.ndarray:
    """Each person's ending less the Nelson-Aalen cumulative hazard: high if it came early, low if long awaited."""
    _, position, at_risk = _risk_sets(times)
    return ended - (np.bincount(position, ended) / at_risk).cumsum()[position]


def cumulative_risk(times: np.ndarray, events: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Aalen and Johansen's risk of the event (1) by each time in `at`, beside censoring (0) and a competing one (2)."""
    distinct, position, at_risk = _risk_sets(times)
    free = np.r_[1, (1 - np.bincount(position, events > 0) / at_risk).cumprod()[:-1]]
    risks = (free * np.bincount(position, events == 1) / at_risk).cumsum()
    return np.r_[0, risks][np.searchsorted(distinct, at, "right")]


def _risk_sets(times: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct times, each person's position among them, and how many are still followed at each."""
    distinct, position, leaving = np.unique(times, return_inverse=True, return_counts=True)
    return distinct, position, leaving[::-1].cumsum()[::-1]
