"""The one training loop of every GAN, with a falling learning rate and averaged generator weights."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from causal_phantom.core.errors import TrainingDivergedError
from causal_phantom.generators.gans.critics import Critic
from causal_phantom.generators.gans.views import Rows
from causal_phantom.runtime.progress import with_progress
from causal_phantom.runtime.torch_helpers import gradient_step, is_checkpoint, update_average

_LARGEST_LOSS = 1e4
_AVERAGING_SPEED = 10  # the averaged weights remember about the last tenth of the steps; chosen by trial


class FakeBatch(NamedTuple):
    rows: Rows
    added_losses: Callable[[], dict[str, Tensor]] = dict
    """Computes the generator's losses on these rows, other than the one that the critic sets it."""


@dataclass
class GanTrainer[N: nn.Module]:
    generator: N
    optimiser: torch.optim.Optimizer
    critic: Critic
    view: Callable[[Rows], Tensor]
    """From rows to the critic's input."""
    real: Callable[[int], Rows]
    fake: Callable[[N, int], FakeBatch]
    batch: int
    critic_steps: int = 1

    def train(self, steps: int, checkpoints: int, curves: dict[str, list[float]]) -> Iterator[N]:
        """Yields the averaged generator at each checkpoint, after adding to `curves`."""
        average, recent = copy.deepcopy(self.generator), []
        groups = [optimiser.param_groups[0] for optimiser in (self.optimiser, self.critic.optimiser)]
        full_rates = [group["lr"] for group in groups]
        for step in with_progress(range(steps), "Training the GAN"):
            for group, rate in zip(groups, full_rates, strict=True):
                group["lr"] = rate * min(1, 2 * (1 - step / steps))  # falls to zero over the second half
            losses = self._step()
            update_average(average, self.generator, max(_AVERAGING_SPEED / steps, 1 / (step + 1)))
            recent.append(torch.stack(list(losses.values())).detach())
            if is_checkpoint(step, steps, checkpoints):
                _record(curves, list(losses), torch.stack(recent).mean(0))
                recent.clear()
                yield average

    def _step(self) -> dict[str, Tensor]:
        """The critic's steps, then one for the generator. Returns the values to be recorded as curves."""
        for steps_left in reversed(range(self.critic_steps)):
            with torch.set_grad_enabled(not steps_left):  # the last batch serves the generator too
                batch = self.fake(self.generator, self.batch)
                fake = self.view(batch.rows)
            critic_losses = self.critic.learn(self.view(self.real(self.batch)), fake.detach())
        loss, added = self.critic.generator_loss(fake), batch.added_losses()
        gradient_step(self.optimiser, sum(added.values(), loss))
        return critic_losses | added


def _record(curves: dict[str, list[float]], names: list[str], means: Tensor) -> None:
    if not (means.abs() < _LARGEST_LOSS).all():
        raise TrainingDivergedError("generator", "generator.learning_rate")
    for name, mean in zip(names, means, strict=True):
        curves.setdefault(name, []).append(float(mean))
