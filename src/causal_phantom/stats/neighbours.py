"""Exact nearest neighbours by blocked matrix products, and the exact Wasserstein distance."""

import os
from collections.abc import Iterator

import numpy as np

_BLOCK_CELLS = 4_000_000
_FEWEST_BLOCK_ROWS = 128
_HANDFUL = 8


def _blocks(rows: np.ndarray, among: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Half the squared distances, a block of rows at a time."""
    centre = among.mean(0)  # float32 products lose least near the origin
    right = np.ones((len(among), among.shape[1] + 2), np.float32)
    np.subtract(among, centre, out=right[:, :-2])
    right[:, -1] = np.einsum("ij,ij->i", right[:, :-2], right[:, :-2]) / 2
    size = max(_BLOCK_CELLS // len(among), _FEWEST_BLOCK_ROWS)
    for start in range(0, len(rows), size):
        block = slice(start, start + size)
        left = centre - rows[block]
        yield block, np.c_[left, (left**2).sum(1) / 2, np.ones(len(left))].astype(np.float32) @ right.T


def nearest(
    rows: np.ndarray, among: np.ndarray, count: int = 1, skip: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Distances to, and positions of, the `count` nearest of `among`, nearest first.

    `skip` gives for each row a position in `among` to leave out: the row itself.
    """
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
            distances[block, rank] = np.linalg.norm(rows[block] - among[positions[block, rank]], axis=1)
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
