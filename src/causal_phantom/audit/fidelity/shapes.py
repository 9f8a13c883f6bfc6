"""Correlations and distributions, as the aggregates that the report draws."""

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri

from causal_phantom.audit.fidelity.resemblance import SAMPLE_ROWS, Gap
from causal_phantom.audit.tables import Tables
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.marginal import Marginal
from causal_phantom.stats.features import shared_range

_MOST_DRAWN_FEATURES = 60
_MOST_VIOLINS = 36
_BINS, _MOST_BINS = 24, 96
_QUARTILES = [0.25, 0.5, 0.75]
_EVEN_SCORES = ndtri(np.arange(0.00025, 1, 0.0005))  # the normal scores of 2,000 evenly spaced quantiles


class Correlations(BaseModel):
    gap: Gap
    """The mean absolute difference of rank correlations, over all features."""
    features: list[str]
    real: list[list[float]]
    synthetic: list[list[float]]
    between: list[list[float]]
    """Real row i against synthetic row i, as in the paper."""


class Violin(BaseModel):
    column: str
    centres: list[float]
    real: list[float]
    synthetic: list[float]
    quartiles: tuple[list[float], list[float]]
    ranges: list[tuple[float, float]] = []
    """The real one, up to where fewer than 11 people remain, and the whole synthetic one. Older audits have none."""


def describable(matrix: np.ndarray) -> np.ndarray:
    """Features in which at least 11 people differ from the rest. A rarer one would name a rare category."""
    return (matrix != np.median(matrix, 0)).sum(0) >= MIN_PEOPLE


def standardised(matrix: np.ndarray) -> np.ndarray:
    centred = matrix - matrix.mean(0, dtype=float)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)


def correlations(tables: Tables) -> Correlations:
    """Spearman's, with every table ranked on the training rows' scale. SciPy's spearmanr takes 1.5 times as long,
    and has no value for a feature that a generator made constant."""
    size = min(len(tables.train), len(tables.synthetic), SAMPLE_ROWS)
    # Back in the order in which they came: rows paired by position are what the third map is to reveal.
    ranks = [
        tables.space.ranks(table)
        for table in (
            tables.train[tables.space.columns].sort_index()[:size],
            tables.holdout[:SAMPLE_ROWS],
            tables.synthetic[tables.space.columns].sort_index()[:size],
        )
    ]
    features = np.flatnonzero(describable(ranks[0]))
    if len(features) < 2:
        raise ArithmeticError("under two features vary enough to be correlated")
    train, holdout, synthetic = (standardised(matrix[:, features]) for matrix in ranks)
    pairs = np.triu_indices(len(features), 1)
    real, unseen, made = train.T @ train, holdout.T @ holdout, synthetic.T @ synthetic
    drawn = slice(_MOST_DRAWN_FEATURES)
    return Correlations(
        gap=Gap(synthetic=np.abs(made - unseen)[pairs].mean(), floor=np.abs(real - unseen)[pairs].mean()),
        features=[tables.space.features[feature][1] for feature in features[drawn]],
        real=real[drawn, drawn].round(2).tolist(),
        synthetic=made[drawn, drawn].round(2).tolist(),
        between=(train[:, drawn].T @ synthetic[:, drawn]).round(2).tolist(),
    )


def violins(tables: Tables) -> list[Violin]:
    """From smoothed marginals, which hold no tail or heap of fewer than 11 people."""
    found: list[Violin] = []
    for position, (name, scale) in enumerate(tables.space.scales.items()):
        measured = tables.space.types[name].kind in ("number", "integer") and len(set(scale.quantiles)) > 12
        if measured and len(found) < _MOST_VIOLINS:
            real, synthetic = (matrix[:, position] for matrix in (tables.mixed.train, tables.mixed.synthetic))
            codes = tables.space.types[name].missing_codes
            real, synthetic = (values[~np.isnan(values) & ~np.isin(values, codes)] for values in (real, synthetic))
            if violin := _violin(name, real, synthetic):
                found.append(violin)
    return found


def _violin(name: str, real: np.ndarray, synthetic: np.ndarray) -> Violin | None:
    """None if there are too few values to show, or nearly all are the same."""
    if min(len(real), len(synthetic)) < 4 * MIN_PEOPLE:
        return None
    shared, whole = shared_range(real), (float(synthetic.min()), float(synthetic.max()))
    grid = Grid.of(real[:SAMPLE_ROWS])
    real, synthetic = (Marginal.fit(values[:SAMPLE_ROWS], grid).values(_EVEN_SCORES) for values in (real, synthetic))
    low, high = np.quantile(real, [0.01, 0.99])
    if low >= high:
        return None
    # The bulk of the real values sets the bins' width, unless the tails reach so far that there would be too many.
    first, last = min(real.min(), synthetic.min()), max(real.max(), synthetic.max())
    width = max((high - low) / _BINS, (last - first) / _MOST_BINS)
    if grid.step:  # bins span whole steps of the grid, or they would show stripes
        width = np.ceil(width / grid.step) * grid.step
    edges = np.arange(first - grid.step / 2, last + width, width)

    def shares(values: np.ndarray) -> list[float]:
        return (np.histogram(values, edges)[0] / len(values)).round(3).tolist()

    return Violin(
        column=name,
        centres=((edges[1:] + edges[:-1]) / 2).clip(first, last).tolist(),
        real=shares(real),
        synthetic=shares(synthetic),
        quartiles=(np.quantile(real, _QUARTILES).tolist(), np.quantile(synthetic, _QUARTILES).tolist()),
        ranges=[_rounded_outwards(shared, shared), _rounded_outwards(whole, shared)],
    )


def _rounded_outwards(ends: tuple[float, float], shared: tuple[float, float]) -> tuple[float, float]:
    """An end beyond the `shared` range is rounded more coarsely: it could be a copy of one real person's extreme."""
    low, high = ends
    unit = 10 ** np.floor(np.log10(high - low or abs(high) or 1))
    down, up = (unit / 2 if beyond else unit / 10 for beyond in (low < shared[0], high > shared[1]))
    return float(np.floor(round(low / down, 9)) * down), float(np.ceil(round(high / up, 9)) * up)
