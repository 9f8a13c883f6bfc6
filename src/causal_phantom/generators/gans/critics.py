"""Critics and discriminators: the network that tells real rows from generated ones, and the losses of both sides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from causal_phantom.runtime.torch_helpers import fast_products, gradient_step

WEIGHT_LIMIT = 0.01  # as in the original WGAN


@dataclass
class Critic(ABC):
    network: nn.Module
    optimiser: torch.optim.Optimizer

    @abstractmethod
    def learn(self, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        """One step. Returns the values to be recorded as curves."""

    def outputs(self, rows: Tensor) -> Tensor:
        with fast_products(rows.device):
            return self.network(rows).float()

    def generator_loss(self, fake: Tensor) -> Tensor:
        return -self.outputs(fake).mean()


def gradient_penalty(critic: nn.Module, real: Tensor, fake: Tensor, one_sided: bool = False) -> Tensor:
    """E(|grad D| - 1)^2 at random points between real and generated rows. If `one_sided`, gentle slopes are free."""
    between = real.lerp(fake, torch.rand(len(real), 1, device=real.device)).requires_grad_()
    (slopes,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    excess = slopes.float().norm(dim=1) - 1
    return (excess.relu() if one_sided else excess).square().mean()


@dataclass
class PenalisedCritic(Critic):
    """The Wasserstein loss, with a gradient penalty."""

    penalty: float
    one_sided: bool = False

    def learn(self, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        outputs = self.outputs(torch.cat([real, fake]))
        gap = outputs[: len(real)].mean() - outputs[len(real) :].mean()
        some = len(real) // 4 + 1  # the penalty costs most, and a quarter of the batch estimates it well
        with fast_products(real.device):
            steepness = gradient_penalty(self.network, real[:some], fake[:some], self.one_sided)
        gradient_step(self.optimiser, self.penalty * steepness - gap)
        return {"critic gap": gap, "gradient penalty": steepness}


class ClippedCritic(Critic):
    """The Wasserstein loss, with the critic's weights kept small."""

    def learn(self, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        gap = self._step(real, fake)
        with torch.no_grad():
            for weights in self.network.parameters():
                weights.clamp_(-WEIGHT_LIMIT, WEIGHT_LIMIT)
        return {"critic gap": gap}

    def _step(self, real: Tensor, fake: Tensor) -> Tensor:
        gap = self.outputs(real).mean() - self.outputs(fake).mean()
        gradient_step(self.optimiser, -gap)
        return gap


class Discriminator(Critic):
    """Cross-entropy. The generator minimises -log D."""

    def learn(self, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        loss = softplus(-self.outputs(real)).mean() + softplus(self.outputs(fake)).mean()
        gradient_step(self.optimiser, loss)
        return {"discriminator loss": loss}

    def generator_loss(self, fake: Tensor) -> Tensor:
        return softplus(-self.outputs(fake)).mean()


class BoundaryDiscriminator(Discriminator):
    """The generator aims for the decision boundary, where D is one half."""

    def generator_loss(self, fake: Tensor) -> Tensor:
        return self.outputs(fake).square().mean() / 2
