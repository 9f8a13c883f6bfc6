"""An attack on the truth file. Its mu is the noise-free output of a model fitted on real people, so an
attacker can rebuild that model, and members' real outcomes may lie suspiciously close to it."""

import numpy as np
import pandas as pd

from causal_phantom.audit.privacy.membership import Attack, judge_attack
from causal_phantom.audit.tables import Tables
from causal_phantom.core.study import Study
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.stats.boosting import boosted
from causal_phantom.stats.features import FeatureSpace

_MOST_ROWS = 50_000


def residual_attack(name: str, tables: Tables, study: Study, truth: pd.DataFrame, rng: np.random.Generator) -> Attack:
    """`truth` has the synthetic table's index."""
    synthetic, roles = tables.synthetic[:_MOST_ROWS], study.roles
    space = FeatureSpace.fit(synthetic[roles.covariates(synthetic.columns)])

    def inputs(people: pd.DataFrame, arms: np.ndarray) -> np.ndarray:
        # The baseline enters mu unclipped.
        raw = people[[roles.baseline] if roles.baseline in space.scales else []].to_numpy(float)
        return np.c_[space.standard(people), raw, np.eye(len(study.arms))[arms]]

    arms = rng.integers(len(study.arms), size=len(synthetic))  # the file gives every arm for everyone
    known = inputs(synthetic, arms)
    expected = truth.loc[synthetic.index, [f"mu_{arm}" for arm in study.arms]].to_numpy()[np.arange(len(arms)), arms]
    slopes = np.linalg.solve(known.T @ known + 1e-3 * np.eye(known.shape[1]), known.T @ expected)
    curved = boosted(known, expected - known @ slopes, "regression").predict

    members = tables.train[: tables.queries]
    targets = pd.concat([members, tables.holdout[: tables.queries]])
    asked = inputs(targets, study.arm_codes(targets))
    outcomes = OutcomeScale.fit(tables.train[roles.outcome]).numbers(targets[roles.outcome])
    return judge_attack(
        name, -np.abs(outcomes - asked @ slopes - curved(asked)), np.arange(len(targets)) < len(members)
    )
