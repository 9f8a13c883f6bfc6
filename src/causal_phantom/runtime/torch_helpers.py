"""What all torch models here share: devices, seeding, precision and weights as plain arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from torch import nn

from causal_phantom.core.errors import InputError

Device = Literal["auto", "cpu", "cuda"]


def choose_device(name: Device) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("The setting device=cuda needs a CUDA device, and torch finds none.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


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


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    """One step, without computing gradients for any other network."""
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])
    optimiser.step()


@torch.no_grad()
def follow(average: nn.Module, module: nn.Module, share: float) -> None:
    """Move a running average of weights towards the current ones."""
    for mean, weights in zip(average.parameters(), module.parameters(), strict=True):
        mean.lerp_(weights, min(share, 1.0))


def is_check(step: int, steps: int, checks: int) -> bool:
    """True for `checks` evenly spaced steps, the last step among them."""
    return (step + 1) * checks // steps > step * checks // steps


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    return {key: tensor.cpu().numpy() for key, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, arrays: dict[str, np.ndarray]) -> None:
    module.load_state_dict({key: torch.tensor(arrays[key]) for key in module.state_dict()})
