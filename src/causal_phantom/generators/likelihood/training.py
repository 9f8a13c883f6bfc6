"""Trains a chain by penalised likelihood, and stops each variable where validation rows say so.

The constants were chosen by trial on the benchmark tables.
"""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from causal_phantom.core.errors import TrainingDivergedError
from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.likelihood.chain import Chain
from causal_phantom.generators.likelihood.penalties import chain_penalties
from causal_phantom.generators.likelihood.schedule import Schedule
from causal_phantom.runtime.torch_helpers import (
    fast_products,
    is_checkpoint,
    soft_threshold_steps,
    update_average,
)

_CHECKPOINTS = 12
_VALIDATION_SHARE = 0.08
_MOST_VALIDATION_ROWS = 5000
_AVERAGING_SPEED = 30  # the averaged weights remember about the last 1/30 of the steps
_LARGEST_LOSS = 50  # nats per person and variable; beyond it, training has diverged
# Nats per person that a variable may lose against its best checkpoint. Stopping at the very best one
# leaves strong relations too weak, which is easier to detect than mild overfitting.
_TOLERANCE = 0.05


def split_validation(data: Encoded, rng: np.random.Generator) -> tuple[Encoded, Encoded]:
    order = rng.permutation(len(data))
    fewest = min(100, len(data) // 5)
    held = min(max(int(len(data) * _VALIDATION_SHARE), fewest), _MOST_VALIDATION_ROWS)
    return data[order[held:]], data[order[:held]]


def fit_chain(
    chain: Chain, train: Encoded, validation: Encoded, schedule: Schedule, treatment: str | None
) -> dict[str, list[float]]:
    """Leaves each variable with its last good weights, and returns the loss curves."""
    chain.start_at_marginals(train)
    average, stopping = copy.deepcopy(chain), _EarlyStopping(chain, validation)
    training_curve, validation_curve, recent = [], [], []
    for step, loss in enumerate(_training_steps(chain, train, schedule, _variable_of(treatment, chain))):
        update_average(average, chain, max(_AVERAGING_SPEED / schedule.steps, 1 / (step + 1)))
        recent.append(loss)
        if is_checkpoint(step, schedule.steps, _CHECKPOINTS):
            training_curve.append(float(torch.stack(recent).mean()))
            recent.clear()
            if not abs(training_curve[-1]) < _LARGEST_LOSS * len(chain.layout.sources):
                raise TrainingDivergedError("generator", "generator.learning_rate")
            validation_curve.append(stopping.consider(average))
    chain.load_state_dict(stopping.kept.state_dict())
    return {"training likelihood": training_curve, "validation likelihood": validation_curve}


def _variable_of(column: str | None, chain: Chain) -> int | None:
    return next((variable for variable, source in enumerate(chain.layout.sources) if source == [column]), None)


def _training_steps(chain: Chain, train: Encoded, schedule: Schedule, treatment: int | None) -> Iterator[Tensor]:
    tensors, batch = _tensors(chain, train), min(schedule.batch, len(train))
    batches = _shuffled_batches(len(train), batch)
    return soft_threshold_steps(
        chain.parameters(),
        lambda: _mean_losses(chain, tensors, next(batches)).sum(),
        chain_penalties(chain, schedule, len(train), treatment),
        steps=schedule.steps,
        learning_rate=schedule.learning_rate,
        description="Fitting the likelihood",
        masks=[(heads.first, heads.mask) for heads in chain.heads],
    )


def _shuffled_batches(rows: int, batch: int) -> Iterator[Tensor]:
    while True:
        yield from torch.randperm(rows).split(batch)[: rows // batch]


def _tensors(chain: Chain, data: Encoded) -> list[Tensor]:
    arrays = (data.codes, data.scores, ~chain.layout.blank(data.codes))
    return [torch.tensor(array, device=chain.centre.device) for array in arrays]


def _mean_losses(chain: Chain, tensors: list[Tensor], rows: Tensor | slice = slice(None)) -> Tensor:
    codes, scores, known = (tensor[rows].T.contiguous() for tensor in tensors)
    with fast_products(codes.device):
        return chain.losses(codes.long(), scores, known) / codes.shape[1]


class _EarlyStopping:
    """Keeps, for each variable, the latest weights whose validation loss was near that variable's least."""

    def __init__(self, chain: Chain, validation: Encoded) -> None:
        self.kept = copy.deepcopy(chain)
        self._validation = _tensors(chain, validation)
        self._least = _mean_losses(chain, self._validation).detach()

    @torch.no_grad()
    def consider(self, chain: Chain) -> float:
        """Takes over the weights that are good, and returns the validation loss."""
        losses = _mean_losses(chain, self._validation)
        good = losses < self._least + _TOLERANCE * self._least.clamp(min=1) ** 2
        for heads, kept_heads in zip(chain.heads, self.kept.heads, strict=True):
            chosen = good[heads.variables]
            for weights, kept_weights in zip(heads.parameters(), kept_heads.parameters(), strict=True):
                kept_weights[chosen] = weights[chosen]
        self._least = torch.minimum(self._least, losses)
        return float(losses.sum())
