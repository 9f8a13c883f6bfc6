"""The gradient-boosted model behind the audit's classifiers and regressions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from causal_phantom.stats.points import Points


def boosted(rows: Points | np.ndarray, targets: np.ndarray, objective: str, text_positions: Sequence[int] = ()) -> Any:
    """A LightGBM Booster."""
    import lightgbm

    settings = {"objective": objective, "verbose": -1, "deterministic": True, "force_col_wise": True, "seed": 0}
    data = lightgbm.Dataset(
        Points.of(rows).matrix(), targets, categorical_feature=list(text_positions), params=settings
    )
    return lightgbm.train(settings, data, num_boost_round=100)


def telling_apart(
    ones: Points | np.ndarray, zeros: Points | np.ndarray, text_positions: Sequence[int]
) -> Callable[[Points | np.ndarray], np.ndarray]:
    targets = np.r_[np.ones(len(ones)), np.zeros(len(zeros))]
    model = boosted(Points.stacked([ones, zeros]), targets, "binary", text_positions)
    return lambda rows: model.predict(Points.of(rows).matrix())
