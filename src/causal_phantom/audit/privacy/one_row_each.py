"""Whether the holdout is made of strangers. If it is not, a copy is as close to it as to training, and looks safe."""

import numpy as np
import pandas as pd
from scipy.stats import binom, hypergeom

from causal_phantom.audit.tables import Tables
from causal_phantom.columns.repeats import find_repeated_people
from causal_phantom.core.small_cells import public_count

_SIGNIFICANCE = 0.0005


def overlap_finding(tables: Tables) -> str | None:
    flags = pd.factorize(np.concatenate(tables.rare.keys()[:2]))[0]
    rows = np.c_[np.vstack([tables.mixed.train, tables.mixed.holdout]), flags]
    if shared := _shared_rows(*np.split(rows, [len(tables.train)])):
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
    real = pd.DataFrame(np.vstack([train, holdout]))
    hashes = pd.util.hash_pandas_object(real, index=False).to_numpy()
    _, first, group, sizes = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    held = np.bincount(group[len(train) :], minlength=len(sizes))
    rarity = _rarity(real)[first]
    # An overlap shows as too few holdout rows without a twin, or as too many twins with one on each side.
    chances = [hypergeom.cdf(held[sizes == 1].sum(), len(real), len(holdout), (sizes == 1).sum())]
    parted = 2 * len(train) * len(holdout) / (len(real) * (len(real) - 1))
    # Natural twins are mostly common rows, and would drown a small overlap among the rare ones.
    for twins in (sizes == 2, (sizes == 2) & (rarity >= np.median(rarity))):
        chances.append(binom.sf((held[twins] == 1).sum() - 1, twins.sum(), parted))
    return int(held[held < sizes].sum()) if np.nanmin(chances) < _SIGNIFICANCE else 0


def _rarity(table: pd.DataFrame) -> np.ndarray:
    total = np.zeros(len(table))
    for name in table:
        codes = pd.factorize(table[name], use_na_sentinel=False)[0]
        total -= np.log(np.bincount(codes))[codes]
    return total
