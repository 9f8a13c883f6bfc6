"""medGAN (Choi et al. 2017): a GAN whose output passes through the decoder of a pretrained autoencoder."""

from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor, nn

from causal_phantom.generators.gans.critics import Critic, Discriminator
from causal_phantom.generators.gans.ehr_gan import EhrGan, EhrGanSettings
from causal_phantom.generators.gans.ehr_layers import WithBatchMean, generator_layers
from causal_phantom.runtime.progress import with_progress
from causal_phantom.runtime.torch_helpers import gradient_step, perceptron

# Both were chosen by trial on the benchmark tables.
_PRETRAINING_RATE = 0.005
_GENERATOR_RATE_FACTOR = 0.2


class AutoencodedGan[S: EhrGanSettings](EhrGan[S]):
    critic_steps = 2

    def layers(self) -> list[nn.Module]:
        width = self.architecture.width
        return [*generator_layers(width, self.architecture.blocks), nn.Linear(width, width), nn.Tanh()]

    def prepare(self) -> None:
        super().prepare()
        autoencoder, optimiser = self.autoencoder()
        self.pretrain(autoencoder, lambda errors: gradient_step(optimiser, errors.mean()))

    @property
    def pretraining_steps(self) -> int:
        return self.steps // 4 + 1

    def autoencoder(self) -> tuple[nn.Module, torch.optim.Optimizer]:
        encoder = nn.Linear(self.columns.width, self.settings.width, device=self.device)
        autoencoder = nn.Sequential(encoder, nn.Tanh(), self.output)
        return autoencoder, torch.optim.Adam(autoencoder.parameters(), _PRETRAINING_RATE)

    def pretrain(self, autoencoder: nn.Module, learn: Callable[[Tensor], None]) -> None:
        """`learn` takes one step from each row's error."""
        for _ in with_progress(range(self.pretraining_steps), "Training the autoencoder"):
            rows = self.real(self.batch)
            learn(self.columns.errors(autoencoder(self.columns(rows)), rows))

    def critic(self) -> nn.Module:
        width = self.settings.width
        rest = perceptron(2 * width, width, 1, activation=nn.LeakyReLU)
        return nn.Sequential(WithBatchMean(self.columns.width, 2 * width), nn.LeakyReLU(), rest).to(self.device)


class MedGan(AutoencodedGan[EhrGanSettings]):
    name = "medgan"
    settings_model = EhrGanSettings
    discriminator: ClassVar[type[Discriminator]] = Discriminator

    def optimiser_and_critic(self) -> tuple[torch.optim.Optimizer, Critic]:
        critic = self.critic()
        generator_optimiser, critic_optimiser = (
            torch.optim.Adam(network.parameters(), factor * self.settings.learning_rate, (0.5, 0.99), fused=True)
            for network, factor in ((self.network, _GENERATOR_RATE_FACTOR), (critic, 1))
        )
        return generator_optimiser, self.discriminator(critic, critic_optimiser)
