"""Utility as resemblance to the training rows."""

import numpy as np

from causal_phantom.audit.fidelity.resemblance import SAMPLE_ROWS
from causal_phantom.audit.fidelity.shapes import standardised
from causal_phantom.audit.tables import Tables
from causal_phantom.comparison.inputs import ComparisonInputs
from causal_phantom.comparison.metrics.base import BuiltInMetric, NotApplicableError
from causal_phantom.stats.caching import cached_per_tables

_KEPT_VARIANCE, _CLUSTERS, _CLUSTERED_ROWS = 0.8, 3, 5000
_LEAST_DEVIATION = 1e-8
_CODES_EACH, _FEWEST_CARRIERS, _SPECIFIC_SHARE, _CHANCE = 3, 20, 0.99, 1e-5
_FEWEST_CODES, _BINS = 5, 20


@cached_per_tables
def _scaled_pair(tables: Tables) -> tuple[np.ndarray, np.ndarray]:
    """Equally many training and synthetic rows, in the order in which they came."""
    size = min(len(tables.train), len(tables.synthetic), SAMPLE_ROWS)
    real, made = tables.train[:size].sort_index(), tables.synthetic[:size].sort_index()
    return tables.space.trimmed(real), tables.space.trimmed(made)


class DimensionWise(BuiltInMetric):
    title = "Dimension-wise distribution"

    def measure(self, tables: Tables) -> float:
        # The Wasserstein distance of equal samples. For a flag it is the difference in prevalence.
        real, made = (np.sort(matrix, 0) for matrix in _scaled_pair(tables))
        return 1000 * float(np.abs(real - made).mean(dtype=float))


class Correlation(BuiltInMetric):
    title = "Column-wise correlation"

    def measure(self, tables: Tables) -> float:
        real, made = (matrix.T @ matrix for matrix in map(standardised, _scaled_pair(tables)))
        return float(np.abs(real - made).mean())


class LatentClusters(BuiltInMetric):
    title = "Latent clusters"

    def measure(self, tables: Tables) -> float:
        from sklearn.cluster import KMeans
        from sklearn.decomposition import PCA

        real, made = _scaled_pair(tables)
        step = len(real) // _CLUSTERED_ROWS + 1
        points = PCA(_KEPT_VARIANCE, svd_solver="covariance_eigh").fit_transform(np.r_[real[::step], made[::step]])
        clusters = KMeans(_CLUSTERS, n_init=3, random_state=0).fit_predict(points)
        is_real = np.arange(len(points)) < len(points) / 2
        shares = np.array([is_real[clusters == cluster].mean() for cluster in np.unique(clusters)])
        return float(np.log2(max(np.mean((shares - 0.5) ** 2), _LEAST_DEVIATION)))


def _specific_flags(carriers: np.ndarray, of_this_sex: np.ndarray) -> np.ndarray:
    """The commonest columns of `carriers` that, beyond chance, nearly only this sex has."""
    counts = carriers.sum(0)
    nearly_only = carriers[of_this_sex].sum(0) >= _SPECIFIC_SHARE * counts
    beyond_chance = (counts >= _FEWEST_CARRIERS) & (of_this_sex.mean() ** counts < _CHANCE)
    specific = np.flatnonzero(nearly_only & beyond_chance)
    return specific[np.argsort(-counts[specific], kind="stable")[:_CODES_EACH]]


class KnowledgeViolation(BuiltInMetric):
    """The share of a sex-specific code's carriers who have the other sex, for the three commonest codes of each."""

    title = "Knowledge violations"

    def __init__(self, inputs: ComparisonInputs) -> None:
        columns, real = inputs.real.space.columns, inputs.real.mixed.train
        self._sex = next((at for at, name in enumerate(columns) if name in inputs.real.plan.meaning("sex")), -1)
        if self._sex < 0:
            raise NotApplicableError("no column is named sex or gender")
        sexes, self._codes = real[:, self._sex], list[tuple[int, float]]()
        flags = np.array([flag for flag in inputs.flags if flag != self._sex], int)
        carriers = real[:, flags] == 1
        for sex in np.unique(sexes[~np.isnan(sexes)]):
            self._codes += [(flag, sex) for flag in flags[_specific_flags(carriers, sexes == sex)]]
        if not self._codes:
            raise NotApplicableError("no column of 0 and 1 is specific to one sex")
        self.note = f"Sex-specific here: {', '.join(columns[flag] for flag, _ in self._codes)}."

    def measure(self, tables: Tables) -> float:
        made = tables.mixed.synthetic
        wrong = [made[made[:, flag] == 1, self._sex] != sex for flag, sex in self._codes]
        return float(np.mean([carriers.mean() if len(carriers) else 0 for carriers in wrong]))


class ConceptAbundance(BuiltInMetric):
    title = "Concept abundance"

    def __init__(self, inputs: ComparisonInputs) -> None:
        self._flags = inputs.flags
        if len(self._flags) < _FEWEST_CODES:
            raise NotApplicableError(f"under {_FEWEST_CODES} columns hold 0 and 1, so there are no codes to count")

    def measure(self, tables: Tables) -> float:
        real, made = ((matrix[:, self._flags] == 1).sum(1) for matrix in (tables.mixed.train, tables.mixed.synthetic))
        edges = np.linspace(0, real.max(), _BINS + 1)
        shares = [np.histogram(counts.clip(max=real.max()), edges)[0] / len(counts) for counts in (real, made)]
        return float(np.abs(shares[0] - shares[1]).sum() / 2)
