"""DPGAN (Xie et al. 2018): WGAN, with every gradient from a real row clipped, noised and accounted for by Opacus."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from opacus.accountants import RDPAccountant
from opacus.accountants.utils import get_noise_multiplier
from opacus.grad_sample import GradSampleModuleFastGradientClipping
from opacus.optimizers import DPOptimizerFastGradientClipping
from opacus.utils.fast_gradient_clipping_utils import DPTensorFastGradientClipping
from pydantic import Field
from torch import Tensor, nn

from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.base import Guarantee
from causal_phantom.generators.gans.critics import ClippedCritic, Critic
from causal_phantom.generators.gans.ehr_gan import EhrGanSettings
from causal_phantom.generators.gans.medgan import AutoencodedGan
from causal_phantom.generators.gans.views import Rows
from causal_phantom.generators.gans.wgan import rmsprop

_AUTOENCODER_CLIP, _CRITIC_CLIP = 1.0, 0.05  # chosen by trial; the guarantee holds for any
_COVERS = "the training of DPGAN's networks, which is every gradient step of its autoencoder and its critic"
_EXCLUDES = (
    "de-identification, the encoding (each column's levels, range and distribution, and the relations between "
    "columns), the inferred rules, the number of rows, the outcome network with its truth file, or the reports"
)


class DpGanSettings(EhrGanSettings):
    epsilon: float = Field(8.0, ge=0.5, le=1e6)
    delta: float | None = Field(None, gt=0, lt=1)
    """By default a tenth of one over the number of rows, and at most 1e-5."""


class FreshNoise(DPOptimizerFastGradientClipping):
    """Opacus would draw the noise from torch, which follows the run's seed and keeps only 32 bits of any seed."""

    def __init__(self, optimiser: torch.optim.Optimizer, noise: float, clip: float) -> None:
        super().__init__(
            optimiser, noise_multiplier=0, max_grad_norm=clip, expected_batch_size=None, loss_reduction="sum"
        )
        self.scale, self._rng = noise * clip, np.random.default_rng()

    def add_noise(self) -> None:
        super().add_noise()
        for weights in self.params:
            noise = torch.from_numpy(self._rng.standard_normal(weights.shape, np.float32)).to(weights.grad)
            weights.grad = weights.grad + self.scale * noise


class PrivateSteps:
    """Gradient steps in which each row's part is clipped, and their sum noised."""

    def __init__(self, network: nn.Module, optimiser: torch.optim.Optimizer, noise: float, clip: float) -> None:
        self.module = GradSampleModuleFastGradientClipping(network, loss_reduction="sum", max_grad_norm=clip)
        self.optimiser = FreshNoise(optimiser, noise, clip)

    def __call__(self, losses: Tensor) -> None:
        self.optimiser.zero_grad()
        DPTensorFastGradientClipping(self.module, self.optimiser, losses, "sum").backward()
        self.optimiser.step()


@dataclass
class PrivateCritic(ClippedCritic):
    steps: PrivateSteps

    def _step(self, real: Tensor, fake: Tensor) -> Tensor:
        # Generated rows are clipped too, or the critic would only ever learn to call everything fake.
        self.steps.module.enable_hooks()
        outputs = self.network(torch.cat([real, fake]))[:, 0]
        self.steps(torch.cat([-outputs[: len(real)], outputs[len(real) :]]))
        self.steps.module.disable_hooks()
        return outputs[: len(real)].mean() - outputs[len(real) :].mean()


class DpGan(AutoencodedGan[DpGanSettings]):
    name = "dpgan"
    settings_model = DpGanSettings

    def learn(self, data: Encoded, rng: np.random.Generator) -> None:
        self._rate, self._accountant = self.batch / len(data), RDPAccountant()
        delta = self.settings.delta or min(1e-5, 0.1 / len(data))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about hooks, and the bound's tightness
            self._noise = get_noise_multiplier(
                target_epsilon=self.settings.epsilon,
                target_delta=delta,
                sample_rate=self._rate,
                steps=self.pretraining_steps + self.critic_steps * self.steps,
                epsilon_tolerance=self.settings.epsilon / 100,
            )
            super().learn(data, rng)
            spent = self._accountant.get_epsilon(delta)
        self.state.guarantee = Guarantee(epsilon=spent, delta=delta, covers=_COVERS, excludes=_EXCLUDES)

    def real(self, count: int) -> Rows:
        """Each row by its own coin, as the accountant assumes. No real row reaches a network by another way."""
        self._accountant.step(noise_multiplier=self._noise, sample_rate=self._rate)
        coins = np.random.default_rng().random(len(self.data))  # the guarantee needs them secret, whatever the seed
        return self.columns.one_hot.of_encoded(self.data[coins < self._rate])

    def prepare(self) -> None:
        autoencoder, optimiser = self.autoencoder()
        steps = PrivateSteps(autoencoder, optimiser, self._noise, _AUTOENCODER_CLIP)
        self.pretrain(autoencoder, steps)
        steps.module.to_standard_module()  # the decoder goes on into the generator, which sees no real row

    def optimiser_and_critic(self) -> tuple[torch.optim.Optimizer, Critic]:
        # No batch mean, through which one row would change every other row's gradient.
        width, rate = self.settings.width, self.settings.learning_rate
        layers = [nn.Linear(self.columns.width, width), nn.LeakyReLU(), nn.Linear(width, 1, bias=False)]
        critic = nn.Sequential(*layers).to(self.device)
        optimiser = rmsprop(critic, rate)
        steps = PrivateSteps(critic, optimiser, self._noise, _CRITIC_CLIP)
        return rmsprop(self.network, rate), PrivateCritic(critic, optimiser, steps)

    def choose(self, checkpoints: Iterator[nn.Sequential]) -> nn.Sequential:
        """The last, since choosing would look at the real rows again."""
        return list(checkpoints)[-1]
