"""The one training loop of every GAN, with a falling learning rate and averaged generator weights."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from causal_phantom.core.errors import TrainingDivergedError
from causal_phantom.generators.gans.adversaries import Adversary
from causal_phantom.generators.gans.views import Rows
from causal_phantom.runtime.progress import with_progress
from causal_phantom.runtime.torch_helpers import descend, follow, is_check

N = TypeVar("N", bound=nn.Module)
_LARGEST_LOSS = 1e4


@dataclass
class Game(Generic[N]):
    generator: N
    optimiser: torch.optim.Optimizer
    adversary: Adversary
    view: Callable[[Rows], Tensor]
    real: Callable[[int], Rows]
    fake: Callable[[N, int], tuple[Rows, Callable[[], dict[str, Tensor]]]]
    """Generated rows, and how to compute the generator's own added losses for them."""
    batch: int
    critic_steps: int = 1

    def play(self, steps: int, checks: int, curves: dict[str, list[float]]) -> Iterator[N]:
        """Yields the averaged generator `checks` times, after adding to `curves`."""
        average, records = copy.deepcopy(self.generator), []
        rates = [(its.param_groups[0], its.param_groups[0]["lr"]) for its in (self.optimiser, self.adversary.optimiser)]
        for step in with_progress(range(steps), "Training the GAN"):
            for group, rate in rates:
                group["lr"] = rate * min(1, 2 * (1 - step / steps))
            for turns_left in reversed(range(self.critic_steps)):
                with torch.set_grad_enabled(not turns_left):  # the last batch serves the generator too
                    made, own_losses = self.fake(self.generator, self.batch)
                    fake = self.view(made)
                noted = self.adversary.learn(self.view(self.real(self.batch)), fake.detach())
            loss, own = self.adversary.generator_loss(fake), own_losses()
            descend(self.optimiser, sum(own.values(), loss))
            follow(average, self.generator, max(10 / steps, 1 / (step + 1)))

            records.append(torch.stack([*noted.values(), *own.values()]).detach())
            if is_check(step, steps, checks):
                means, records = torch.stack(records).mean(0), []
                if not (means.abs() < _LARGEST_LOSS).all():
                    raise TrainingDivergedError("generator", "generator.learning_rate")
                for name, mean in zip([*noted, *own], means, strict=True):
                    curves.setdefault(name, []).append(float(mean))
                yield average
