"""Empty cells of a contingency table that are each too small to judge, but are too many to be chance.

About as many new people would land in a table's empty cells as it has loners, people alone in their cell (Good and
Turing). Where cells are empty by chance, independence puts about that many there too. Under a rule it puts far more.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.layout import VariableLayout

# Chosen by trial on the benchmark tables.
_LEAST_EXPECTED = (0, 0.5, 1, 2, 4)
_FEWEST_ABSENT = 3 * MIN_PEOPLE
_ABSENT_PER_LONER = 10
_MOST_LONERS = 0.05


class _Table(NamedTuple):
    variables: tuple[int, int]
    least: float
    """The expected count above which its empty cells are ruled out."""
    absent: float
    loners: float


def empty_together(
    layout: VariableLayout, together: np.ndarray, expected: np.ndarray, protected: np.ndarray, people: int
) -> np.ndarray:
    """[earlier level, later level]: the cells to rule out, from the real and the expected counts."""
    found = np.zeros(together.shape, bool)
    # A rule that new people break also tells members from others, so all tables share one allowance.
    allowance = _MOST_LONERS * people
    tables = _tables(layout, together, expected, allowance)
    for table in sorted(tables, key=lambda table: (table.loners + 1) / table.absent):
        if table.loners < allowance and not protected[table.variables]:
            allowance -= table.loners + 1
            cells = tuple(slice(*layout.offsets[variable : variable + 2]) for variable in table.variables)
            found[cells] = (together[cells] == 0) & (expected[cells] > table.least)
    return found


def _tables(layout: VariableLayout, together: np.ndarray, expected: np.ndarray, allowance: float) -> Iterator[_Table]:
    wide = np.array(layout.sizes) > 2
    for variable in np.flatnonzero(wide).tolist():
        levels = slice(*layout.offsets[variable : variable + 2])
        real, chance = together[levels], expected[levels]
        waiting = ~wide | (np.arange(len(wide)) > variable)  # each pair once
        for least in _LEAST_EXPECTED:  # the smallest cells may be chance where the larger ones are not
            small = (chance > least) & (chance < MIN_PEOPLE)
            absent = np.add.reduceat((chance * (small & (real == 0))).sum(0), layout.offsets[:-1])
            loners = np.add.reduceat((small & (real == 1)).sum(0), layout.offsets[:-1])
            ruled = waiting & (absent >= np.maximum(_FEWEST_ABSENT, _ABSENT_PER_LONER * loners)) & (loners < allowance)
            for other in np.flatnonzero(ruled).tolist():
                yield _Table((min(variable, other), max(variable, other)), least, absent[other], loners[other])
            waiting &= ~ruled
