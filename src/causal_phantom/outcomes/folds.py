"""One small network for each cross-fitting fold, trained together. Prediction needs only NumPy."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pydantic import BaseModel, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import expit

from causal_phantom.core.errors import TrainingDivergedError
from causal_phantom.core.settings import Settings
from causal_phantom.runtime.progress import with_progress

if TYPE_CHECKING:
    from torch import Tensor

FOLDS = 5
_CHECKS = 20
_MOST_VALIDATION_ROWS = 5000


class NetworkSettings(Settings):
    hidden: PositiveInt = 48
    steps: PositiveInt | None = None
    learning_rate: PositiveFloat = 0.01
    sparsity: NonNegativeFloat = 1.5


class Network(BaseModel):
    """A linear skip beside one hidden layer. The average of the folds' networks is again such a network."""

    first: list[list[float]]
    bias: list[float]
    second: list[list[float]]
    skip: list[list[float]]
    offset: list[float]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """[row, output], in double precision."""
        first, second, skip = np.array(self.first), np.array(self.second), np.array(self.skip)
        parts = []
        for block in np.array_split(features, len(features) // 20_000 + 1):
            units = block @ first + self.bias
            parts.append((units * expit(units)) @ second + block @ skip + self.offset)
        return np.concatenate(parts)


class CrossFit(NamedTuple):
    network: Network
    out_of_fold: np.ndarray
    """Each row's outputs from the network that never saw it."""
    free: np.ndarray
    curve: list[float]


Loss = Callable[["Tensor", "Tensor", "Tensor"], "Tensor"]
"""From outputs [fold, row, output], free weights [fold, weight] and row numbers [fold, row] to a loss for each row."""


def cross_fit(
    features: np.ndarray,
    loss: Loss,
    offset: np.ndarray,
    settings: NetworkSettings,
    rng: np.random.Generator,
    free: np.ndarray | None = None,
) -> CrossFit:
    """Outputs start at `offset`. The `free` weights, which only `loss` uses, are never penalised."""
    import torch
    from torch.nn.functional import silu, softshrink

    from causal_phantom.runtime.torch_helpers import is_check, seeded

    count, width = features.shape
    centre = features.mean(0)
    inputs = torch.from_numpy(features - centre)
    folds = torch.from_numpy(np.resize(rng.permutation(count), (FOLDS, -(-count // FOLDS))))
    others = torch.stack([torch.cat([*folds[:fold], *folds[fold + 1 :]]) for fold in range(FOLDS)])
    steps = settings.steps or int(600 * (count / 5000) ** 0.25)
    batch = int(np.clip(3 * count**0.5, 64, 1024))

    with seeded(rng):
        weights = {
            "first": torch.randn(FOLDS, width, settings.hidden) / width**0.5,
            "bias": torch.zeros(FOLDS, 1, settings.hidden),
            "second": torch.zeros(FOLDS, settings.hidden, len(offset)),
            "skip": torch.zeros(FOLDS, width, len(offset)),
            "offset": torch.tensor(offset).float().repeat(FOLDS, 1, 1),
            "free": torch.tensor(np.zeros(0) if free is None else free).float().repeat(FOLDS, 1),
        }

        def forward(rows: "Tensor") -> "Tensor":
            batch = inputs[rows]
            units = silu(torch.baddbmm(weights["bias"], batch, weights["first"]))
            return torch.baddbmm(weights["offset"], batch, weights["skip"]) + units @ weights["second"]

        optimiser = torch.optim.Adam(
            [tensor.requires_grad_() for tensor in weights.values()], betas=(0.9, 0.99), fused=True
        )
        best, curve = weights, list[float]()
        for step in with_progress(range(steps), "Fitting the outcome network"):
            rate = optimiser.param_groups[0]["lr"] = settings.learning_rate * min((step + 1) / 20, 1 - step / steps)
            rows = others.gather(1, torch.randint(others.shape[1], (FOLDS, batch)))
            optimiser.zero_grad()
            loss(forward(rows), weights["free"], rows).mean().backward()
            optimiser.step()
            with torch.no_grad():
                # As in the generators, a weight lives only while its gradient stands out from sampling noise.
                for name in ("first", "skip"):
                    weights[name].copy_(softshrink(weights[name], rate * settings.sparsity * (batch / count) ** 0.5))
                weights["second"].mul_(1 - rate * (5000 / count) ** 0.5)
                if is_check(step, steps, _CHECKS):
                    held = folds[:, :_MOST_VALIDATION_ROWS]
                    curve.append(float(loss(forward(held), weights["free"], held).mean()))
                    if not curve[-1] < 100:
                        raise TrainingDivergedError("outcome network", "outcome.learning_rate")
                    if curve[-1] == min(curve):
                        best = {name: tensor.detach().clone() for name, tensor in weights.items()}

    weights = best
    out_of_fold = np.empty((count, len(offset)))
    for rows in folds.split(_MOST_VALIDATION_ROWS, 1):
        out_of_fold[rows.numpy()] = forward(rows).numpy()
    arrays = {name: tensor.double().numpy() for name, tensor in best.items()}
    first, skip = np.concatenate(arrays["first"], 1), arrays["skip"].mean(0)
    network = Network(
        first=first.tolist(),
        bias=(arrays["bias"].ravel() - centre @ first).tolist(),
        second=(np.concatenate(arrays["second"]) / FOLDS).tolist(),
        skip=skip.tolist(),
        offset=(arrays["offset"].mean((0, 1)) - centre @ skip).tolist(),
    )
    return CrossFit(network, out_of_fold, arrays["free"].mean(0), curve)
