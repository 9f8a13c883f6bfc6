"""The informed attacker, who has the release and knows both the population and the method."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from causal_phantom.audit.privacy.membership import Attack, judge_attack, membership_scores
from causal_phantom.audit.tables import Tables
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.generators.shadows import Release, Shadow, informed_leak, size_correction, train_shadows
from causal_phantom.stats.intervals import Estimate
from causal_phantom.stats.tracing import Tracer, clue_weights

SMALLEST_COHORT = 300
_SMALL_HOLDOUT = 2000  # with fewer, an AUC's interval is wider than 1.5 points on each side
_PEOPLE_ATTACKED = 2500
_MOST_SPLITS = 6
_MOST_REFERENCE_ROWS = 10_000
_MOST_SYNTHETIC_ROWS = 100_000
_EXPOSED_SHARE = 0.05


class Informed(BaseModel):
    auc: Estimate
    found: float
    """The share of members named at 1% false positives."""
    exposed_auc: float | None
    """Among the 5% of people furthest from the population's centre."""
    exposed_found: float | None
    shadow_models: int
    """With none, the attacker knew the population only from the holdout, and a real one could do better."""


class ShadowEvidence(NamedTuple):
    informed: Informed
    membership: Estimate | None
    """For a small cohort: the best AUC of the ordinary membership attacks."""


def shadow_evidence(
    release: Release,
    train: pd.DataFrame,
    holdout_size: int,
    released_rows: int,
    treatment: str | None,
    plan: ColumnPlan,
    rng: np.random.Generator,
) -> ShadowEvidence | None:
    if len(train) + holdout_size < SMALLEST_COHORT:
        return None
    pairs = train_shadows(
        release, train, released_rows, min(math.ceil(_PEOPLE_ATTACKED / len(train)), _MOST_SPLITS), rng
    )
    leak = informed_leak(pairs, len(train), treatment, plan)
    informed = Informed(
        auc=Estimate.of_error(leak.auc, leak.error),
        found=leak.found,
        exposed_auc=leak.exposed_auc,
        exposed_found=leak.exposed_found,
        shadow_models=2 * len(pairs),
    )
    is_small = holdout_size < _SMALL_HOLDOUT
    return ShadowEvidence(informed, _pooled_membership(pairs, len(train), plan, rng) if is_small else None)


def _pooled_membership(
    pairs: list[tuple[Shadow, Shadow]], cohort_size: int, plan: ColumnPlan, rng: np.random.Generator
) -> Estimate:
    """Each shadow is attacked as the release is, with the other half as its holdout."""
    ranks, members = [], []
    for first, second in pairs:
        for own, other in ((first, second), (second, first)):
            tables = Tables.prepare(own.members, other.members, own.release, _PEOPLE_ATTACKED, rng, plan)
            scores, member, _ = membership_scores(tables)
            ranks.append(rankdata(np.array(list(scores.values())), axis=1))
            members.append(member)
    member = np.concatenate(members)
    best = max((Estimate.of_auc(row[member], row[~member]) for row in np.hstack(ranks)), key=lambda auc: auc.value)
    correction = size_correction(len(pairs[0][0].members), cohort_size)
    return Estimate.of_error(ndtr(correction * ndtri(best.value)), correction * best.error)


def tracing_attack(tables: Tables, treatment: str | None) -> tuple[Attack, Informed]:
    """On the release itself. Each half of the holdout is the population for attacking the other."""
    clues, members, exposures = [], [], []
    for half in (0, 1):
        known = tables.holdout[1 - half : 2 * _MOST_REFERENCE_ROWS : 2]
        patients, strangers = (table[half : tables.queries : 2] for table in (tables.train, tables.holdout))
        tracer, people = Tracer(known, len(tables.train), treatment, tables.plan), pd.concat([patients, strangers])
        gap = tracer.moments(tables.synthetic[:_MOST_SYNTHETIC_ROWS]).minus(tracer.moments(known))
        found = tracer.clues(people, gap)
        clues.append(found - found.mean(0))
        members.append(np.arange(len(people)) < len(patients))
        exposures.append(tracer.exposure(people))
    # Weights that were learned on the people whom they score would find a leak in noise.
    parts = [clues[half] @ clue_weights(clues[1 - half], members[1 - half]) for half in (0, 1)]
    scores = np.concatenate([part / (part.std() or 1) for part in parts])
    member, exposure = np.concatenate(members), np.concatenate(exposures)
    exposed = exposure > np.quantile(exposure, 1 - _EXPOSED_SHARE)
    attack = judge_attack("tracing", scores, member, exposed)
    named = scores > np.quantile(scores[~member], 0.99)
    return attack, Informed(
        auc=attack.auc,
        found=attack.found.train.value,
        exposed_auc=attack.unusual_auc.value if attack.unusual_auc else None,
        exposed_found=named[exposed & member].mean() if attack.unusual_auc else None,
        shadow_models=0,
    )
