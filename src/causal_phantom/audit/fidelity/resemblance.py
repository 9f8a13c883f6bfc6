"""Whole-table measures. Each compares the synthetic table with the holdout, beside the training rows'
own distance from the holdout, which is the best that any honest sample can do."""

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.audit.privacy.matches import row_keys
from causal_phantom.audit.tables import Tables
from causal_phantom.stats.boosting import telling_apart
from causal_phantom.stats.intervals import Estimate
from causal_phantom.stats.neighbours import wasserstein

_TRANSPORT_ROWS = 2000
_DETECTION_ROWS = 10_000
SAMPLE_ROWS = 20_000


class Gap(BaseModel):
    synthetic: float
    floor: float
    ceiling: float | None = None


def transport(tables: Tables, rng: np.random.Generator) -> Gap:
    size = min(tables.equal_size, len(tables.synthetic), _TRANSPORT_ROWS)
    train, holdout, synthetic = (
        tables.space.unit(table[:size]) for table in (tables.train, tables.holdout, tables.synthetic)
    )
    random = rng.random(holdout.shape)
    return Gap(
        synthetic=wasserstein(synthetic, holdout),
        floor=wasserstein(train, holdout),
        ceiling=wasserstein(random, holdout),
    )


def detection(tables: Tables) -> Estimate:
    """The AUC of a classifier that tells synthetic rows from the holdout's, each half scored by the other."""
    size = min(len(tables.holdout), len(tables.synthetic), _DETECTION_ROWS)
    real, synthetic = (points[:size] for points in tables.mixed_points[1:])
    made, genuine = [], []
    for half in (0, 1):
        classify = telling_apart(synthetic[1 - half :: 2], real[1 - half :: 2], tables.text_positions)
        made.append(classify(synthetic[half::2]))
        genuine.append(classify(real[half::2]))
    return Estimate.of_auc(np.concatenate(made), np.concatenate(genuine))


def total_variation(first: np.ndarray, second: np.ndarray) -> float:
    shares = [pd.Series(values).value_counts(normalize=True, dropna=False) for values in (first, second)]
    return float(shares[0].sub(shares[1], fill_value=0).abs().sum() / 2)


def kolmogorov_smirnov(first: np.ndarray, second: np.ndarray) -> float:
    """A gap counts as the highest value. SciPy's ks_2samp, which also finds a p-value, takes 6 to 14 times as long."""
    first, second = np.sort(first), np.sort(second)
    points = np.r_[first, second]
    first_cdf = first.searchsorted(points, "right") / len(first)
    second_cdf = second.searchsorted(points, "right") / len(second)
    return float(np.abs(first_cdf - second_cdf).max())


def _samples(tables: Tables) -> tuple[np.ndarray, ...]:
    size = min(len(tables.train), len(tables.synthetic), SAMPLE_ROWS)
    return tables.mixed.train[:size], tables.mixed.holdout[:SAMPLE_ROWS], tables.mixed.synthetic[:size]


def marginals(tables: Tables) -> dict[str, Gap]:
    gaps = {}
    for name, train, holdout, synthetic in zip(
        tables.space.columns, *(matrix.T for matrix in _samples(tables)), strict=True
    ):
        distance = kolmogorov_smirnov if name in tables.space.scales else total_variation
        gaps[name] = Gap(synthetic=distance(synthetic, holdout), floor=distance(train, holdout))
    return gaps


def missingness(tables: Tables) -> Gap:
    """Total variation between the shares of whole patterns of gaps."""
    train, holdout, synthetic = (
        row_keys(table[:SAMPLE_ROWS][tables.space.columns].isna().to_numpy(float))
        for table in (tables.train, tables.holdout, tables.synthetic)
    )
    return Gap(synthetic=total_variation(synthetic, holdout), floor=total_variation(train, holdout))
