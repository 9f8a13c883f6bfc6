"""Finds the columns that are bands of a number. In the order of that number, their level hardly ever changes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.bands import MOST_BANDS, Band, Steps
from causal_phantom.encoding.categorical import as_level
from causal_phantom.encoding.dependence import descendants, tolerated_mistakes, unusual_people
from causal_phantom.encoding.grid import Grid

# Rules of thumb. They only choose what is tried: a band is taken if it holds row by row.
_SCREENED_CELLS = 200_000_000
_SCREENED_ROWS = (2000, 50_000)
_MOST_CHANGES = 0.7  # of those that chance would give
_MOST_GROUPS = 6
_MOST_TRIED = 4
_FEW_BANDS = 8


class _Levels:
    """A column's levels, commonest first, with its gaps as one of them."""

    def __init__(self, values: np.ndarray) -> None:
        codes, self.distinct = pd.factorize(values, use_na_sentinel=False)
        counts = np.bincount(codes)
        order = np.argsort(-counts, kind="stable")
        self.counts, self.distinct = counts[order], self.distinct[order]
        self.codes = np.argsort(order).astype(np.min_scalar_type(len(order)))[codes]
        self.gaps = pd.isna(values)
        self.common = int((counts >= MIN_PEOPLE).sum())

    @property
    def few(self) -> bool:
        rare = int(self.counts[self.common :].sum())
        return (
            self.common > 1 and len(self.counts) <= MOST_BANDS and rare <= max(2 * MIN_PEOPLE, 0.05 * len(self.codes))
        )


def find_bands(
    columns: dict[str, np.ndarray], types: dict[str, ColumnType], taken: dict[str, list[str]], rng: np.random.Generator
) -> dict[str, Band]:
    """`taken` has the columns that are computed already, with their parents."""
    levels = {name: _Levels(values) for name, values in columns.items()}
    numbers = [
        name
        for name, values in columns.items()
        if values.dtype != object and not types[name].nominal and len(levels[name].counts) - levels[name].gaps.any() > 2
    ]
    found: dict[str, Band] = {}
    parents = dict(taken)
    for name, candidates in _screen(columns, levels, numbers, rng).items():
        barred = descendants(name, parents)
        free = [(number, by) for number, by in candidates if name not in taken and barred.isdisjoint([number, by])]
        for grouped in (False, True):
            tried = [(number, by) for number, by in free if (by is not None) == grouped][:_MOST_TRIED]
            if fits := [fit for number, by in tried for fit in _fits(columns, levels, name, number, by)]:
                found[name] = min(fits, key=lambda fit: fit[0])[1]
                parents[name] = found[name].parents
                break
    return found


def _screen(
    columns: dict[str, np.ndarray], levels: dict[str, _Levels], numbers: list[str], rng: np.random.Generator
) -> dict[str, list[tuple[str, str | None]]]:
    """For each column, the numbers that it may be a band of, with any grouping column; the likeliest first."""
    names = [name for name, column in levels.items() if column.few]
    if not names or not numbers:
        return {}
    count = int(np.clip(_SCREENED_CELLS / (len(names) * len(numbers)), *_SCREENED_ROWS))
    rows = rng.permutation(len(columns[names[0]]))[:count]
    table = np.column_stack(
        [np.where(levels[name].gaps[rows], -1, levels[name].codes[rows].astype(np.int8)) for name in names]
    )
    sizes = np.array([len(levels[name].counts) for name in names])
    shares = [np.bincount(column[column >= 0]) / max((column >= 0).sum(), 1) for column in table.T]
    chance = np.array([1 - share @ share for share in shares])
    found: dict[str, list[tuple[int, str, str | None]]] = {}
    for number in numbers:
        ranked = table[np.argsort(columns[number][rows], kind="stable")[: (~levels[number].gaps[rows]).sum()]]
        differs, known = ranked[1:] != ranked[:-1], (ranked[1:] >= 0) & (ranked[:-1] >= 0)
        changes, expected = (differs & known).sum(0, np.int32), chance * known.sum(0, np.int32)
        # Each true cut changes the level once, and each mistyped row twice.
        allowed = 2 * sizes + 2 * np.minimum(max(5, 0.015 * len(ranked)), 0.2 * expected)
        # A gap may be the only other level, and then no change is counted.
        likely = (changes < _MOST_CHANGES * expected) | ((chance == 0) & (differs.sum(0, np.int32) <= 2 * sizes))
        # Many levels with a value or two in each are facts about a code, such as an area. Lookups are for those.
        distinct = len(levels[number].counts)
        for column in np.flatnonzero(likely & (sizes < distinct) & (sizes <= max(_FEW_BANDS, distinct / 2))):
            options = found.setdefault(names[column], [])
            if changes[column] <= allowed[column]:
                options.append((changes[column], number, None))
            # Where groups have their own cuts, two neighbours differ in level only if they differ in group.
            unexplained = (~differs[differs[:, column] & known[:, column]]).sum(0)
            most = min(allowed[column] + 2 * sizes[column], changes[column] / 2)
            groupings = np.flatnonzero((unexplained <= most) & (sizes <= _MOST_GROUPS))
            options += [(unexplained[by], number, names[by]) for by in groupings if by != column]
    return {name: [option[1:] for option in sorted(some, key=lambda option: option[0])] for name, some in found.items()}


def _fits(
    columns: dict[str, np.ndarray], levels: dict[str, _Levels], name: str, number: str, by: str | None
) -> Iterator[tuple[int, Band]]:
    """The band with its mistakes, if it holds. A gap is first tried as a band of its own, and then left out."""
    target, values = levels[name], columns[number]
    step = Grid.of(values[~levels[number].gaps]).step
    groups = [levels[by].codes == code for code in range(levels[by].common)] if by else [np.ones(len(values), bool)]
    named = [as_level(level) for level in target.distinct]
    usable = ~levels[number].gaps & (target.codes < target.common)
    for rows in (usable, usable & ~target.gaps):
        steps = [Steps.fit(values[rows & group], target.codes[rows & group], named, step) for group in groups]
        if not all(steps) or not any(some and some.cuts for some in steps):
            continue
        band = Band(
            number=number,
            text=columns[name].dtype == object,
            steps=[some for some in steps if some],
            by=by,
            groups=[as_level(level) for level in levels[by].distinct[: len(groups)]] if by else [],
        )
        made, real = band.compute(columns)[0][rows], columns[name][rows]
        wrong = (made != real) & ~(pd.isna(made) & pd.isna(real))
        mistakes = int(wrong.sum())
        # People who crowd on one value are no typing errors: some die on the last day of follow-up.
        crowd = np.unique(values[rows][wrong], return_counts=True)[1].max(initial=0)
        if crowd >= max(MIN_PEOPLE, 0.75 * mistakes):
            continue
        # The number must explain what the groups alone do not.
        if mistakes <= tolerated_mistakes(len(real), sum(unusual_people(target.codes[rows & some]) for some in groups)):
            yield mistakes, band
            return
