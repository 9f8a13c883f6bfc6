"""Columns that were copied together, while the rest of each row is new.

No single match stands out then, since so many sets of columns could agree by chance. So one half of the real people
finds the set on which training patients are matched most above outsiders, and the other half tests it.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.audit.privacy.linkage.positions import Positions
from causal_phantom.stats.intervals import TrainVersusHoldout

_BINS = 60
_PAIRED_COLUMNS, _SEARCHED_COLUMNS = 28, 60
_BEAM, _MOST_COLUMNS = 4, 12
_MOST_MATCHED = 0.05
"""A set of columns identifies people only if at most this share of outsiders find a synthetic row on it."""


class CopiedColumns(BaseModel):
    columns: list[str]
    matched: TrainVersusHoldout
    """In the half of the people that played no part in choosing the columns."""


class _Set(NamedTuple):
    columns: tuple[int, ...]
    rows: np.ndarray
    """The people who still find a synthetic row on these columns, and then the rows that they find."""
    classes: np.ndarray
    """For each of those, a number for their values in these columns."""
    excess: float
    """Of members over outsiders, in standard errors."""
    outsiders_matched: float


def copied_columns(positions: Positions, names: list[str]) -> CopiedColumns:
    codes = _codes(positions)
    rows = np.arange(len(positions.below))
    real, searching = rows < positions.people, rows % 2 == 0  # the tables are in random order
    chosen = _Search(positions, codes, rows[~real | searching]).best_columns()

    key = np.zeros(len(rows), np.int64)
    for column in chosen:
        key = pd.factorize(key * (codes[column].max() + 1) + codes[column])[0]
    matched = np.isin(key, key[~real]) & bool(chosen)
    member = rows < positions.members
    shares = TrainVersusHoldout.of_shares(matched[member & ~searching], matched[real & ~member & ~searching])
    return CopiedColumns(columns=[names[column] for column in chosen], matched=shares)


def _codes(positions: Positions) -> dict[int, np.ndarray]:
    """The columns that tell most about a person, in that order, each as small whole numbers."""
    held = np.maximum(positions.held[: positions.people], positions.ordered / np.float32(_BINS))
    telling = np.argsort(np.log(held + 1e-9).mean(0), kind="stable")[:_SEARCHED_COLUMNS]
    return {int(column): pd.factorize(positions.bins(column, _BINS))[0] for column in telling}


class _Search:
    """A beam search from pairs of columns. A copied column sheds chance matches; any other sheds the copies too."""

    def __init__(self, positions: Positions, codes: dict[int, np.ndarray], rows: np.ndarray) -> None:
        self.members, self.people, self.codes = positions.members, positions.people, codes
        self.levels = {column: int(values.max()) + 1 for column, values in codes.items()}
        first_outsider, first_synthetic = rows.searchsorted([self.members, self.people])
        self.sizes = first_outsider, first_synthetic - first_outsider
        self.everyone = _Set((), rows, np.zeros(len(rows), np.int64), 0, 1)

    def best_columns(self) -> tuple[int, ...]:
        singles = {column: self._extended(self.everyone, column) for column in list(self.codes)[:_PAIRED_COLUMNS]}
        steps = [(singles[first], second) for first, second in combinations(singles, 2)]
        identifying = [found for found in singles.values() if found.outsiders_matched <= _MOST_MATCHED]
        for _ in range(_MOST_COLUMNS - 1):
            ranked = sorted(steps, key=lambda step: -self._excess(*step))
            beam = [self._extended(*step) for step in ranked[:_BEAM]]
            identifying += [found for found in beam if found.outsiders_matched <= _MOST_MATCHED]
            # Past the point where no outsider is matched, a further column can only lose copies.
            growing = [found for found in beam if found.outsiders_matched > 0]
            options = {
                frozenset((*found.columns, column)): (found, column)
                for found in growing
                for column in self.codes
                if column not in found.columns
            }
            steps = list(options.values())
        return max(identifying, key=lambda found: found.excess).columns if identifying else ()

    def _classes(self, found: _Set, column: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's class with one more column, and the real people and the synthetic rows in each class."""
        classes = found.classes * self.levels[column] + self.codes[column][found.rows]
        if classes.max(initial=0) > 8 * len(classes):
            classes = pd.factorize(classes)[0]
        people, size = found.rows.searchsorted(self.people), classes.max(initial=0) + 1
        return classes, np.bincount(classes[:people], minlength=size), np.bincount(classes[people:], minlength=size)

    def _excess(self, found: _Set, column: int) -> float:
        classes, real, made = self._classes(found, column)
        members, people = found.rows.searchsorted([self.members, self.people])
        # Synthetic rows for each real person in the class: a match counts for less where many people could claim it.
        held = classes[:people]
        scores = np.log1p(made[held] / real[held], dtype=np.float32)
        everyone = sum(self.sizes)
        variance = scores @ scores / everyone - (scores.sum() / everyone) ** 2
        difference = scores[:members].sum() / self.sizes[0] - scores[members:].sum() / self.sizes[1]
        return float(difference / np.sqrt(max(variance, 1e-12) * (1 / self.sizes[0] + 1 / self.sizes[1])))

    def _extended(self, found: _Set, column: int) -> _Set:
        classes, real, made = self._classes(found, column)
        kept = ((real > 0) & (made > 0))[classes]
        rows = found.rows[kept]
        outsiders = np.diff(rows.searchsorted([self.members, self.people]))[0] / self.sizes[1]
        excess = self._excess(found, column)
        return _Set((*found.columns, column), rows, pd.factorize(classes[kept])[0], excess, outsiders)
