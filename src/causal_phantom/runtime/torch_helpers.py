"""What all torch models here share: devices, seeding, precision, training steps and weights as plain arrays."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import nn

from causal_phantom.core.errors import InputError
from causal_phantom.runtime.progress import with_progress

Device = Literal["auto", "cpu", "cuda"]
_WARM_UP_STEPS = 20


def choose_device(name: Device) -> torch.device:
    """`auto` picks only a path that has been run, and no generator has been run on CUDA."""
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("The setting device=cuda needs a CUDA device, and torch finds none.")
    return torch.device("cuda" if name == "cuda" else "cpu")


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Seed torch for one block, and leave the caller's random state as it was."""
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(int(rng.integers(2**63)))
        yield


def fast_products(device: torch.device) -> torch.autocast:
    """bfloat16 matrix products where the processor has them; emulated, they are slower than float32."""
    native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def perceptron(*widths: int, activation: type[nn.Module] = nn.SiLU) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


def gumbel_noise(shape: tuple[int, ...], device: torch.device) -> torch.Tensor:
    """Added to logits, it makes the largest a draw from their softmax."""
    return -(-torch.rand(shape, device=device).clamp(min=1e-12).log()).log()


def gradient_step(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    """One step, without computing gradients for any other network."""
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])
    optimiser.step()


class Penalty(NamedTuple):
    """What is taken from some weights after each step, per unit of learning rate."""

    weights: torch.Tensor
    threshold: float | torch.Tensor = 0.0
    """Each weight moves this far towards zero, and stops there: the proximal step of an L1 penalty."""
    decay: float | torch.Tensor = 0.0
    """Each weight loses this share of itself."""
    knee: float | torch.Tensor = math.inf
    """The size of a weight whose threshold is halved."""

    @torch.no_grad()
    def apply(self, rate: float) -> None:
        sizes = self.weights.abs()
        steps = (sizes / self.knee).add_(1).reciprocal_().mul_(rate * self.threshold)
        self.weights.copy_(sizes.sub_(steps).clamp_(min=0).mul_(1 - rate * self.decay).copysign_(self.weights))


def soft_threshold_steps(
    parameters: Iterable[torch.Tensor],
    batch_loss: Callable[[], torch.Tensor],
    penalties: Sequence[Penalty],
    *,
    steps: int,
    learning_rate: float,
    description: str,
    masks: Sequence[tuple[torch.Tensor, torch.Tensor]] = (),
) -> Iterator[torch.Tensor]:
    """Adam, with the penalties after each step. Yields each step's loss. Weights stay put where their mask is zero.

    Adam divides a gradient by its spread between batches. Over all n rows, a gradient that is only sampling noise is
    about sqrt(batch / n) of that spread. So with a threshold of s * sqrt(batch / n), a weight lives only while its
    gradient is roughly s standard errors from zero. What is only noise is what marks the members of a cohort.
    """
    optimiser = torch.optim.Adam(parameters, betas=(0.9, 0.99), fused=True)
    for step in with_progress(range(steps), description):
        rate = learning_rate * min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
        optimiser.param_groups[0]["lr"] = rate
        loss = batch_loss()
        optimiser.zero_grad()
        loss.backward()
        for weights, mask in masks:
            weights.grad.mul_(mask)  # type: ignore[union-attr]
        optimiser.step()
        for penalty in penalties:
            penalty.apply(rate)
        yield loss.detach()


@torch.no_grad()
def update_average(average: nn.Module, module: nn.Module, share: float) -> None:
    """Move a running average of weights towards the current ones."""
    for mean, weights in zip(average.parameters(), module.parameters(), strict=True):
        mean.lerp_(weights, min(share, 1.0))


def is_checkpoint(step: int, steps: int, checkpoints: int) -> bool:
    """True for `checkpoints` evenly spaced steps, the last step among them."""
    return (step + 1) * checkpoints // steps > step * checkpoints // steps


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    return {key: tensor.cpu().numpy() for key, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, arrays: dict[str, np.ndarray]) -> None:
    module.load_state_dict({key: torch.tensor(arrays[key]) for key in module.state_dict()})
