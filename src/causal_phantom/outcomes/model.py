"""The paper's outcome network, Y = Phi(x) + w.t + e, widened to every family of outcomes.

Phi gives the family's parameters without treatment, and each arm adds its own w to them.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, model_validator
from scipy.special import softmax

from causal_phantom.core.study import Study
from causal_phantom.outcomes.debiasing import debias
from causal_phantom.outcomes.families.base import Likelihood, Observed
from causal_phantom.outcomes.families.choice import settle_family
from causal_phantom.outcomes.families.continuous import Continuous
from causal_phantom.outcomes.families.positive import Positive
from causal_phantom.outcomes.families.registry import FAMILIES, AnyFamily
from causal_phantom.outcomes.folds import CrossFit, Network, NetworkSettings, cross_fit
from causal_phantom.outcomes.inputs import Features, FlagInputs, fit_inputs
from causal_phantom.outcomes.modifiers import ARM_GAIN, by_arm, fit_modifiers
from causal_phantom.outcomes.scale import OutcomeScale, check_baseline
from causal_phantom.outcomes.spread import fit_spread
from causal_phantom.stats.features import FeatureSpace, shared_range
from causal_phantom.stats.flags import flag_matrix
from causal_phantom.stats.follow_up import logrank_scores

if TYPE_CHECKING:
    from torch import Tensor


class Parts(NamedTuple):
    """The model for each patient."""

    untreated: np.ndarray
    """[patient, parameter]."""
    modifiers: np.ndarray
    """[patient, arm]: learned differences in effect, with mean 0 and SD 1 in the training rows."""


class OutcomeModel(BaseModel):
    space: FeatureSpace
    evened: bool = False
    """Which form of the features the networks read. Never change the default: older files rely on it."""
    flags: FlagInputs | None = None
    """For a wide table, where `space` holds only the commonest flags."""
    scale: OutcomeScale
    family: AnyFamily
    baseline: str | None
    """The column that is added to the location."""
    unit: float
    phi: Network
    spread: Network | None = None
    """Gives the second parameter, in families whose spread is learned from the residuals."""
    effects: list[float]
    """On the location, by arm, the control's zero first."""
    standard_errors: list[float]
    shape_effects: list[list[float]]
    """[arm, parameter]: on the parameters after the location."""
    modifiers: Network
    arm_gain: float = 0.5
    """Weighs each arm's own modifier against the common one. Never change the default: older files rely on it."""
    modifier_moments: tuple[list[float], list[float]]
    propensity: Network
    typical: float
    """The default threshold at which a scenario makes the outcome binary."""
    curve: list[float]

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """It has no family: the outcome is binary, or continuous with one spread for all."""
        if "family" in stored:
            return stored
        binary = stored["scale"].get("levels") is not None
        family = {"name": "binary"} if binary else {"name": "continuous", "noise": stored["noise"]}
        return stored | {"family": family, "shape_effects": [[] if binary else [0.0] for _ in stored["effects"]]}

    def features(self, patients: pd.DataFrame) -> Features:
        dense = self.space.evened(patients) if self.evened else self.space.standard(patients)
        return self.flags.beside(dense, flag_matrix(patients, self.flags.names)) if self.flags else dense

    def parts(self, patients: pd.DataFrame) -> Parts:
        features = self.features(patients)
        untreated, outputs = np.zeros((len(patients), 1 + len(self.shape_effects[0]))), self.phi(features)
        untreated[:, : outputs.shape[1]] = outputs
        untreated[:, 0] = (patients[self.baseline].to_numpy(float) if self.baseline else 0) + self.unit * outputs[:, 0]
        if self.spread:
            untreated[:, 1] = self.spread(features)[:, 0]
        centre, size = self.modifier_moments
        modifiers = (by_arm(self.modifiers(features), self.arm_gain) - centre) / size
        return Parts(untreated, np.c_[np.zeros(len(patients)), modifiers])


def fit_propensity(
    features: Features, arms: np.ndarray, settings: NetworkSettings, rng: np.random.Generator
) -> CrossFit:
    """Outputs are the logits of the arms."""
    import torch

    codes = torch.from_numpy(arms)

    def loss(outputs: Tensor, _: Tensor, rows: Tensor) -> Tensor:
        return -outputs.log_softmax(2).gather(2, codes[rows][..., None])

    return cross_fit(features, loss, np.log(np.bincount(arms) / len(arms)), settings, rng)


def fit_outcome_model(
    train: pd.DataFrame, study: Study, settings: NetworkSettings, rng: np.random.Generator
) -> OutcomeModel:
    roles, arms = study.roles, study.arm_codes(train)
    scale = OutcomeScale.fit(train[roles.outcome])
    outcome = scale.numbers(train[roles.outcome])
    name = settle_family(outcome, roles, settings.family)
    linear = name == "continuous"
    baseline = roles.baseline if linear else None
    if baseline:
        check_baseline(train[baseline], study.plan.get(baseline))
    change = outcome - train[baseline].to_numpy(float) if baseline else outcome
    values, unit = _standardised(change) if linear else (outcome, 1.0)
    observed = Observed(values, scale.grid, train[roles.event].to_numpy(int) if roles.event else None, roles.horizon)
    scores = logrank_scores(outcome, train[roles.event].to_numpy(int) == 1) if roles.event else values
    space, flags, features = fit_inputs(train[roles.covariates(train.columns)], study.plan, arms, scores)
    treated = np.eye(len(study.arms))[arms][:, 1:]

    family = FAMILIES[name].of(observed)
    phi, effects, shape = _fit_phi(features, family.likelihood(observed), treated, settings, rng)
    family = family.with_shape(shape)
    propensity = fit_propensity(features, arms, settings, rng)
    treatment_residuals = treated - softmax(propensity.out_of_fold, 1)[:, 1:]
    parameters = phi.out_of_fold + np.c_[np.zeros(len(train)), effects[arms, 1:]]
    debiased = debias(*family.moment(observed), parameters, effects[1:, 0], treated, treatment_residuals, linear)
    phi.network.offset[0] += debiased.intercept_shift

    modifiers = fit_modifiers(features, debiased.residuals, treatment_residuals, settings, rng)
    learned = by_arm(modifiers(features), ARM_GAIN)
    spread, shape_effects = None, effects[:, 1:]
    if isinstance(family, Continuous):
        spread = fit_spread(features, unit * debiased.residuals, treated, settings, rng)
        family.noise, shape_effects = spread.noise, np.r_[0, spread.effects][:, None]
    if isinstance(family, Positive):
        above = outcome > 0
        logs = np.log(outcome[above]) - (parameters[:, 0] + effects[arms, 0])[above]
        spread = fit_spread(features[above], logs - logs.mean(), treated[above], settings, rng)
        family.log_noise, shape_effects[1:, 0] = spread.noise, spread.effects
    return OutcomeModel(
        space=space,
        evened=True,
        flags=flags,
        scale=scale,
        family=family,
        baseline=baseline,
        unit=unit,
        phi=phi.network,
        spread=spread.network if spread else None,
        effects=[0.0, *(unit * debiased.effects)],
        standard_errors=[0.0, *(unit * debiased.standard_errors)],
        shape_effects=shape_effects.tolist(),
        modifiers=modifiers,
        arm_gain=ARM_GAIN,
        modifier_moments=(learned.mean(0).tolist(), np.maximum(learned.std(0), 1e-12).tolist()),
        propensity=propensity.network,
        typical=_typical(outcome, scale),
        curve=phi.curve,
    )


def _standardised(target: np.ndarray) -> tuple[np.ndarray, float]:
    """The target in units of its standard deviation, and that unit."""
    # One mistyped outcome must not set an arm's effect, which would also give that person away.
    low, high = shared_range(target)
    if low < high:
        target = target.clip(low - (high - low) / 2, high + (high - low) / 2)
    unit = float(target.std()) or 1.0
    return target / unit, unit


def _typical(outcome: np.ndarray, scale: OutcomeScale) -> float:
    """The mean of the middle fifth, since the median itself can be one person's value."""
    middle = float(scale.grid.snap(np.quantile(outcome, np.linspace(0.4, 0.6, 21)).mean()))
    # Nobody would be above a heap at the top.
    return middle if middle < shared_range(outcome)[1] else middle - (scale.grid.step or 1e-6)


def _fit_phi(
    features: Features,
    likelihood: Likelihood,
    treated: np.ndarray,
    settings: NetworkSettings,
    rng: np.random.Generator,
) -> tuple[CrossFit, np.ndarray, np.ndarray]:
    """Phi, a first estimate of w as [arm, parameter], and the family's shape weights."""
    import torch

    indicators, layout = torch.tensor(treated).float(), (treated.shape[1], len(likelihood.start))
    count = layout[0] * layout[1]

    def loss(outputs: Tensor, free: Tensor, rows: Tensor) -> Tensor:
        parameters = outputs + indicators[rows] @ free[:, :count].reshape(-1, *layout)
        return likelihood.loss(parameters, free[:, count:], rows)

    phi = cross_fit(features, loss, likelihood.start, settings, rng, free=np.zeros(count + likelihood.shape_weights))
    return phi, np.r_[np.zeros((1, layout[1])), phi.free[:count].reshape(layout)], phi.free[count:]
