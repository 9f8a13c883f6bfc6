"""What an attacker does with a released column that a model computed: learn it back, and apply it to real people."""

import numpy as np
import pandas as pd

from causal_phantom.core.seeds import some_rows
from causal_phantom.core.study import Study
from causal_phantom.stats.boosting import boosted
from causal_phantom.stats.features import FeatureSpace

_MOST_ROWS = 50_000
_ROWS_FOR_EACH_OF_MANY = 10_000


class Rebuilder:
    """Learns from the released patients alone, and answers for `targets`. Columns are [released patient, column]."""

    def __init__(self, patients: pd.DataFrame, targets: pd.DataFrame, study: Study, rng: np.random.Generator) -> None:
        self._rows, self._rng, roles = some_rows(len(patients), _MOST_ROWS, rng), rng, study.roles
        patients = patients.iloc[self._rows]
        space = FeatureSpace.fit(
            patients[[name for name in roles.covariates(patients.columns) if name in study.columns]], study.plan
        )
        raw = [roles.baseline] if roles.baseline in space.scales else []  # the baseline enters mu unclipped
        self._known, self._asked = (
            np.c_[space.standard(people), people[raw].to_numpy(float)] for people in (patients, targets)
        )

    def each(self, columns: np.ndarray) -> np.ndarray:
        """[target, column], from one model for each column."""
        most = max(_MOST_ROWS // columns.shape[1], _ROWS_FOR_EACH_OF_MANY)
        known, asked = (np.c_[rows, np.ones(len(rows))] for rows in (self._known[:most], self._asked))
        return np.column_stack([_learned(known, column, asked) for column in columns[self._rows[:most]].T])

    def by_arm(self, columns: np.ndarray, arms: np.ndarray) -> list[np.ndarray]:
        """From one model of a column for every arm: the targets' values without treatment, and in their `arms`."""
        flags = np.eye(columns.shape[1])
        shown = self._rng.integers(len(flags), size=len(self._rows))  # the file gives every arm for everyone
        asked = np.r_[np.c_[self._asked, flags[0 * arms]], np.c_[self._asked, flags[arms]]]
        return np.split(_learned(np.c_[self._known, flags[shown]], columns[self._rows, shown], asked), 2)


def _learned(known: np.ndarray, values: np.ndarray, asked: np.ndarray) -> np.ndarray:
    slopes = np.linalg.solve(known.T @ known + 1e-3 * np.eye(known.shape[1]), known.T @ values)
    return asked @ slopes + boosted(known, values - known @ slopes, "regression").predict(asked)
