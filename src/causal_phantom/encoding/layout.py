"""The encoded form of a table, which is all that a generator's network sees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

SCORE_LIMIT = 5.0


@dataclass(frozen=True)
class Encoded:
    codes: np.ndarray
    """One column for each categorical variable; -1 where it is blank."""
    scores: np.ndarray
    """One column of rank-normal scores for each numeric column; 0 where it is blank."""

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray | slice) -> Encoded:
        return Encoded(self.codes[rows], self.scores[rows])


@dataclass(frozen=True)
class VariableLayout:
    """Variables are numbered with the categorical ones first; levels are numbered across variables."""

    sizes: list[int]
    sources: list[list[str]]
    """The table columns behind each variable."""
    blanks: np.ndarray
    """[level, variable]: the level (a gap, a spike) leaves that later variable without a value."""

    @property
    def categoricals(self) -> int:
        return len(self.sizes)

    @property
    def numerics(self) -> int:
        return len(self.sources) - len(self.sizes)

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.r_[0, np.cumsum(self.sizes)].astype(int)

    @property
    def levels(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def owners(self) -> np.ndarray:
        """The variable that each level belongs to."""
        return np.repeat(np.arange(self.categoricals), self.sizes)

    @cached_property
    def featured(self) -> np.ndarray:
        """Every level but each variable's first, which is its reference."""
        return np.setdiff1d(np.arange(self.levels), self.offsets)

    def blank(self, codes: np.ndarray) -> np.ndarray:
        """[row, variable]: whether the row's codes leave the variable blank."""
        blank = np.zeros((len(codes), len(self.sources)), bool)
        for gate in np.unique(self.owners[self.blanks.any(1)]):
            table = self.blanks[self.offsets[gate] : self.offsets[gate + 1]]
            targets = np.flatnonzero(table.any(0))
            blank[:, targets] |= table[:, targets][codes[:, gate]] & (codes[:, [gate]] >= 0)
        return blank

    def blanked(self, codes: np.ndarray, scores: np.ndarray) -> Encoded:
        blank = self.blank(codes)
        codes = np.where(blank[:, : self.categoricals], -1, codes).astype(np.int32)
        return Encoded(codes, np.where(blank[:, self.categoricals :], 0, scores).astype(np.float32))
