"""EMR-WGAN (Zhang et al. 2020): no autoencoder, and a layer-normalised critic with a gradient penalty."""

import torch
from torch import nn

from causal_phantom.generators.gans.critics import Critic, PenalisedCritic
from causal_phantom.generators.gans.ehr_gan import EhrGan, EhrGanSettings
from causal_phantom.generators.gans.ehr_layers import Residual, generator_layers

_PENALTY = 10.0  # the usual weight for WGAN-GP


class EmrWGan(EhrGan[EhrGanSettings]):
    name = "emr_wgan"
    settings_model = EhrGanSettings
    extra_blocks = 1

    def layers(self) -> list[nn.Module]:
        return generator_layers(self.architecture.width, self.architecture.blocks)

    def optimiser_and_critic(self) -> tuple[torch.optim.Optimizer, Critic]:
        width, rate = 2 * self.settings.width, self.settings.learning_rate
        blocks = (Residual(width, nn.LayerNorm(width)) for _ in range(self.settings.depth - 1))
        critic = nn.Sequential(nn.Linear(self.columns.width, width), nn.ReLU(), *blocks, nn.Linear(width, 1))
        generator_optimiser, critic_optimiser = (
            torch.optim.RMSprop(network.parameters(), factor * rate, foreach=True)
            for network, factor in ((self.network, 0.5), (critic.to(self.device), 1))
        )
        # A critic that must keep its slope cannot turn round, and in short runs never sees how flags go together.
        return generator_optimiser, PenalisedCritic(critic, critic_optimiser, _PENALTY, one_sided=True)
