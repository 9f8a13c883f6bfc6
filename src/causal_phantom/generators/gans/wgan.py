"""WGAN (Baowaly et al. 2019): medGAN's networks, with the Wasserstein loss, clipped weights and RMSprop."""

import torch
from torch import nn

from causal_phantom.generators.gans.adversaries import Adversary, ClippedCritic
from causal_phantom.generators.gans.ehr_gan import EhrGanSettings
from causal_phantom.generators.gans.medgan import AutoencodedGan

_PACE = 0.3  # the critic's weights span only 0.02


def rmsprop(network: nn.Module, learning_rate: float) -> torch.optim.Optimizer:
    # Gradients that have passed through clipped weights are far below the default epsilon.
    return torch.optim.RMSprop(network.parameters(), _PACE * learning_rate, eps=1e-12, foreach=True)


class WGan(AutoencodedGan[EhrGanSettings]):
    name = "wgan"
    settings_model = EhrGanSettings

    def players(self) -> tuple[torch.optim.Optimizer, Adversary]:
        critic, rate = self.critic(), self.settings.learning_rate
        return rmsprop(self.network, rate), ClippedCritic(critic, rmsprop(critic, rate))
