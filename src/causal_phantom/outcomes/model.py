"""The paper's outcome network, Y = Phi(x) + w.t + e, with w freed of the bias that regularising Phi leaves."""

from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import expit, logit, softmax

from causal_phantom.core.errors import InputError
from causal_phantom.core.study import Study
from causal_phantom.outcomes.folds import CrossFit, Network, NetworkSettings, cross_fit
from causal_phantom.outcomes.noise import Noise
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.stats.features import FeatureSpace, shared_range

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array", np.ndarray, "Tensor")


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
    modifier_moments: tuple[list[float], list[float]]
    propensity: Network
    typical: float
    curve: list[float]

    def parts(self, patients: pd.DataFrame) -> Parts:
        features = self.space.standard(patients)
        start = patients[self.baseline].to_numpy(float) if self.baseline else 0
        mean, spread = self.modifier_moments
        modifiers = np.c_[np.zeros(len(patients)), (_by_arm(self.modifiers(features)) - mean) / spread]
        return Parts(start + self.unit * self.phi(features)[:, 0], modifiers)


def _by_arm(outputs: Array) -> Array:
    """The first output is common to all treatments, so that small arms borrow from large ones."""
    return outputs[..., :1] + 0.5 * outputs[..., 1:]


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
    import torch
    from torch.nn.functional import binary_cross_entropy_with_logits

    roles, arms = study.roles, study.arm_codes(train)
    scale = OutcomeScale.fit(train[roles.outcome])
    baseline = None if scale.binary else roles.baseline
    if baseline and not pd.api.types.is_numeric_dtype(train[baseline]):
        raise InputError(f"The baseline '{baseline}' must hold numbers.")
    space = FeatureSpace.fit(train[roles.covariates(train.columns)])
    features, outcome = space.standard(train), scale.numbers(train[roles.outcome])
    target = outcome - train[baseline].to_numpy(float) if baseline else outcome
    unit = 1.0
    if not scale.binary:
        # One mistyped outcome must not set an arm's effect, which would also give that person away.
        low, high = shared_range(target)
        target = target.clip(low - (high - low) / 2, high + (high - low) / 2) if low < high else target
        unit = float(target.std()) or 1.0
    target, treated = target / unit, np.eye(len(study.arms))[arms][:, 1:]
    targets, indicators = torch.tensor(target).float(), torch.tensor(treated).float()

    def loss(outputs: "Tensor", effects: "Tensor", rows: "Tensor") -> "Tensor":
        predicted = outputs[..., 0] + (indicators[rows] * effects[:, None]).sum(2)
        if scale.binary:
            return binary_cross_entropy_with_logits(predicted, targets[rows], reduction="none")
        return (predicted - targets[rows]).square()

    start = logit(target.mean()) if scale.binary else target.mean()
    phi = cross_fit(features, loss, np.array([start]), settings, rng, free=np.zeros(treated.shape[1]))
    propensity = fit_propensity(features, arms, settings, rng)
    surprise = treated - softmax(propensity.out_of_fold, 1)[:, 1:]
    shift, effects, errors, residuals = _debias(target, phi, treated, surprise, scale.binary)
    phi.network.offset[0] += shift

    modifiers = _fit_modifiers(features, residuals, surprise, settings, rng)
    learned = _by_arm(modifiers(features))
    return OutcomeModel(
        space=space,
        scale=scale,
        baseline=baseline,
        unit=unit,
        phi=phi.network,
        effects=[0.0, *(unit * effects)],
        standard_errors=[0.0, *(unit * errors)],
        noise=Noise.fit(unit * residuals),
        modifiers=modifiers,
        modifier_moments=(learned.mean(0).tolist(), np.maximum(learned.std(0), 1e-12).tolist()),
        propensity=propensity.network,
        typical=float(scale.grid.snap(np.quantile(outcome, np.linspace(0.4, 0.6, 21)).mean())),
        curve=phi.curve,
    )


def _debias(
    target: np.ndarray, phi: CrossFit, treated: np.ndarray, surprise: np.ndarray, binary: bool
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The intercept's shift, w, its standard errors, and the out-of-fold residuals.

    w is set so that the residuals are unrelated to the part of treatment that the covariates do not
    predict. It is then right when either Phi or the propensities are.
    """
    design, instruments = (np.c_[np.ones(len(target)), columns] for columns in (treated, surprise))
    weights = np.r_[0.0, phi.free]
    for _ in range(25 if binary else 2):
        linear = phi.out_of_fold[:, 0] + design @ weights
        mean = expit(linear) if binary else linear
        slopes = mean * (1 - mean) if binary else np.ones(len(target))
        residuals = target - mean
        # A weak normal prior (SD 2) keeps the log-odds finite in an arm that has none.
        prior = np.diag(np.r_[0, np.full(treated.shape[1], 0.25 * binary)])
        inverse = np.linalg.inv(instruments.T @ (slopes[:, None] * design) + prior)
        step = inverse @ (instruments.T @ residuals - prior @ weights)
        weights = weights + (step.clip(-1, 1) if binary else step)
    influence = (instruments * residuals[:, None]) @ inverse.T
    return float(weights[0]), weights[1:], np.sqrt((influence**2).sum(0))[1:], residuals


def _fit_modifiers(
    features: np.ndarray,
    residuals: np.ndarray,
    surprise: np.ndarray,
    settings: NetworkSettings,
    rng: np.random.Generator,
) -> Network:
    """An R-learner: what is left of the outcome, explained by who unexpectedly got which treatment."""
    import torch

    targets, weights = torch.tensor(residuals / (residuals.std() or 1)).float(), torch.tensor(surprise).float()

    def loss(outputs: "Tensor", _: "Tensor", rows: "Tensor") -> "Tensor":
        return ((weights[rows] * _by_arm(outputs)).sum(2) - targets[rows]).square()

    brief = settings.model_copy(update={"hidden": 8})
    return cross_fit(features, loss, np.zeros(surprise.shape[1] + 1), brief, rng).network
