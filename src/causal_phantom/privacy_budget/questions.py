"""Which sums of products are asked for. Each question is built from earlier noisy answers alone."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import block_diag

from causal_phantom.privacy_budget.relations import Block, Question, Relation, variances
from causal_phantom.privacy_budget.variables import Variable

# The radius, as a multiple of a typical person's norm. The fit undoes the clipping, so it can be tight.
_RADIUS, _STUDY_RADIUS = 1.6, 1.3
_ARMS_SHARE = 0.5  # of the covariates' weight goes to the arms, in the question about the outcome


def among(blocks: list[Block], variables: Mapping[str, Variable], first_look: Relation | None = None) -> Question:
    mixing, length = _evened(blocks, variables, first_look)
    return Question(left=blocks, mixing=mixing.tolist(), radius=_RADIUS * length)


def about(
    answer: Block,
    blocks: list[Block],
    variables: Mapping[str, Variable],
    known: Relation | None,
    arms: str | None = None,
) -> Question:
    """How the treatment, or the outcome, goes with the covariates' `blocks` and with the `arms`."""
    mixing, length = _evened(blocks, variables, known)
    if arms:
        blocks = [*blocks, (arms, "features")]
        of_arms = variances(blocks[-1:], variables)
        weight = max(_ARMS_SHARE * length / of_arms.sum(), 1) ** 0.5
        mixing, length = block_diag(mixing, weight * np.eye(len(of_arms))), length + weight**2 * of_arms.sum()
    radius = _STUDY_RADIUS * np.sqrt(length * variances([answer], variables).sum())
    return Question(left=blocks, right=[answer], mixing=mixing.tolist(), radius=radius)


def _evened(blocks: list[Block], variables: Mapping[str, Variable], known: Relation | None) -> tuple[np.ndarray, float]:
    """A matrix that shrinks the directions in which many features move together, and the mean squared norm after it.

    Ten laboratory values that are missing together then count as one, and cost as much noise as one.
    """
    spread = variances(blocks, variables)
    if known is None or not len(spread):
        return np.eye(len(spread)), float(spread.sum())
    asked = np.concatenate(
        [np.full(len(variances([block], variables)), block in blocks) for block in known.question.left]
    )
    products = known.question.unmixed(np.array(known.products))[np.ix_(asked, asked)]
    np.fill_diagonal(products, spread)
    sizes, directions = np.linalg.eigh(products)
    by_chance = 1 + known.noise * len(spread) ** 0.5
    excess = (sizes / by_chance).clip(min=1)
    return (directions / np.sqrt(excess)) @ directions.T, max(float((sizes / excess).sum()), 1.0)
