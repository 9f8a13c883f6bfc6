"""The Wasserstein GAN training loop, with a gradient penalty and averaged generator weights."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from causal_phantom.errors import TrainingDivergedError
from causal_phantom.generators.views import Rows
from causal_phantom.networks import fast_products, follow, is_check
from causal_phantom.progress import with_progress

N = TypeVar("N", bound=nn.Module)
_LARGEST_LOSS = 1e4
_GENERATOR_PACE = 0.15
_WEIGHT_DECAY = 1.0


def gradient_penalty(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    """E(|grad D| - 1)^2 at random points between real and generated rows."""
    between = real.lerp(fake, torch.rand(len(real), 1, device=real.device)).requires_grad_()
    (slopes,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (slopes.float().norm(dim=1) - 1).square().mean()


@dataclass
class Game(Generic[N]):
    generator: N
    critic: nn.Module
    view: Callable[[Rows], Tensor]
    real: Callable[[int], Rows]
    fake: Callable[[N, int], tuple[Rows, Callable[[], Tensor]]]
    """Generated rows, and how to compute the generator's own added loss for them."""
    batch: int

    def play(
        self, steps: int, checks: int, learning_rate: float, penalty: float, curves: dict[str, list[float]]
    ) -> Iterator[N]:
        """Yields the averaged generator `checks` times, after adding to `curves`."""
        average = copy.deepcopy(self.generator)
        rates: dict[nn.Module, float] = {self.generator: learning_rate * _GENERATOR_PACE, self.critic: learning_rate}
        optimisers = {
            net: torch.optim.AdamW(net.parameters(), betas=(0.5, 0.99), weight_decay=_WEIGHT_DECAY, fused=True)
            for net in rates
        }

        def descend(net: nn.Module, loss: Tensor, remaining: float) -> None:
            optimiser = optimisers[net]
            optimiser.param_groups[0]["lr"] = rates[net] * min(1, 2 * remaining)
            optimiser.zero_grad()
            loss.backward(inputs=list(net.parameters()))
            optimiser.step()

        records = []
        for step in with_progress(range(steps), "Training the GAN"):
            made, own_loss = self.fake(self.generator, self.batch)
            real, fake = self.view(self.real(self.batch)), self.view(made)
            with fast_products(real.device):
                verdicts = self.critic(torch.cat([real, fake.detach()])).float()
                gap = verdicts[: len(real)].mean() - verdicts[len(real) :].mean()
                some = len(real) // 4 + 1  # the penalty costs most, and a quarter of the batch estimates it well
                steepness = gradient_penalty(self.critic, real[:some], fake[:some].detach())
            descend(self.critic, penalty * steepness - gap, 1 - step / steps)
            with fast_products(real.device):
                verdict = self.critic(fake).float().mean()
            own = own_loss()
            descend(self.generator, own - verdict, 1 - step / steps)
            follow(average, self.generator, max(10 / steps, 1 / (step + 1)))

            records.append(torch.stack([gap, steepness, own]).detach())
            if is_check(step, steps, checks):
                means, records = torch.stack(records).mean(0), []
                if not (means.abs() < _LARGEST_LOSS).all():
                    raise TrainingDivergedError("generator", "generator.learning_rate")
                for name, mean in zip(("critic gap", "gradient penalty", "identifiability"), means, strict=True):
                    curves.setdefault(name, []).append(float(mean))
                yield average
