"""Which of thousands of flags matter: those that go with the treatment or with the outcome.

Keeping both kinds is the double selection of Belloni, Chernozhukov and Hansen (2014). A confounder is missed only if
both of its links are weak. Many weak links add up, so the number of flags that a person has stands in for them.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.flags import flag_matrix, many_flags

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_REGRESSED_FLAGS = 100
_FLAG_COUNT = "number of flags"


def linked_flags(flags: csr_array, adjusted_for: np.ndarray, arms: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """The positions of the flags that say more of the arm or the outcome than `adjusted_for` does, strongest first.

    A link is a squared sum of residuals over the sum of their squares. It cannot pass the number of people who have the
    flag, so a few unusual people never decide. By chance, about one link in a thousand reaches 11.
    """
    targets = np.c_[pd.Series(outcome).rank(), arms[:, None] == np.unique(arms)]
    design = np.c_[np.ones(len(arms)), adjusted_for]
    residuals = targets - design @ np.linalg.lstsq(design.T @ design, design.T @ targets)[0]
    squares, shares = residuals**2, flags.mean(axis=0)[:, None]
    of_holders = flags.T @ squares
    variances = (1 - shares) ** 2 * of_holders + shares**2 * (squares.sum(0) - of_holders)
    links = ((flags.T @ residuals) ** 2 / np.maximum(variances, 1e-9)).max(1)
    holders = flags.sum(axis=0)
    links[np.minimum(holders, len(arms) - holders) < MIN_PEOPLE] = 0
    return np.argsort(-links, kind="stable")[: (links >= MIN_PEOPLE).sum()]


def with_few_flags(
    covariates: pd.DataFrame, arms: np.ndarray, outcome: np.ndarray, plan: ColumnPlan | None
) -> pd.DataFrame:
    """A wide table cut down for a regression: the other columns, the count of flags, and the most strongly linked."""
    if not (names := many_flags(covariates)):
        return covariates
    flags, count = flag_matrix(covariates, names), _FLAG_COUNT
    while count in covariates:
        count += "_"
    others = covariates.drop(columns=names).assign(**{count: flags.sum(axis=1)})
    linked = linked_flags(flags, FeatureSpace.fit(others, plan).standard(others), arms, outcome)
    return pd.concat([others, covariates[[names[at] for at in linked[:MOST_REGRESSED_FLAGS]]]], axis=1)
