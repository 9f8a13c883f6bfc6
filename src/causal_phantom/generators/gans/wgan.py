"""WGAN (Baowaly et al. 2019): medGAN's networks, with the Wasserstein loss, clipped weights and RMSprop."""

import torch
from torch import nn

from causal_phantom.generators.gans.critics import ClippedCritic, Critic
from causal_phantom.generators.gans.ehr_gan import EhrGanSettings
from causal_phantom.generators.gans.medgan import AutoencodedGan

_RATE_FACTOR = 0.3  # the critic's weights span only 0.02


def rmsprop(network: nn.Module, learning_rate: float) -> torch.optim.Optimizer:
    # Gradients that have passed through clipped weights are far below the default epsilon.
    return torch.optim.RMSprop(network.parameters(), _RATE_FACTOR * learning_rate, eps=1e-12, foreach=True)


class WGan(AutoencodedGan[EhrGanSettings]):
    name = "wgan"
    settings_model = EhrGanSettings

    def optimiser_and_critic(self) -> tuple[torch.optim.Optimizer, Critic]:
        critic, rate = self.critic(), self.settings.learning_rate
        return rmsprop(self.network, rate), ClippedCritic(critic, rmsprop(critic, rate))
