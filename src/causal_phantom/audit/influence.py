"""The covariates whose removal moves an effect most. One that was measured after treatment is likely among them."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_phantom.core.seeds import some_rows
from causal_phantom.core.study import Study
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.flag_screen import with_few_flags
from causal_phantom.stats.follow_up import logrank_scores

MOST_ROWS = 20_000
MOST_LISTED = 8
# Makes collinear features invertible. They have unit length, so it is too small to shrink any other.
_RIDGE = 1e-7


class Move(NamedTuple):
    """What leaving one covariate out does to the arm's effect that it moves most."""

    covariate: str
    arm: str
    effect: float
    effect_without: float
    standard_errors: float
    """The size of the move, in standard errors of `effect`."""


def covariate_influence(train: pd.DataFrame, study: Study, rng: np.random.Generator) -> pd.DataFrame:
    """The largest moves first, one for each covariate. Empty if a linear model leaves no noise to judge them by."""
    rows = some_rows(len(train), MOST_ROWS, rng)
    codes, outcome = study.arm_codes(train)[rows], _outcome(train, study)[rows]
    covariates = with_few_flags(train.iloc[rows][study.roles.covariates(train.columns)], codes, outcome, study.plan)
    space = FeatureSpace.fit(covariates, study.plan)
    treated = np.unique(codes)[1:]  # a sample can miss a tiny arm
    design = np.hstack([codes[:, None] == treated, space.standard(covariates)], dtype=float)
    blocks = defaultdict(list)
    for position, (name, _) in enumerate(space.features, start=len(treated)):
        blocks[name].append(position)

    arms = [study.arms[code] for code in treated]
    moves = _moves(design, outcome, arms, blocks) if 0 in codes and arms else []
    moves.sort(key=lambda move: -move.standard_errors)
    return pd.DataFrame(moves[:MOST_LISTED], columns=list(Move._fields))


def _outcome(train: pd.DataFrame, study: Study) -> np.ndarray:
    """A censored time is no outcome, so its log-rank score stands in: events observed less events expected."""
    column, baseline = train[study.roles.outcome], study.roles.baseline
    scale = OutcomeScale.fit(column)
    if study.roles.event:
        return logrank_scores(scale.numbers(column), train[study.roles.event].to_numpy(int) == 1)
    start = train[baseline].to_numpy(float) if baseline and not scale.binary else 0
    return scale.numbers(column) - start


def _moves(design: np.ndarray, outcome: np.ndarray, arms: list[str], blocks: dict[str, list[int]]) -> list[Move]:
    """`design` has a flag for each arm, then the covariates' features. It is centred in place, as it can be large."""
    design -= design.mean(0)  # stands in for the intercept
    outcome = outcome - outcome.mean()
    first = len(arms)
    lengths = np.linalg.norm(design[:, first:], axis=0)
    design[:, first:] /= np.where(lengths > 0, lengths, 1)
    ridge = np.where(np.arange(design.shape[1]) < first, 0, _RIDGE)
    inverse = np.linalg.inv(design.T @ design + np.diag(ridge))
    slopes = inverse @ (design.T @ outcome)

    # The trace of the hat matrix, so that a redundant feature costs no degree of freedom.
    rank = round(design.shape[1] - ridge @ inverse.diagonal())
    freedom, squares = len(outcome) - 1 - rank, np.square(outcome - design @ slopes).sum()
    if freedom < 1 or squares == 0:
        return []
    errors = np.sqrt(squares / freedom * inverse.diagonal()[:first])

    moves = []
    for name, block in blocks.items():
        # Least squares with the block's slopes held at zero, which equals a refit without it.
        shifts = -inverse[:first, block] @ np.linalg.solve(inverse[np.ix_(block, block)], slopes[block])
        sizes = np.abs(shifts) / errors
        arm = sizes.argmax()
        moves.append(Move(name, arms[arm], slopes[arm], slopes[arm] + shifts[arm], sizes[arm]))
    return moves
