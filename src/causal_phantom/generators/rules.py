"""What holds for every real patient, and so must hold for every synthetic one."""

from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel
from scipy import sparse
from scipy.special import ndtri

from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.layout import SCORE_LIMIT, Encoded, Layout

_SCREENING_ROWS = 20_000


class Cliff(NamedTuple):
    """A range that ends abruptly for the holders of one level, as age does for a question put to adults."""

    level: int
    column: str
    low: float | None
    high: float | None


class InferredRules(BaseModel):
    ranges: dict[str, tuple[float, float]] = {}
    orders: list[tuple[str, str]] = []
    """Pairs of columns of which the first never exceeds the second."""
    zeros: list[tuple[int, int]] = []
    """Pairs of the layout's levels that nobody holds together, the earlier level first."""
    cliffs: list[Cliff] = []

    @classmethod
    def infer(cls, encoder: TableEncoder, columns: dict[str, np.ndarray], data: Encoded, roles: Roles | None) -> Self:
        return cls(
            ranges={name: encoder.numeric[name].bounds for name in encoder.relations},
            orders=_orders(encoder, columns),
            zeros=_structural_zeros(encoder.layout, data.codes, roles),
            cliffs=_cliffs(encoder, columns, data, roles),
        )

    def forbidden(self, layout: Layout) -> sparse.csr_array:
        """[earlier level, later level]: one where the two never go together."""
        first, second = np.array(self.zeros, int).reshape(-1, 2).T
        return sparse.csr_array((np.ones(len(first), np.float32), (first, second)), (layout.levels, layout.levels))

    def constrained_levels(self) -> set[int]:
        return {level for pair in self.zeros for level in pair} | {cliff.level for cliff in self.cliffs}

    def score_limits(self, encoder: TableEncoder) -> np.ndarray:
        """[lower or upper, score, level]: the cliffs in the units of the scores."""
        limits = np.tile(
            np.array([-SCORE_LIMIT, SCORE_LIMIT], np.float32)[:, None, None],
            (len(encoder.numeric), encoder.layout.levels),
        )
        positions = {name: position for position, name in enumerate(encoder.numeric)}
        for level, name, *ends in self.cliffs:
            for side, end in enumerate(ends):
                if end is not None:
                    share = encoder.numeric[name].marginals[0].share_span(np.array([end]))[side]
                    limits[side, positions[name], level] = np.clip(ndtri(share[0]), -SCORE_LIMIT, SCORE_LIMIT)
        return limits

    def kept(self, encoder: TableEncoder, data: Encoded, columns: dict[str, np.ndarray]) -> np.ndarray:
        layout = encoder.layout
        held = _held_levels(layout, data.codes)
        broken = (held @ self.forbidden(layout)).multiply(held).sum(1) > 0
        for name, (low, high) in self.ranges.items():
            broken |= (columns[name] < low) | (columns[name] > high)
        for first, second in self.orders:
            broken |= columns[first] > columns[second]
        for level, name, floor, ceiling in self.cliffs:
            beyond = (columns[name] < (-np.inf if floor is None else floor)) | (
                columns[name] > (np.inf if ceiling is None else ceiling)
            )
            broken |= (
                beyond & _holders(layout, data.codes, level) & ~np.isin(columns[name], encoder.numeric[name].spikes)
            )
        return ~broken


def _held_levels(layout: Layout, codes: np.ndarray) -> sparse.csr_array:
    known = codes >= 0
    levels = (codes + layout.offsets[:-1].astype(np.int32))[known]
    starts = np.r_[0, np.cumsum(known.sum(1))]
    return sparse.csr_array((np.ones(len(levels), np.float32), levels, starts), (len(codes), layout.levels))


def _holders(layout: Layout, codes: np.ndarray, level: int) -> np.ndarray:
    variable = layout.owners[level]
    return codes[:, variable] == level - layout.offsets[variable]


def _protected(layout: Layout, roles: Roles | None) -> np.ndarray:
    """[variable, variable]: the treatment with anything known at time zero. A rule there would end overlap."""
    if roles is None:
        return np.zeros((len(layout.sources),) * 2, bool)
    treatment = np.array([names == [roles.treatment] for names in layout.sources])
    baseline = np.array([not set(names) <= set(roles.post_treatment) for names in layout.sources])
    return np.outer(treatment, baseline) | np.outer(baseline, treatment)


def _cliffs(encoder: TableEncoder, columns: dict[str, np.ndarray], data: Encoded, roles: Roles | None) -> list[Cliff]:
    """Ends that 11 holders of a level sit on exactly, with 11 more expected beyond and none there."""
    layout, protected = encoder.layout, _protected(encoder.layout, roles)
    cliffs = []
    for variable, (name, codec) in enumerate(encoder.numeric.items(), start=layout.categoricals):
        if name in encoder.relations or len(codec.marginals) > 1 or not layout.levels:
            continue
        values = np.where(np.isin(columns[name], codec.spikes), np.nan, columns[name])
        for sign in (-1, 1):
            signed = sign * values
            order = np.argsort(-signed[:_SCREENING_ROWS])[: (~np.isnan(signed[:_SCREENING_ROWS])).sum()]
            ranked = signed[order]
            held = _held_levels(layout, data.codes[order]).tocsc()  # each level's holders, most extreme first
            sizes, starts = np.diff(held.indptr), held.indptr[:-1]
            levels = np.flatnonzero((sizes >= MIN_PEOPLE) & ~protected[variable, layout.owners])
            first, eleventh = held.indices[starts[levels]], held.indices[starts[levels] + MIN_PEOPLE - 1]
            expected = np.searchsorted(-ranked, -ranked[first]) * sizes[levels] / max(len(order), 1)
            abrupt = (ranked[first] == ranked[eleventh]) & (expected >= MIN_PEOPLE)
            for level, end in zip(levels[abrupt].tolist(), ranked[first][abrupt].tolist(), strict=True):
                if not (signed[_holders(layout, data.codes, level)] > end).any():
                    cliffs.append(Cliff(level, name, -end, None) if sign < 0 else Cliff(level, name, None, end))
    return cliffs


def _structural_zeros(layout: Layout, codes: np.ndarray, roles: Roles | None) -> list[tuple[int, int]]:
    together = np.zeros((layout.levels, layout.levels), np.float32)
    for start in range(0, len(codes), 8192):
        held = _held_levels(layout, codes[start : start + 8192]).toarray()
        together += held.T @ held
    # Each level's holders among the people who have any value of the other variable.
    among = np.add.reduceat(together, layout.offsets[:-1], axis=1) if layout.levels else together
    both = np.add.reduceat(among, layout.offsets[:-1], axis=0) if layout.levels else together
    owner = layout.owners
    expected = among[:, owner] * among[:, owner].T / np.maximum(both[np.ix_(owner, owner)], 1)
    zero = (together == 0) & (expected >= MIN_PEOPLE) & (owner[:, None] < owner)
    zero &= ~_protected(layout, roles)[np.ix_(owner, owner)]
    return [(int(first), int(second)) for first, second in np.argwhere(zero)]


def _orders(encoder: TableEncoder, columns: dict[str, np.ndarray]) -> list[tuple[str, str]]:
    """Orders that chance would have broken for at least 11 people, and any order between two dates."""
    dates = {name for name, kind in encoder.types.items() if kind.kind in ("date", "timestamp")}
    names = [name for name in columns if name in encoder.numeric or name in dates]
    if len(names) < 2:
        return []
    head = np.column_stack([columns[name][:256] for name in names])
    orders = []
    for position, first in enumerate(names):
        for other in np.flatnonzero(~(head[:, [position]] > head).any(0)):
            second = names[other]
            if first == second or (columns[first] > columns[second]).any():
                continue
            known = ~np.isnan(columns[first] + columns[second])
            low, high = columns[first][known], columns[second][known]
            if len(low) < MIN_PEOPLE or low.max() <= high.min():
                continue
            by_chance = np.sort(high).searchsorted(np.sort(low)).mean()
            if by_chance >= MIN_PEOPLE or {first, second} <= dates:
                orders.append((first, second))
    return orders
