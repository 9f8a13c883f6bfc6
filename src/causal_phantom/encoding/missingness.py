"""Gaps in numeric columns. Columns that go missing together, as a lab panel does, share one variable."""

import numpy as np
from pydantic import BaseModel
from scipy.sparse.csgraph import connected_components

from causal_phantom.core.small_cells import MIN_PEOPLE

_TOGETHER = 0.8  # the correlation of two columns' gaps from which they share a variable; chosen by trial


def _distinct_rows(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, inverse, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    return flags[first], inverse, counts


class GapPatterns(BaseModel):
    columns: list[str]
    patterns: list[list[bool]]
    """For each pattern that at least 11 people share, which of the columns are missing."""

    def encode(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        """A rare pattern becomes the nearest common one."""
        seen, inverse, _ = _distinct_rows(np.column_stack([np.isnan(columns[name]) for name in self.columns]))
        agreement = (2.0 * seen - 1) @ (2.0 * np.array(self.patterns) - 1).T
        return agreement.argmax(1)[inverse]


def find_gap_patterns(columns: dict[str, np.ndarray]) -> list[GapPatterns]:
    names = [name for name, values in columns.items() if np.isnan(values).sum() >= MIN_PEOPLE]
    if not names:
        return []
    flags = np.column_stack([np.isnan(columns[name]) for name in names])
    correlation = np.atleast_2d(np.corrcoef(flags.T, dtype=np.float32))
    count, labels = connected_components(np.abs(correlation) >= _TOGETHER)
    groups = [np.flatnonzero(labels == label) for label in range(count)]
    found = []
    while groups:
        members = groups.pop(0)
        seen, _, counts = _distinct_rows(flags[:, members])
        common = np.argsort(-counts, kind="stable")[: (counts >= MIN_PEOPLE).sum()]
        kept = (seen[common] * counts[common, None]).sum(0) / flags[:, members].sum(0)
        if len(members) > 1 and kept.min() < 0.8:  # too many gaps lie in rare patterns: look at halves
            groups += np.array_split(members, 2)
        else:
            found.append(GapPatterns(columns=[names[member] for member in members], patterns=seen[common].tolist()))
    return found
