"""What holds for every real patient, and so must hold for every synthetic one."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy import sparse
from scipy.special import ndtri

from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.layout import Encoded, VariableLayout


class RangeLimit(NamedTuple):
    """A range that ends abruptly for the holders of one level, as age does for a question put to adults."""

    level: int
    column: str
    low: float | None
    high: float | None

    def excludes(self, values: np.ndarray) -> np.ndarray:
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return (values < low) | (values > high)


class InferredRules(BaseModel):
    ranges: dict[str, tuple[float, float]] = {}
    orders: list[tuple[str, str]] = []
    """Pairs of columns of which the first never exceeds the second."""
    zeros: list[tuple[int, int]] = []
    """Pairs of the layout's levels that nobody holds together, the earlier level first."""
    range_limits: list[RangeLimit] = []

    def forbidden(self, layout: VariableLayout) -> sparse.csr_array:
        """[earlier level, later level]: one where the two never go together."""
        first, second = np.array(self.zeros, int).reshape(-1, 2).T
        return sparse.csr_array((np.ones(len(first), np.float32), (first, second)), (layout.levels, layout.levels))

    def constrained_levels(self) -> set[int]:
        return {level for pair in self.zeros for level in pair} | {limit.level for limit in self.range_limits}

    def score_limits(self, encoder: TableEncoder, widest: float) -> np.ndarray:
        """[lower or upper, score, level]: the range limits in the units of the scores, and ±`widest` elsewhere."""
        limits = np.full((2, len(encoder.numeric), encoder.layout.levels), widest, np.float32)
        limits[0] *= -1
        positions = {name: position for position, name in enumerate(encoder.numeric)}
        for level, name, *ends in self.range_limits:
            for side, end in enumerate(ends):
                if end is not None:
                    share = encoder.numeric[name].marginals[0].share_span(np.array([end]))[side]
                    limits[side, positions[name], level] = np.clip(ndtri(share[0]), -widest, widest)
        return limits

    def kept(self, encoder: TableEncoder, data: Encoded, columns: dict[str, np.ndarray]) -> np.ndarray:
        """For each row, whether it meets every rule."""
        layout = encoder.layout
        held = held_levels(layout, data.codes)
        broken = (held @ self.forbidden(layout)).multiply(held).sum(1) > 0
        for name, (low, high) in self.ranges.items():
            is_code = np.isin(columns[name], encoder.types[name].missing_codes)
            broken |= ((columns[name] < low) | (columns[name] > high)) & ~is_code
        for first, second in self.orders:
            broken |= columns[first] > columns[second]
        for limit in self.range_limits:
            values = columns[limit.column]
            is_spike = np.isin(values, encoder.numeric[limit.column].spikes)
            broken |= limit.excludes(values) & holders(layout, data.codes, limit.level) & ~is_spike
        return ~broken


def held_levels(layout: VariableLayout, codes: np.ndarray) -> sparse.csr_array:
    """[row, level]: one where the row holds the level."""
    known = codes >= 0
    levels = (codes + layout.offsets[:-1].astype(np.int32))[known]
    starts = np.r_[0, np.cumsum(known.sum(1))]
    return sparse.csr_array((np.ones(len(levels), np.float32), levels, starts), (len(codes), layout.levels))


def holders(layout: VariableLayout, codes: np.ndarray, level: int) -> np.ndarray:
    variable = layout.owners[level]
    return codes[:, variable] == level - layout.offsets[variable]
