"""The gradient-boosted model behind the audit's classifiers and regressions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def boosted(rows: np.ndarray, targets: np.ndarray, objective: str, text_positions: Sequence[int] = ()) -> Any:
    """A LightGBM Booster."""
    import lightgbm

    settings = {"objective": objective, "verbose": -1, "deterministic": True, "force_col_wise": True, "seed": 0}
    data = lightgbm.Dataset(rows, targets, categorical_feature=list(text_positions), params=settings)
    return lightgbm.train(settings, data, num_boost_round=100)


def telling_apart(
    ones: np.ndarray, zeros: np.ndarray, text_positions: Sequence[int]
) -> Callable[[np.ndarray], np.ndarray]:
    targets = np.r_[np.ones(len(ones)), np.zeros(len(zeros))]
    return boosted(np.r_[ones, zeros], targets, "binary", text_positions).predict
