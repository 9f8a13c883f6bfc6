"""Each real person's best match among all synthetic rows, with agreement weighed by rarity (Fellegi and Sunter)."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from causal_phantom.audit.privacy.linkage.positions import GAP, Positions
from causal_phantom.audit.privacy.linkage.tail import Linkage, beyond_the_tail

_KEYS = 24
_BINS = 12
_ROWS_PER_KEY = 2
_LOOK_ALIKE = 0.95
_BLOCK_CELLS = 200_000
_BLOCK_FLAGS = 500
_REDUNDANCY_PAIRS = 20_000
_REDUNDANT = 0.1
_FEWEST_TOGETHER = 5
# A copy keeps a value with these odds, and otherwise has an unrelated one. A kept number may have moved by any scale
# of closeness alike, down to one person in 2,000; that spreads it over about six factors of e.
_ODDS = 3.0
_FINEST, _SCALES = 1 / 2000, 6


def record_linkage(positions: Positions, rng: np.random.Generator) -> Linkage:
    scores = best_matches(positions, rng)
    return beyond_the_tail(scores[: positions.members], scores[positions.members :])


def best_matches(positions: Positions, rng: np.random.Generator) -> np.ndarray:
    """For each real person, the log-odds of their best synthetic match."""
    weigher, people = _Weigher(positions, rng), positions.people
    synthetic, real = np.full((2, people), -np.inf, np.float32)
    for key in _keys(positions, rng):
        for best, among in ((synthetic, slice(people, None)), (real, slice(0, people))):
            for found, rows in _sharing(key, people, among):
                best[found] = np.maximum(best[found], weigher.scores(found, rows))
    # Rare values can come in clusters. Where someone has a look-alike among real people, one more is no surprise.
    real = _with_floor(real)
    return _with_floor(synthetic) - (real - np.quantile(real, _LOOK_ALIKE)).clip(min=0)


def _with_floor(best: np.ndarray) -> np.ndarray:
    """For those who share no key with anybody."""
    return best.clip(min=best[np.isfinite(best)].min(initial=0))


class _Weigher:
    def __init__(self, positions: Positions, rng: np.random.Generator) -> None:
        # Row by row in memory, since pairs of rows are gathered.
        self.low = np.ascontiguousarray(positions.below)
        self.high = np.ascontiguousarray(positions.below + positions.held)
        self.apart = np.where(positions.ordered, 1, 1e9).astype(np.float32)
        self.gain = np.where(positions.ordered, _ODDS / _SCALES, _ODDS).astype(np.float32)
        pairs = rng.integers(
            positions.people, size=(2, min(_REDUNDANCY_PAIRS, 20 * _BLOCK_CELLS // len(self.apart) + 2000))
        )
        first, second = pairs[:, pairs[0] != pairs[1]]
        known = (self.low[first] != GAP) & (self.low[second] != GAP)
        self.shares = _own_shares(self._weights(first, second), known)
        self._flags = _FlagWeigher(positions)

    def _weights(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """[pair, column]. Two different categories are as far apart as values can be."""
        low, other_low = self.low[first], self.low[second]
        between = np.maximum(self.high[first], self.high[second]) - np.minimum(low, other_low)
        # A number could as well have moved the other way, so the step counts twice.
        between += np.abs(low - other_low) * self.apart
        weights = np.log1p(self.gain / np.maximum(between, _FINEST)) - math.log1p(_ODDS)
        # Gaps come in whole panels, so two people who share one are not thereby alike.
        return np.where((low == GAP) & (other_low == GAP), 0, weights)

    def scores(self, people: np.ndarray, rows: np.ndarray) -> np.ndarray:
        size = _BLOCK_CELLS // len(self.shares) + 1
        starts = range(0, len(people), size)
        return self._flags.scores(people, rows) + np.concatenate(
            [self._weights(people[at : at + size], rows[at : at + size]) @ self.shares for at in starts]
        )


class _FlagWeigher:
    """The same weights for the rare flags, summed over only those that one of the two rows holds."""

    def __init__(self, positions: Positions) -> None:
        self._flags, held = positions.flags, positions.flag_shares
        own = _own_flag_shares(positions.flags[: positions.people], held)
        # Against two rows that differ: what they gain if both hold the flag, and if both lack it.
        both, neither = (own * np.log1p(_ODDS / np.maximum(share, _FINEST)) for share in (held, 1 - held))
        self._if_none = (neither - own * math.log1p(_ODDS)).sum()
        self._lost, self._regained = self._flags @ neither, both + neither

    def scores(self, people: np.ndarray, rows: np.ndarray) -> np.ndarray:
        shared = self._flags[people].multiply(self._flags[rows])
        return self._if_none - self._lost[people] - self._lost[rows] + shared @ self._regained


def _own_flag_shares(real: sparse.csr_array, held: np.ndarray) -> np.ndarray:
    """As `_own_shares`, from the correlations of the flags."""
    totals = np.ones(len(held))
    by_flag, spreads = real.T.tocsr(), np.maximum(np.sqrt(held * (1 - held)), 1e-9)
    for start in range(0, len(held), _BLOCK_FLAGS):
        pairs = (by_flag[start : start + _BLOCK_FLAGS] @ real).tocoo()
        first, second = start + pairs.row, pairs.col
        together = (pairs.data / real.shape[0] - held[first] * held[second]) / (spreads[first] * spreads[second])
        counted = (together > _REDUNDANT) & (pairs.data >= _FEWEST_TOGETHER) & (first != second)
        totals += np.bincount(first[counted], together[counted], len(held))
    return 1 / totals


def _own_shares(weights: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Columns that agree together, as a ZIP code and its area's statistics do, share one column's weight."""
    centred = (weights - (weights * known).sum(0) / np.maximum(known.sum(0), 1)).astype(np.float32) * known
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-6)
    together = centred.T @ centred
    return 1 / np.maximum(np.where(together > _REDUNDANT, together, 0).sum(0), 1)


def _sharing(key: np.ndarray, people: int, among: slice) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocking: people, each with another row that has their key. A copy has it for many of the keys."""
    order = among.start + np.argsort(key[among])
    ordered = key[order]
    first = ordered.searchsorted(key[:people])
    for offset in range(_ROWS_PER_KEY):
        at = np.minimum(first + offset, len(ordered) - 1)
        found = np.flatnonzero(
            (ordered[at] == key[:people]) & (at == first + offset) & (order[at] != np.arange(people))
        )
        if len(found):
            yield found, order[at[found]]


def _keys(positions: Positions, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """One key of all values, then keys of so many random columns, in coarse bins, that about one row fits by chance."""
    rows, width = positions.below.shape

    def hashed(bins: np.ndarray) -> np.ndarray:
        return bins * (rng.integers(2**62) | 1)  # overflow only mixes the bits

    flags, held = positions.flags.astype(np.int64), positions.flag_shares

    def flag_key(chosen: np.ndarray) -> np.ndarray:
        values = np.zeros(len(held), np.int64)
        values[chosen] = rng.integers(2**62, size=len(chosen))
        return flags @ values

    yield sum((hashed(positions.bins(column, 10**6)) for column in range(width)), flag_key(np.arange(len(held))))
    # By chance two people share a value as often as a person's own value is held, or a bin's width.
    sample = positions.held[: positions.people][:_REDUNDANCY_PAIRS]
    information = -np.log(np.maximum(sample, positions.ordered / _BINS).mean(0))
    information = np.r_[information, -np.log(held**2 + (1 - held) ** 2)]
    for number in range(_KEYS):
        # Correlated columns tell less than the sum of their parts, so every second key is longer.
        needed = np.log(rows - positions.people) * (1.5 if number % 2 else 1)
        order = rng.permutation(len(information))
        chosen = order[: min(information[order].cumsum().searchsorted(needed) + 1, -(-3 * len(order) // 4))]
        columns = (hashed(positions.bins(column, _BINS, rng.random())) for column in chosen[chosen < width])
        yield sum(columns, flag_key(chosen[chosen >= width] - width))
