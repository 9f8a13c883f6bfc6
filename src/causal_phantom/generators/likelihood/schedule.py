"""How long, how large and how hard a chain is trained, as a function of the table's size.

The directions have reasons, given below. The numbers were chosen by trial on the benchmark tables.
"""

from typing import NamedTuple

import numpy as np

_UNIT_ROWS = 10_000


class Schedule(NamedTuple):
    steps: int
    batch: int
    hidden: int
    learning_rate: float
    sparsity: float
    decay: float

    @classmethod
    def of(cls, rows: int, sparsity: float) -> Schedule:
        size = rows / _UNIT_ROWS
        return cls(
            # Steps times batch grows more slowly than the table: a large one needs fewer passes.
            steps=int(600 * size**0.25),
            # Adam caps a step at about 1. With much of the table in a batch, no gradient could beat the threshold.
            batch=min(int(np.clip(250 * size**0.5, 64, 1024)), max(rows // 12, 4)),
            hidden=int(np.clip(10 * size, 8, 32)),
            learning_rate=0.01,
            sparsity=sparsity,
            decay=size**-0.5,  # falls as a standard error does
        )
