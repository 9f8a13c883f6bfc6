"""Whether the holdout is made of strangers. If it is not, a copy is as close to it as to training, and looks safe."""

import numpy as np
import pandas as pd
from scipy.stats import binom, hypergeom

from causal_phantom.audit.tables import Tables
from causal_phantom.columns.repeats import find_repeated_people
from causal_phantom.core.small_cells import public_count

_SIGNIFICANCE = 0.001


def overlap_finding(tables: Tables) -> str | None:
    if shared := _shared_rows(tables.mixed.train, tables.mixed.holdout):
        return (
            f"The holdout overlaps the training rows: {public_count(shared)} of its rows are also there, "
            "which is more than chance explains."
        )
    real = pd.concat([tables.train, tables.holdout], ignore_index=True)
    if columns := find_repeated_people(real, tables.plan):
        return (
            f"The real rows cluster as repeated people do: {public_count(int(real.duplicated(columns).sum()))} rows "
            f"repeat another in {', '.join(map(repr, columns))}, so the holdout may not be strangers."
        )
    return None


def _shared_rows(train: np.ndarray, holdout: np.ndarray) -> int:
    """How many holdout rows are training rows too, or 0 if a random split would part natural duplicates so."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(np.vstack([train, holdout])), index=False).to_numpy()
    _, group, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    held = np.bincount(group[len(train) :], minlength=len(sizes))
    rows = len(hashes)
    # An overlap shows as too many twins with one on each side, or as too few holdout rows without a twin.
    parted = 2 * len(train) * len(holdout) / (rows * (rows - 1))
    twins = binom.sf((held[sizes == 2] == 1).sum() - 1, (sizes == 2).sum(), parted)
    alone = hypergeom.cdf(held[sizes == 1].sum(), rows, len(holdout), (sizes == 1).sum())
    return int(held[held < sizes].sum()) if min(twins, alone) < _SIGNIFICANCE else 0
