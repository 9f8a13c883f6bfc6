"""Membership attacks: can someone with the synthetic table tell who was in the training rows?"""

import numpy as np
from pydantic import BaseModel
from scipy.special import logsumexp

from causal_phantom.audit.tables import Tables
from causal_phantom.stats.boosting import telling_apart
from causal_phantom.stats.intervals import Estimate, TrainVersusHoldout
from causal_phantom.stats.neighbours import nearest
from causal_phantom.stats.points import Points

_KERNEL_NEIGHBOURS = 200
_MOST_REFERENCE_ROWS = 5000
_MOST_CLASSIFIER_ROWS = 50_000
_UNUSUAL_SHARE = 0.05
_TINY = 1e-6


class Attack(BaseModel):
    name: str
    auc: Estimate
    found: TrainVersusHoldout
    """The share of members, and of the holdout, above the threshold for 1% false positives."""
    unusual_auc: Estimate | None = None
    """Among the 5% of people furthest from anyone else. Reported, not gated."""


def judge_attack(name: str, scores: np.ndarray, member: np.ndarray, unusual: np.ndarray | None = None) -> Attack:
    if not np.isfinite(scores).all():
        raise ArithmeticError(f"the {name} attack gave scores that are not finite")
    either_way = []
    for signed in (scores, -scores):
        above = signed > np.quantile(signed[~member], 0.99, method="higher")
        either_way.append(TrainVersusHoldout.of_shares(above[member], above[~member]))
    attack = Attack(
        name=name,
        auc=Estimate.of_auc(scores[member], scores[~member]),
        found=max(either_way, key=lambda found: found.train.value),
    )
    if unusual is not None and min((unusual & member).sum(), (unusual & ~member).sum()) >= 5:
        attack.unusual_auc = Estimate.of_auc(scores[unusual & member], scores[unusual & ~member])
    return attack


def membership_attacks(tables: Tables) -> list[Attack]:
    scores, member, unusual = membership_scores(tables)
    return [judge_attack(name, values, member, unusual) for name, values in scores.items()]


def membership_scores(tables: Tables) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """Each attack's scores, who is a member, and who is unusual.

    The attacker has real reference people. Each half of the holdout is the reference for attacking the other half, so
    that all of it counts towards the result.
    """
    members, outsiders, synthetic = tables.points(tables.space.ranks)
    train, holdout, made = tables.mixed_points
    parts, member, oddness = [], [], []
    for half in (0, 1):
        attacked, known = slice(half, tables.queries, 2), slice(1 - half, 2 * _MOST_REFERENCE_ROWS, 2)
        targets = Points.stacked([members[attacked], outsiders[attacked]])
        scores, odd = neighbour_scores(targets, synthetic, outsiders[known])
        classify = telling_apart(made[:_MOST_CLASSIFIER_ROWS], holdout[known], tables.text_positions)
        parts.append(scores | {"classifier": classify(Points.stacked([train[attacked], holdout[attacked]]))})
        member.append(np.arange(len(odd)) < len(members[attacked]))
        oddness.append(odd)
    odd = np.concatenate(oddness)
    unusual = odd > np.quantile(odd, 1 - _UNUSUAL_SHARE)
    return {name: np.r_[parts[0][name], parts[1][name]] for name in parts[0]}, np.concatenate(member), unusual


def neighbour_scores(
    targets: Points | np.ndarray, synthetic: Points | np.ndarray, reference: Points | np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each attack's score for each target, and how far each target lies from the reference people."""
    to_synthetic, which = nearest(targets, synthetic, _KERNEL_NEIGHBOURS)
    to_reference = nearest(targets, reference, _KERNEL_NEIGHBOURS)[0]
    # Silverman's bandwidth, for one round Gaussian kernel. Rows beyond the nearest 200 are left out of the sums.
    count, variances = len(reference), Points.of(reference).variances()
    width = len(variances)
    bandwidth = max(np.sqrt(variances.mean()), _TINY) * (count * (width + 2) / 4) ** (-1 / (width + 4))

    def log_kernel(distances: np.ndarray) -> np.ndarray:
        return -0.5 * (distances / bandwidth) ** 2

    used, inverse = np.unique(which, return_inverse=True)
    background = logsumexp(log_kernel(nearest(synthetic[used], reference, 16)[0]), 1)[inverse.reshape(which.shape)]
    closest, oddness = to_synthetic[:, 0] + _TINY, to_reference[:, :5].mean(1)
    scores = {
        "distance": -closest,
        "calibrated distance": (oddness + _TINY) / closest,
        "isolated match": (to_synthetic[:, 1:5].mean(1) + _TINY) / closest,
        "density ratio": logsumexp(log_kernel(to_synthetic), 1) - logsumexp(log_kernel(to_reference), 1),
        # How much likelier the nearby synthetic rows become when the target joins the reference.
        "Gen-LRA": np.logaddexp(0, log_kernel(to_synthetic) - background).sum(1),
    }
    return scores, oddness
