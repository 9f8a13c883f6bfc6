"""Exact nearest neighbours by blocked matrix products, and the exact Wasserstein distance."""

import os
from collections.abc import Iterator

import numpy as np

from causal_phantom.stats.points import Points

_BLOCK_CELLS = 4_000_000
_FEWEST_BLOCK_ROWS = 128
_HANDFUL = 8


def _blocks(rows: Points, among: Points) -> Iterator[tuple[slice, np.ndarray]]:
    """Half the squared distances, a block of rows at a time."""
    centre = among.dense.mean(0)  # float32 products lose least near the origin
    right = np.ones((len(among), among.dense.shape[1] + 2), np.float32)
    np.subtract(among.dense, centre, out=right[:, :-2])
    right[:, -1] = np.einsum("ij,ij->i", right[:, :-2], right[:, :-2]) / 2 + _flag_squares(among) / 2
    own_squares, holders = _flag_squares(rows), among.flags.T.tocsr()
    size = max(_BLOCK_CELLS // len(among), _FEWEST_BLOCK_ROWS)
    for start in range(0, len(rows), size):
        block = slice(start, start + size)
        left = centre - rows.dense[block]
        own = ((left**2).sum(1) + own_squares[block]) / 2
        halves = np.c_[left, own, np.ones(len(left))].astype(np.float32) @ right.T
        if holders.nnz:  # few pairs of rows share a rare flag
            shared = (rows.flags[block] @ holders).tocoo()
            halves[shared.row, shared.col] -= shared.data
        yield block, halves


def _flag_squares(points: Points) -> np.ndarray:
    return points.flags.power(2).sum(axis=1)


def _apart(first: Points, second: Points) -> np.ndarray:
    """The distance between each row and its counterpart."""
    gaps = Points(first.dense - second.dense, first.flags - second.flags)
    return np.sqrt((gaps.dense**2).sum(1) + _flag_squares(gaps))


def nearest(
    rows: Points | np.ndarray, among: Points | np.ndarray, count: int = 1, skip: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Distances to, and positions of, the `count` nearest of `among`, nearest first.

    `skip` gives for each row a position in `among` to leave out: the row itself.
    """
    rows, among = Points.of(rows), Points.of(among)
    count = min(count, len(among) - (skip is not None))
    distances, positions = np.empty((len(rows), count)), np.empty((len(rows), count), int)
    for block, halves in _blocks(rows, among):
        lines = np.arange(len(halves))
        if skip is not None:
            halves[lines, skip[block]] = np.inf
        if count <= _HANDFUL:  # repeated argmin beats a partition
            for rank in range(count):
                positions[block, rank] = halves.argmin(1)
                halves[lines, positions[block, rank]] = np.inf
        else:
            found = halves.argpartition(count - 1)[:, :count]
            halves = np.take_along_axis(halves, found, 1)
            positions[block] = np.take_along_axis(found, halves.argsort(1), 1)
            distances[block] = np.sqrt(2 * np.sort(halves).clip(min=0))
    for rank in range(min(count, _HANDFUL)):  # measured again directly, so that a copy is at exactly zero
        distances[:, rank] = _apart(rows, among[positions[:, rank]])
    return distances, positions


def wasserstein(first: np.ndarray, second: np.ndarray) -> float:
    """The least mean Euclidean distance over which one set of rows can be moved onto the other."""
    # Left alone, POT imports every array library that it can find.
    os.environ.setdefault("POT_BACKEND_DISABLE_PYTORCH", "1")
    import ot

    costs = ot.dist(first.astype(float), second.astype(float), metric="euclidean")
    # The default iteration limit stops early and inflates the result.
    distance, log = ot.emd2([], [], costs, numItermax=10**9, log=True)
    if log["warning"]:
        raise ArithmeticError("the transport problem was not solved")
    return float(distance)
