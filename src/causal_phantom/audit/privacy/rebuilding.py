"""What an attacker does with a released column that a model computed: learn it back, and apply it to real people."""

import numpy as np
import pandas as pd
from scipy.sparse.linalg import lsqr

from causal_phantom.audit.rare_flags import find_rare_flags
from causal_phantom.core.seeds import some_rows
from causal_phantom.core.study import Study
from causal_phantom.stats.boosting import boosted
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.flags import flag_matrix, many_flags
from causal_phantom.stats.points import Points

_MOST_ROWS = 50_000
_ROWS_FOR_EACH_OF_MANY = 10_000
_MOST_ITERATIONS = 200


class Rebuilder:
    """Learns from the released patients alone, and answers for `targets`. Columns are [released patient, column]."""

    def __init__(self, patients: pd.DataFrame, targets: pd.DataFrame, study: Study, rng: np.random.Generator) -> None:
        self._rows, self._rng, roles = some_rows(len(patients), _MOST_ROWS, rng), rng, study.roles
        patients = patients.iloc[self._rows]
        real = set(study.columns)
        covariates = patients[[name for name in roles.covariates(patients.columns) if name in real]]
        flags, rare = many_flags(covariates), find_rare_flags([covariates, targets])
        space = FeatureSpace.fit(covariates.drop(columns=rare), study.plan)
        raw = [roles.baseline] if roles.baseline in space.scales else []  # the baseline enters mu unclipped

        def points(people: pd.DataFrame) -> Points:
            found = Points(np.c_[space.standard(people), people[raw].to_numpy(float)], flag_matrix(people, rare))
            # The networks read the number of flags, which trees could not add up for themselves.
            return found.beside(flag_matrix(people, flags).sum(axis=1)) if rare else found

        self._known, self._asked = points(patients), points(targets)

    def each(self, columns: np.ndarray) -> np.ndarray:
        """[target, column], from one model for each column."""
        most = max(_MOST_ROWS // columns.shape[1], _ROWS_FOR_EACH_OF_MANY)
        known, asked = (rows.beside(np.ones(len(rows))) for rows in (self._known[:most], self._asked))
        return np.column_stack([_learned(known, column, asked) for column in columns[self._rows[:most]].T])

    def by_arm(self, columns: np.ndarray, arms: np.ndarray) -> list[np.ndarray]:
        """From one model of a column for every arm: the targets' values without treatment, and in their `arms`."""
        flags = np.eye(columns.shape[1])
        shown = self._rng.integers(len(flags), size=len(self._rows))  # the file gives every arm for everyone
        asked = Points.stacked([self._asked.beside(flags[0 * arms]), self._asked.beside(flags[arms])])
        return np.split(_learned(self._known.beside(flags[shown]), columns[self._rows, shown], asked), 2)


def _learned(known: Points, values: np.ndarray, asked: Points) -> np.ndarray:
    slopes, rows = _slopes(known, values), asked.matrix()
    return rows @ slopes + boosted(known, values - known.matrix() @ slopes, "regression").predict(rows)


def _slopes(known: Points, values: np.ndarray) -> np.ndarray:
    if not known.flags.shape[1]:
        return np.linalg.solve(known.dense.T @ known.dense + 1e-3 * np.eye(known.width), known.dense.T @ values)
    # Thousands of flags need an iterative solver, which converges fastest on columns of equal length.
    scales = 1 / np.sqrt(np.r_[(known.dense**2).sum(0), known.flags.sum(axis=0)] + 1)
    return scales * lsqr(known.weighted(scales).matrix(), values, atol=1e-8, btol=1e-8, iter_lim=_MOST_ITERATIONS)[0]
