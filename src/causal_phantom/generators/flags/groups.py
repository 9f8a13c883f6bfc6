"""Groups of flags that behave alike, as the codes of one illness do. One weight on a group replaces many on pairs."""

import numpy as np
from scipy import sparse

_MOST_FLAGS = 500
_MOST_DIRECTIONS = 24
_ROTATIONS = 30


def find_groups(flags: sparse.csc_array, threshold: float) -> np.ndarray:
    """[flag, group]: whether the flag belongs to the group. `flags` has the commonest first, and only those do."""
    common = flags[:, : min(_MOST_FLAGS, int((np.diff(flags.indptr) > 0).sum()))]
    if common.shape[1] < 2:
        return np.zeros((flags.shape[1], 0), bool)
    sizes, directions = np.linalg.eigh(_excess_together(common))
    noise = 2 * np.sqrt(len(sizes))  # the largest eigenvalue that chance gives
    # Flags that go together give large eigenvalues, and flags that stand in for each other give negative ones.
    kinds = np.flatnonzero(sizes > noise)[-_MOST_DIRECTIONS:], np.flatnonzero(sizes < -noise)[:_MOST_DIRECTIONS]
    members = np.hstack([_members(directions[:, kind] * sizes[kind], threshold) for kind in kinds])
    return np.pad(members, ((0, flags.shape[1] - len(members)), (0, 0)))


def _members(loadings: np.ndarray, threshold: float) -> np.ndarray:
    """`loadings` are in standard errors. A flag joins the groups that it loads on most, if it is no minor member."""
    rotated = _varimax(loadings)
    rotated = np.c_[rotated, -rotated]  # a direction can set two groups against each other
    least = np.maximum(rotated.max(1, keepdims=True, initial=0) / 2, rotated.max(0) / 4)
    members = rotated > np.maximum(least, threshold)
    return members[:, members.sum(0) > 2]


def _excess_together(flags: sparse.csc_array) -> np.ndarray:
    """[flag, flag]: by how many standard errors more people hold both than their numbers of flags explain."""
    together = (flags.T @ flags).toarray()
    np.fill_diagonal(together, 0)
    totals = together.sum(0)
    expected = np.outer(totals, totals) / max(totals.sum(), 1)
    excess = 2 * (np.sqrt(together + 3 / 8) - np.sqrt(expected + 3 / 8))  # Anscombe's, which holds for small counts
    np.fill_diagonal(excess, 0)
    return excess


def _varimax(loadings: np.ndarray) -> np.ndarray:
    """Kaiser's rotation, after which each flag loads on few directions."""
    rotated = loadings
    for _ in range(_ROTATIONS if loadings.shape[1] > 1 else 0):
        left, _, right = np.linalg.svd(loadings.T @ (rotated**3 - rotated * (rotated**2).mean(0)))
        rotated = loadings @ left @ right
    return rotated
