"""How long, how large and how hard a chain is trained, as a function of the table's size.

The directions have reasons, given below. The numbers were chosen by trial on the benchmark tables.
"""

from typing import NamedTuple

import numpy as np

from causal_phantom.encoding.layout import VariableLayout

_UNIT_ROWS = 10_000


class Schedule(NamedTuple):
    steps: int
    batch: int
    hidden: int
    learning_rate: float
    sparsity: float
    decay: float

    @classmethod
    def of(cls, layout: VariableLayout, rows: int) -> "Schedule":
        size = rows / _UNIT_ROWS
        return cls(
            # Steps times batch grows more slowly than the table: a large one needs fewer passes.
            steps=int(800 * size**0.25),
            batch=int(np.clip(250 * size**0.5, 64, 1024)),
            hidden=int(np.clip(10 * size, 8, 32)),
            learning_rate=0.006,
            sparsity=_sparsity(layout, rows),
            decay=size**-0.5,  # falls as a standard error does
        )


def _sparsity(layout: VariableLayout, rows: int) -> float:
    """Nearly level up to 10,000 rows and falling beyond, where one person moves a weight less."""
    size = rows / _UNIT_ROWS
    # With many possible weights for each person, more of them pass any threshold by chance. Without this factor, tables
    # with three to nine weights a person leak enough to be blocked in over half of the draws.
    weights_per_person = (layout.levels + 2 * layout.numerics) * len(layout.sources) / rows
    wide_table_factor = float(np.clip(weights_per_person ** (1 / 3), 1, 3))
    return 0.95 * size ** (-0.05 if size < 1 else -0.5) * wide_table_factor
