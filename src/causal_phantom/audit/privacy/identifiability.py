"""Epsilon-identifiability (Yoon et al. 2020) and nearest-neighbour adversarial accuracy (NNAA)."""

import numpy as np
from pydantic import BaseModel
from scipy.special import entr

from causal_phantom.audit.tables import Tables
from causal_phantom.generators.baselines.smote import Smote
from causal_phantom.stats.features import entropy_weights, inverse_entropy
from causal_phantom.stats.intervals import Estimate, TrainVersusHoldout
from causal_phantom.stats.neighbours import nearest
from causal_phantom.stats.points import Points

_WEIGHT_ROWS = 20_000
_YARDSTICK_ROWS = 3000
_SECOND_LOOK = 4


class Identifiability(BaseModel):
    pooled: TrainVersusHoldout
    """Each person's nearest real neighbour is sought in both sets, so that their sizes do not matter."""
    paper: TrainVersusHoldout
    """The nearest real neighbour is sought in the training rows, for the holdout too."""


def _gap(rows: Points | np.ndarray, among: Points | np.ndarray, within: bool = False) -> np.ndarray:
    return nearest(rows, among, skip=np.arange(len(rows)) if within else None)[0][:, 0]


def _weights(tables: Tables) -> np.ndarray:
    # From both sets: a feature's weight must not depend on which of them its holders are in.
    size = min(tables.equal_size, _WEIGHT_ROWS // 2)
    real = Points.stacked(tables.points(tables.space.unit, size)[:2])
    shares = real.flags.sum(axis=0, dtype=float) / len(real)
    return np.r_[entropy_weights(real.dense), inverse_entropy(entr(shares) + entr(1 - shares))]


def identifiability(tables: Tables) -> Identifiability:
    weights = _weights(tables)
    train, holdout, synthetic = (points.weighted(weights) for points in tables.points(tables.space.unit))

    def among(queries: int) -> Identifiability:
        paper, pooled = [], []
        for real in (train, holdout):
            people = real[:queries]
            to_synthetic, to_train = _gap(people, synthetic), _gap(people, train, real is train)
            paper.append(to_synthetic < to_train)
            pooled.append(to_synthetic < np.minimum(to_train, _gap(people, holdout, real is holdout)))
        return Identifiability(pooled=TrainVersusHoldout.of_shares(*pooled), paper=TrainVersusHoldout.of_shares(*paper))

    first = among(tables.queries)
    # The limit is only a few standard errors of the sample, so any sign of an excess is measured again on more people.
    is_open = first.pooled.p_value < 0.05 and max(len(train), len(holdout)) > tables.queries
    return among(_SECOND_LOOK * tables.queries) if is_open else first


def yardsticks(tables: Tables, rng: np.random.Generator) -> dict[str, Estimate]:
    """The paper's epsilon for uniform random rows and for SMOTE, each as many as the real rows used.

    The rare flags of a wide table are left out.
    """
    real = tables.train[:_YARDSTICK_ROWS].drop(columns=tables.rare.names)
    weights = _weights(tables)[: len(tables.space.features)]
    points = tables.space.unit(real) * weights
    smote = Smote(int(rng.integers(2**63))).fit(real, plan=tables.plan).sample(len(real))
    made = {"random": rng.random(points.shape, np.float32), "smote": tables.space.unit(smote)}
    radii = _gap(points, points, within=True)
    return {name: Estimate.of_share(_gap(points, rows * weights) < radii) for name, rows in made.items()}


def adversarial_accuracy(tables: Tables) -> TrainVersusHoldout:
    """The share of rows, real and synthetic, that lie at least as near the other set as their own.
    It is one minus NNAA's accuracy, so the excess over the holdout is the NNAA risk."""
    size = min(tables.equal_size, len(tables.synthetic), _YARDSTICK_ROWS)
    train, holdout, synthetic = tables.points(tables.space.unit, size)
    own = _gap(synthetic, synthetic, within=True)
    return TrainVersusHoldout.of_shares(
        *(
            np.r_[_gap(real, synthetic) <= _gap(real, real, within=True), _gap(synthetic, real) <= own]
            for real in (train, holdout)
        )
    )
