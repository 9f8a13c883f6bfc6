"""What an attacker who knows some facts about a person learns: attribute inference, and the
meaningful identity disclosure of El Emam et al. (2020)."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy import sparse
from scipy.cluster.vq import kmeans2
from scipy.special import entr

from causal_phantom.audit.privacy.matches import count_among, row_keys
from causal_phantom.audit.tables import Tables
from causal_phantom.core.roles import find_column
from causal_phantom.stats.caching import cached_per_tables
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.intervals import TrainVersusHoldout
from causal_phantom.stats.neighbours import nearest
from causal_phantom.stats.points import Points

_DIAGNOSES = 7
_LEARNED_SHARE = 0.05
_CLUSTERS = 4
_MOST_NOMINAL_LEVELS = 10
_INFERENCE_ROWS = 3000
_AGE_BANDS = (lambda age: age, lambda age: age // 10, lambda age: age // 30, lambda age: age >= 60, np.zeros_like)


class Disclosure(BaseModel):
    quasi_identifiers: list[str]
    risk: TrainVersusHoldout
    population_risk: float | None = None


def quasi_identifiers(tables: Tables, named: list[str] | None) -> list[str]:
    columns = tables.space.columns
    if named:
        return [find_column(name, columns) for name in named]
    demographic = [
        name for name in columns if name in tables.plan.meaning("age", "age_band", "sex", "demographic", "zip")
    ]
    # Flags that de-identification made from dates are no diagnoses.
    others = [name for name in columns if name not in demographic and name not in tables.plan.meaning("date_flag")]
    shares = {name: tables.train[name][:20_000].value_counts(normalize=True) for name in others}
    flags = pd.Series({name: share.min() for name, share in shares.items() if len(share) == 2}, dtype=float)
    return [*demographic, *flags.nlargest(_DIAGNOSES).index] or columns[:3]


def _nominal(tables: Tables) -> np.ndarray:
    scales = tables.space.scales
    return np.array(
        [
            name not in scales or len(set(scales[name].quantiles)) <= _MOST_NOMINAL_LEVELS
            for name in tables.space.columns
        ]
    )


class Guesses(NamedTuple):
    """[person, hidden column]."""

    actual: np.ndarray
    guessed: np.ndarray
    right: np.ndarray
    weights: np.ndarray
    """Each column's share of the entropy."""


def attribute_inference(tables: Tables, known: list[str]) -> TrainVersusHoldout:
    """The entropy-weighted share of right guesses."""
    return TrainVersusHoldout.of_means(*(found.right @ found.weights for found in guess_attributes(tables, known)))


def guess_attributes(tables: Tables, known: list[str]) -> Iterator[Guesses]:
    """About the training rows, then the holdout. The attacker knows the quasi-identifiers and every second other
    column, and reads the rest off the nearest synthetic row."""
    columns = tables.space.columns
    hidden = [position for position, name in enumerate(columns) if name not in known][::2]
    if not hidden:
        raise ArithmeticError("every column is a quasi-identifier, so none is left to infer")
    seen = FeatureSpace.fit(
        tables.train[[name for position, name in enumerate(columns) if position not in hidden]], tables.plan
    )
    synthetic, sample = seen.ranks(tables.synthetic), tables.mixed.train[:20_000, hidden]
    # A number counts as right within a tenth of the span from its 1st to its 99th percentile.
    spans = pd.DataFrame(sample).quantile([0.01, 0.99]).diff().iloc[1].fillna(0).to_numpy()
    tolerance = np.where(_nominal(tables)[hidden], 0, 0.1 * spans)
    binned = np.floor(sample / np.where(tolerance > 0, tolerance, 1e-9))
    weights = (
        np.array([entr(np.unique(column, return_counts=True)[1] / len(column)).sum() for column in binned.T]) + 1e-12
    )
    for table, values in ((tables.train, tables.mixed.train), (tables.holdout, tables.mixed.holdout)):
        actual = values[:_INFERENCE_ROWS, hidden]
        guessed = tables.mixed.synthetic[
            np.ix_(nearest(seen.ranks(table[:_INFERENCE_ROWS]), synthetic)[1][:, 0], np.array(hidden))
        ]
        right = (np.abs(guessed - actual) <= tolerance) | (np.isnan(guessed) & np.isnan(actual))
        yield Guesses(actual, guessed, right, weights / weights.sum())


def identity_disclosure(tables: Tables, known: list[str], population: pd.DataFrame | None) -> Disclosure:
    """A person's risk is one over the number who share their quasi-identifiers, if a synthetic row shares
    them too and teaches something new. Verification is taken to succeed always, the cautious choice."""
    size = tables.equal_size
    real_keys, taught, sharing = _match_classes(tables, tuple(known))
    risks = (taught / sharing).max(0)
    result = Disclosure(quasi_identifiers=known, risk=TrainVersusHoldout.of_means(risks[:size], risks[size:]))
    if population is not None:
        everyone = population[[find_column(name, population.columns) for name in known]].set_axis(known, axis=1)
        outside = _class_keys(tables, known, tables.space.mixed(everyone.reindex(columns=tables.space.columns)))
        # A population file that leaves the patients out cannot make their classes smaller than they are.
        classes = np.maximum(
            [count_among(real[:size], among) for real, among in zip(real_keys, outside, strict=True)], sharing[:, :size]
        )
        from_population = risks[:size].mean() * len(tables.train) / max(len(population), len(tables.train))
        result.population_risk = max(from_population, (taught[:, :size] / classes).max(0).mean())
    return result


class _Classes(NamedTuple):
    """[coarseness of age, person], for equally many training and holdout people, in that order."""

    keys: list[np.ndarray]
    taught: np.ndarray
    """Whether a synthetic row of the person's class teaches something new about them."""
    sharing: np.ndarray
    """How many people of the same table are in the person's class."""


@cached_per_tables  # a comparison of generators asks twice: for its metric, and for the gate
def _match_classes(tables: Tables, known: tuple[str, ...]) -> _Classes:
    size, mixed = tables.equal_size, tables.mixed
    people = np.r_[mixed.train[:size], mixed.holdout[:size]]
    real_keys, synthetic_keys = _class_keys(tables, known, people), _class_keys(tables, known, mixed.synthetic)
    others = [position for position, name in enumerate(tables.space.columns) if name not in known]
    flags = sparse.vstack([tables.rare.train[:size], tables.rare.holdout[:size]], format="csr")
    attributes = _Attributes(Points(people[:, others], flags), _nominal(tables)[others])
    synthetic = Points(mixed.synthetic[:, others], tables.rare.synthetic)
    taught = [attributes.taught(real, made, synthetic) for real, made in zip(real_keys, synthetic_keys, strict=True)]
    sharing = [np.concatenate([count_among(half, half) for half in np.split(real, 2)]) for real in real_keys]
    return _Classes(real_keys, np.array(taught), np.array(sharing))


def _class_keys(tables: Tables, known: Sequence[str], rows: np.ndarray) -> list[np.ndarray]:
    """At each coarseness of age, a key that is equal for rows with the same quasi-identifiers."""
    matrix = rows[:, [tables.space.columns.index(name) for name in known]]
    age = next(
        (at for at, name in enumerate(known) if name in tables.plan.meaning("age") and name in tables.space.scales),
        None,
    )
    if age is None:
        return [row_keys(matrix)]
    return [
        row_keys(np.c_[np.delete(matrix, age, 1), band(matrix[:, age] / tables.plan.columns[known[age]].per_year)])
        for band in _AGE_BANDS
    ]


class _Attributes:
    """Real people's other columns, with how near a synthetic value must come to teach each of them."""

    def __init__(self, people: Points, nominal: np.ndarray) -> None:
        values = people.dense
        self._people, self._reach = people, np.full(values.shape, -1.0)
        for position, column in enumerate(values.T):
            known = ~np.isnan(column)
            if not known.any():
                continue
            if nominal[position]:  # what most people have is nothing new
                shares = count_among(column[known], column[known]) / len(column)
                self._reach[known, position] = np.where(shares < 0.5, 0, -1)
            else:
                deviation = np.median(np.abs(column[known] - np.median(column[known])))
                self._reach[known, position] = 1.48 * deviation / _cluster_shares(column[known])

    def taught(self, keys: np.ndarray, synthetic_keys: np.ndarray, synthetic: Points) -> np.ndarray:
        codes = pd.factorize(np.r_[keys, synthetic_keys])[0]
        real, made = codes[: len(keys)], codes[len(keys) :]
        matched, useful = np.isin(real, made), np.isin(made, real)
        learned = _flags_offered(self._people.flags, real, synthetic.flags, made)
        needed = _LEARNED_SHARE * self._people.width
        for values, reach, offered in zip(self._people.dense.T, self._reach.T, synthetic.dense.T, strict=True):
            rows, known = np.flatnonzero(matched & (learned < needed) & (reach >= 0)), useful & ~np.isnan(offered)
            if not len(rows):
                continue
            # Complex numbers sort by class and then by value, so one search finds a value in reach in the class.
            ordered = np.sort(made[known] + 1j * offered[known])
            low, high = (real[rows] + 1j * (values[rows] + sign * reach[rows]) for sign in (-1, 1))
            learned[rows] += ordered.searchsorted(high, "right") > ordered.searchsorted(low, "left")
        return matched & (learned >= needed)


def _flags_offered(
    held: sparse.csr_array, classes: np.ndarray, offered: sparse.csr_array, offering: np.ndarray
) -> np.ndarray:
    """For each person, how many of their rare flags some synthetic row of their class has too."""
    (people, own), (rows, theirs), width = held.nonzero(), offered.nonzero(), held.shape[1]
    found = np.isin(classes[people] * width + own, offering[rows] * width + theirs)
    return np.bincount(people[found], minlength=len(classes))


def _cluster_shares(values: np.ndarray) -> np.ndarray:
    """The share of people in each value's cluster, by one-dimensional k-means."""
    start = np.quantile(values, (np.arange(_CLUSTERS) + 0.5) / _CLUSTERS)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a heap of equal values empties a cluster
        labels = kmeans2(values, start, iter=10, minit="matrix")[1]
    return np.bincount(labels)[labels] / len(values)
