"""Groups of flags that go together, as the codes of one illness do. One weight on a group replaces many on pairs."""

import numpy as np
from scipy import sparse

_MOST_FLAGS = 500
_MOST_GROUPS = 32
_BEYOND_NOISE = 1.15
_ROTATIONS = 30


def find_groups(flags: sparse.csc_array, threshold: float) -> np.ndarray:
    """[flag, group]: whether the flag belongs to the group. `flags` has the commonest first, and only those do."""
    common = flags[:, : min(_MOST_FLAGS, int((np.diff(flags.indptr) > 0).sum()))]
    if common.shape[1] < 2:
        return np.zeros((flags.shape[1], 0), bool)
    sizes, directions = np.linalg.eigh(_excess_together(common))
    # Noise of variance 1 gives a symmetric matrix eigenvalues up to twice the root of its size.
    strong = np.flatnonzero(sizes > _BEYOND_NOISE * 2 * np.sqrt(len(sizes)))[-_MOST_GROUPS:]
    loadings = _varimax(directions[:, strong] * sizes[strong])  # in standard errors
    # A direction can set two groups against each other.
    members = np.c_[loadings, -loadings] > threshold
    members = members[:, members.sum(0) > 2]
    return np.pad(members, ((0, flags.shape[1] - len(members)), (0, 0)))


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
