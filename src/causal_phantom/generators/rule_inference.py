"""Finds the rules that every real patient meets, where chance would have made at least 11 people break them."""

from collections.abc import Iterator

import numpy as np

from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.layout import Encoded, VariableLayout
from causal_phantom.encoding.losses import lacking
from causal_phantom.generators.empty_cells import empty_together
from causal_phantom.generators.rules import InferredRules, RangeLimit, held_levels, holders

_SCREENING_ROWS = 20_000
_BLOCK_ROWS = 8192


def infer_rules(
    encoder: TableEncoder, columns: dict[str, np.ndarray], data: Encoded, roles: Roles | None
) -> InferredRules:
    protected = _protected(encoder.layout, roles)
    return InferredRules(
        ranges=encoder.derived_ranges,
        orders=_orders(encoder, columns),
        zeros=_structural_zeros(encoder.layout, _own_codes(encoder, columns, data.codes), protected),
        range_limits=_range_limits(encoder, columns, data.codes, protected),
    )


def _own_codes(encoder: TableEncoder, columns: dict[str, np.ndarray], codes: np.ndarray) -> np.ndarray:
    """Blank where a rare level's holder was dealt a common one at random, which would fill cells that are empty."""
    codes = codes.copy()
    for variable, name in enumerate(encoder.variable_order, start=len(encoder.gaps)):
        if (codec := encoder.categorical.get(name)) and codec.pool is None:
            codes[lacking(columns[name], codec.levels), variable] = -1
    return codes


def _protected(layout: VariableLayout, roles: Roles | None) -> np.ndarray:
    """[variable, variable]: the treatment with anything known at time zero. A rule there would end overlap."""
    if roles is None:
        return np.zeros((len(layout.sources),) * 2, bool)
    treatment = np.array([names == [roles.treatment] for names in layout.sources])
    baseline = np.array([not set(names) <= set(roles.post_treatment) for names in layout.sources])
    return np.outer(treatment, baseline) | np.outer(baseline, treatment)


def _range_limits(
    encoder: TableEncoder, columns: dict[str, np.ndarray], codes: np.ndarray, protected: np.ndarray
) -> list[RangeLimit]:
    layout, limits = encoder.layout, []
    # A computed column's variable is overruled, so a limit on it would turn rows away for nothing.
    overruled = np.array([set(names) <= encoder.computed.keys() for names in layout.sources], bool)
    overruled[: len(encoder.gaps)] = False
    for variable, (name, codec) in enumerate(encoder.numeric.items(), start=layout.categoricals):
        if name in encoder.relations or overruled[variable] or len(codec.marginals) > 1 or not layout.levels:
            continue
        values = np.where(np.isin(columns[name], codec.spikes), np.nan, columns[name])
        allowed = ~(protected[variable] | overruled)[layout.owners]
        # A lower limit is an upper limit of the negated values.
        limits += [RangeLimit(level, name, -end, None) for level, end in _upper_limits(layout, codes, -values, allowed)]
        limits += [RangeLimit(level, name, None, end) for level, end in _upper_limits(layout, codes, values, allowed)]
    return limits


def _upper_limits(
    layout: VariableLayout, codes: np.ndarray, values: np.ndarray, allowed: np.ndarray
) -> Iterator[tuple[int, float]]:
    """Levels with their largest value, found among the first rows and then confirmed on all."""
    for level, end in _abrupt_ends(layout, codes[:_SCREENING_ROWS], values[:_SCREENING_ROWS], allowed):
        if not (values[holders(layout, codes, level)] > end).any():
            yield level, end


def _abrupt_ends(
    layout: VariableLayout, codes: np.ndarray, values: np.ndarray, allowed: np.ndarray
) -> Iterator[tuple[int, float]]:
    """Largest values that 11 holders of a level sit on exactly, with 11 more expected beyond and none there."""
    largest_first = np.argsort(-values)[: (~np.isnan(values)).sum()]
    ranked = values[largest_first]
    held = held_levels(layout, codes[largest_first]).tocsc()  # lists each level's holders by rank
    sizes, starts = np.diff(held.indptr), held.indptr[:-1]
    levels = np.flatnonzero((sizes >= MIN_PEOPLE) & allowed)
    largest = ranked[held.indices[starts[levels]]]
    eleventh = ranked[held.indices[starts[levels] + MIN_PEOPLE - 1]]
    expected_beyond = np.searchsorted(-ranked, -largest) * sizes[levels] / max(len(ranked), 1)
    abrupt = (largest == eleventh) & (expected_beyond >= MIN_PEOPLE)
    return zip(levels[abrupt].tolist(), largest[abrupt].tolist(), strict=True)


def _structural_zeros(layout: VariableLayout, codes: np.ndarray, protected: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of levels that nobody holds together, though at least 11 people would if they were independent."""
    if not layout.levels:
        return []
    together, owners = _joint_counts(layout, codes), layout.owners
    expected = _expected_counts(layout, together)
    zero = (together == 0) & (expected >= MIN_PEOPLE)
    zero |= empty_together(layout, together, expected, protected, len(codes))
    zero &= (owners[:, None] < owners) & ~protected[np.ix_(owners, owners)]
    return [(int(first), int(second)) for first, second in np.argwhere(zero)]


def _joint_counts(layout: VariableLayout, codes: np.ndarray) -> np.ndarray:
    """[level, level]: the people who hold both."""
    together = np.zeros((layout.levels, layout.levels), np.float32)
    for start in range(0, len(codes), _BLOCK_ROWS):
        held = held_levels(layout, codes[start : start + _BLOCK_ROWS]).toarray()
        together += held.T @ held
    return together


def _expected_counts(layout: VariableLayout, together: np.ndarray) -> np.ndarray:
    """Row total times column total over the grand total, in the contingency table of each pair of variables."""
    starts, owners = layout.offsets[:-1], layout.owners
    margins = np.add.reduceat(together, starts, axis=1)  # [level, variable]
    totals = np.add.reduceat(margins, starts, axis=0)  # [variable, variable]
    return margins[:, owners] * margins[:, owners].T / np.maximum(totals[np.ix_(owners, owners)], 1)


def _orders(encoder: TableEncoder, columns: dict[str, np.ndarray]) -> list[tuple[str, str]]:
    """Orders that chance would have broken for at least 11 people, and any order between two dates."""
    dates = {name for name, kind in encoder.types.items() if kind.kind in ("date", "timestamp")}
    ordered = {*encoder.numeric, *encoder.derived_ranges, *dates}
    names = [name for name in columns if name in ordered]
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
