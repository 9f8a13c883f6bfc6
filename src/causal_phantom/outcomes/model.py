"""The paper's outcome network, Y = Phi(x) + w.t + e, with w freed of the bias that regularising Phi leaves."""

from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import logit, softmax

from causal_phantom.core.study import Study
from causal_phantom.outcomes.debiasing import debias
from causal_phantom.outcomes.folds import CrossFit, Network, NetworkSettings, cross_fit
from causal_phantom.outcomes.noise import Noise
from causal_phantom.outcomes.scale import OutcomeScale, check_baseline
from causal_phantom.stats.features import FeatureSpace, shared_range

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array", np.ndarray, "Tensor")
# Both were chosen by trial on the benchmark tables.
_ARM_GAIN = 0.5
_MODIFIER_HIDDEN = 8


class Parts(NamedTuple):
    """The model for each patient, in the outcome's units or, for a binary one, in log-odds."""

    untreated: np.ndarray
    modifiers: np.ndarray
    """[patient, arm]: learned differences in effect, with mean 0 and SD 1 in the training rows."""


class OutcomeModel(BaseModel):
    space: FeatureSpace
    scale: OutcomeScale
    baseline: str | None
    """The column that is added to Phi."""
    unit: float
    phi: Network
    effects: list[float]
    """By arm, the control's zero first."""
    standard_errors: list[float]
    noise: Noise
    modifiers: Network
    arm_gain: float = 0.5
    """Weighs each arm's own modifier against the common one. Never change the default: older files rely on it."""
    modifier_moments: tuple[list[float], list[float]]
    propensity: Network
    typical: float
    """The default threshold at which a scenario makes the outcome binary."""
    curve: list[float]

    def parts(self, patients: pd.DataFrame) -> Parts:
        features = self.space.standard(patients)
        start = patients[self.baseline].to_numpy(float) if self.baseline else 0
        mean, spread = self.modifier_moments
        by_arm = _by_arm(self.modifiers(features), self.arm_gain)
        modifiers = np.c_[np.zeros(len(patients)), (by_arm - mean) / spread]
        return Parts(start + self.unit * self.phi(features)[:, 0], modifiers)


def _by_arm(outputs: Array, arm_gain: float) -> Array:
    """The first output is common to all treatments, so that small arms borrow from large ones."""
    return outputs[..., :1] + arm_gain * outputs[..., 1:]


def fit_propensity(
    features: np.ndarray, arms: np.ndarray, settings: NetworkSettings, rng: np.random.Generator
) -> CrossFit:
    """Outputs are the logits of the arms."""
    import torch

    codes = torch.from_numpy(arms)

    def loss(outputs: "Tensor", _: "Tensor", rows: "Tensor") -> "Tensor":
        return -outputs.log_softmax(2).gather(2, codes[rows][..., None])

    return cross_fit(features, loss, np.log(np.bincount(arms) / len(arms)), settings, rng)


def fit_outcome_model(
    train: pd.DataFrame, study: Study, settings: NetworkSettings, rng: np.random.Generator
) -> OutcomeModel:
    roles, arms = study.roles, study.arm_codes(train)
    scale = OutcomeScale.fit(train[roles.outcome])
    baseline = None if scale.binary else roles.baseline
    if baseline:
        check_baseline(train[baseline], study.plan.get(baseline))
    space = FeatureSpace.fit(train[roles.covariates(train.columns)], study.plan)
    features, outcome = space.standard(train), scale.numbers(train[roles.outcome])
    change = outcome - train[baseline].to_numpy(float) if baseline else outcome
    target, unit = (outcome, 1.0) if scale.binary else _standardised(change)
    treated = np.eye(len(study.arms))[arms][:, 1:]

    phi = _fit_phi(features, target, treated, scale.binary, settings, rng)
    propensity = fit_propensity(features, arms, settings, rng)
    treatment_residuals = treated - softmax(propensity.out_of_fold, 1)[:, 1:]
    debiased = debias(target, phi, treated, treatment_residuals, scale.binary)
    phi.network.offset[0] += debiased.intercept_shift

    modifiers = _fit_modifiers(features, debiased.residuals, treatment_residuals, settings, rng)
    learned = _by_arm(modifiers(features), _ARM_GAIN)
    return OutcomeModel(
        space=space,
        scale=scale,
        baseline=baseline,
        unit=unit,
        phi=phi.network,
        effects=[0.0, *(unit * debiased.effects)],
        standard_errors=[0.0, *(unit * debiased.standard_errors)],
        noise=Noise.fit(unit * debiased.residuals),
        modifiers=modifiers,
        arm_gain=_ARM_GAIN,
        modifier_moments=(learned.mean(0).tolist(), np.maximum(learned.std(0), 1e-12).tolist()),
        propensity=propensity.network,
        typical=float(scale.grid.snap(_smoothed_median(outcome))),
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


def _smoothed_median(outcome: np.ndarray) -> np.ndarray:
    """The mean of the middle fifth, since the median itself can be one person's value."""
    return np.quantile(outcome, np.linspace(0.4, 0.6, 21)).mean()


def _fit_phi(
    features: np.ndarray,
    target: np.ndarray,
    treated: np.ndarray,
    binary: bool,
    settings: NetworkSettings,
    rng: np.random.Generator,
) -> CrossFit:
    """Phi, together with a first estimate of w as the free weights."""
    import torch
    from torch.nn.functional import binary_cross_entropy_with_logits

    targets, indicators = torch.tensor(target).float(), torch.tensor(treated).float()

    def loss(outputs: "Tensor", effects: "Tensor", rows: "Tensor") -> "Tensor":
        predicted = outputs[..., 0] + (indicators[rows] * effects[:, None]).sum(2)
        if binary:
            return binary_cross_entropy_with_logits(predicted, targets[rows], reduction="none")
        return (predicted - targets[rows]).square()

    start = logit(target.mean()) if binary else target.mean()
    return cross_fit(features, loss, np.array([start]), settings, rng, free=np.zeros(treated.shape[1]))


def _fit_modifiers(
    features: np.ndarray,
    residuals: np.ndarray,
    treatment_residuals: np.ndarray,
    settings: NetworkSettings,
    rng: np.random.Generator,
) -> Network:
    """An R-learner: what is left of the outcome, explained by who unexpectedly got which treatment."""
    import torch

    targets, weights = (
        torch.tensor(residuals / (residuals.std() or 1)).float(),
        torch.tensor(treatment_residuals).float(),
    )

    def loss(outputs: "Tensor", _: "Tensor", rows: "Tensor") -> "Tensor":
        return ((weights[rows] * _by_arm(outputs, _ARM_GAIN)).sum(2) - targets[rows]).square()

    smaller = settings.model_copy(update={"hidden": _MODIFIER_HIDDEN})
    return cross_fit(features, loss, np.zeros(treatment_residuals.shape[1] + 1), smaller, rng).network
