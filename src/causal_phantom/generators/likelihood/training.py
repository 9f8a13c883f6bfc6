"""Trains a chain by penalised likelihood, and stops each variable where validation rows say so."""

import copy
import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softshrink

from causal_phantom.core.errors import TrainingDivergedError
from causal_phantom.encoding.layout import Encoded, Layout
from causal_phantom.generators.likelihood.chain import Chain
from causal_phantom.runtime.progress import with_progress
from causal_phantom.runtime.torch_helpers import fast_products, follow, is_check

_CHECKS = 12
_VALIDATION_SHARE = 0.08
_MOST_VALIDATION_ROWS = 5000
_HIDDEN_DECAY = 0.2
_SKIP_DECAY = 0.25
# Each level of a wide variable, such as a ZIP area, is learned from few people, and is what singles them out.
_MANY_LEVELS, _WIDE_SPARSITY = 32, 2.0
# Nats per person that a variable may lose against its best check. Stopping at the very best one
# leaves strong relations too weak, which is easier to detect than mild overfitting.
_TOLERANCE = 0.05


class Schedule(NamedTuple):
    """Training length, capacity and penalties, all following the size of the table."""

    steps: int
    batch: int
    hidden: int
    learning_rate: float
    sparsity: float
    decay: float

    @classmethod
    def of(cls, layout: Layout, rows: int) -> "Schedule":
        size = rows / 10_000
        # With many possible weights for each person, more of them pass any threshold by chance.
        crowding = (layout.levels + 2 * layout.numerics) * len(layout.sources) / rows
        return cls(
            steps=int(800 * size**0.25),
            batch=int(np.clip(250 * size**0.5, 64, 1024)),
            hidden=int(np.clip(10 * size, 8, 32)),
            learning_rate=0.006,
            sparsity=0.95 * size ** (-0.05 if size < 1 else -0.5) * float(np.clip((crowding / 2) ** (1 / 3), 1, 3)),
            decay=size**-0.5,
        )


def split_validation(data: Encoded, rng: np.random.Generator) -> tuple[Encoded, Encoded]:
    order = rng.permutation(len(data))
    held = min(max(int(len(data) * _VALIDATION_SHARE), min(100, len(data) // 5)), _MOST_VALIDATION_ROWS)
    return data[order[held:]], data[order[:held]]


def fit_chain(chain: Chain, train: Encoded, validation: Encoded, schedule: Schedule) -> dict[str, list[float]]:
    """Leaves each variable with its last good weights, and returns the loss curves."""
    chain.start_at_marginals(train)
    training, held_out = _tensors(chain, train), _tensors(chain, validation)
    steps, batch = schedule.steps, min(schedule.batch, len(train))
    optimiser = torch.optim.Adam(chain.parameters(), betas=(0.9, 0.99), fused=True)
    kept, average = copy.deepcopy(chain), copy.deepcopy(chain)
    least = _losses(chain, held_out, slice(None)).detach()
    curves: dict[str, list[float]] = {"training likelihood": [], "validation likelihood": []}
    order, running = torch.empty(0, dtype=torch.long), []
    for step in with_progress(range(steps), "Fitting the likelihood"):
        if len(order) < batch:
            order = torch.randperm(len(train))
        rate = optimiser.param_groups[0]["lr"] = schedule.learning_rate * min((step + 1) / 20, 1 - step / steps)
        loss = _losses(chain, training, order[:batch]).sum()
        order = order[batch:]
        optimiser.zero_grad()
        loss.backward()
        for head in chain.heads:
            head.first.grad.mul_(head.reach)  # type: ignore[union-attr]
        optimiser.step()
        _shrink(chain, rate * schedule.sparsity * math.sqrt(batch / len(train)), rate * schedule.decay)
        follow(average, chain, max(30 / steps, 1 / (step + 1)))
        running.append(loss.detach())
        if is_check(step, steps, _CHECKS):
            mean, running = float(torch.stack(running).mean()), []
            if not abs(mean) < 50 * len(least):
                raise TrainingDivergedError("generator", "generator.learning_rate")
            curves["training likelihood"].append(mean)
            curves["validation likelihood"].append(_keep_good(average, kept, held_out, least))
    chain.load_state_dict(kept.state_dict())
    return curves


def _tensors(chain: Chain, data: Encoded) -> list[Tensor]:
    arrays = (data.codes, data.scores, ~chain.layout.blank(data.codes))
    return [torch.tensor(array, device=chain.centre.device) for array in arrays]


def _losses(chain: Chain, tensors: list[Tensor], rows: Tensor | slice) -> Tensor:
    codes, scores, known = (tensor[rows].T.contiguous() for tensor in tensors)
    with fast_products(codes.device):
        return chain.losses(codes.long(), scores, known) / codes.shape[1]


@torch.no_grad()
def _shrink(chain: Chain, threshold: float, decay: float) -> None:
    """Soft thresholding after an Adam step: a weight lives only while its gradient stands out from
    sampling noise. What is only noise is what marks the members of a cohort."""
    for head in chain.heads:
        wide = head.second.shape[1] > _MANY_LEVELS
        head.first.copy_(softshrink(head.first, threshold * (_WIDE_SPARSITY if wide else 1)))
        head.first[:, : head.hidden].mul_(1 - decay * _HIDDEN_DECAY)
        head.first[:, head.hidden :].mul_(1 - decay * _SKIP_DECAY)
        head.second.mul_(1 - decay * _HIDDEN_DECAY)


@torch.no_grad()
def _keep_good(chain: Chain, kept: Chain, held_out: list[Tensor], least: Tensor) -> float:
    losses = _losses(chain, held_out, slice(None))
    good = losses < least + _TOLERANCE * least.clamp(min=1) ** 2
    for head, kept_head in zip(chain.heads, kept.heads, strict=True):
        for weights, kept_weights in zip(head.parameters(), kept_head.parameters(), strict=True):
            kept_weights[good[head.variables]] = weights[good[head.variables]]
    torch.minimum(least, losses, out=least)
    return float(losses.sum())
