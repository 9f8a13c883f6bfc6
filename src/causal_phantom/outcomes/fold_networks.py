"""Trains the networks of all cross-fitting folds at once, as one batch of matrix products.

The steps, the batch and the decay follow the number of rows by formulas chosen by trial on the benchmark tables.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, silu

from causal_phantom.core.errors import TrainingDivergedError
from causal_phantom.outcomes.inputs import Features, dense_and_flags
from causal_phantom.runtime.torch_helpers import Penalty, is_checkpoint, soft_threshold_steps

_CHECKPOINTS = 20
_MOST_VALIDATION_ROWS = 5000
_UNIT_ROWS = 5000
_RECALIBRATION_SD = 0.3
_LARGEST_LOSS = 100  # targets are standardised, so a sound loss is near 1


class FoldNetworks:
    """The first axis of every weight is the fold that the network does not train on."""

    def __init__(
        self, features: Features, folds: np.ndarray, hidden: int, offset: np.ndarray, free: np.ndarray
    ) -> None:
        dense, self._flags = dense_and_flags(features)
        count, width = len(folds), dense.shape[1]
        self.centre = dense.mean(0)
        self.flag_shares = np.zeros(0) if self._flags is None else self._flags.sum(axis=0) / len(dense)
        self._inputs = torch.from_numpy(dense - self.centre)
        self._folds = torch.from_numpy(folds)
        self._weights = {
            "first": torch.randn(count, width, hidden) / width**0.5,
            "bias": torch.zeros(count, 1, hidden),
            "second": torch.zeros(count, hidden, len(offset)),
            "skip": torch.zeros(count, width, len(offset)),
            "flag_skip": torch.zeros(count, len(self.flag_shares), len(offset)),
            "offset": torch.tensor(offset).float().repeat(count, 1, 1),
            "free": torch.tensor(free).float().repeat(count, 1),
        }

    def fit(
        self, loss: Callable[[Tensor, Tensor, Tensor], Tensor], steps: int | None, learning_rate: float, sparsity: float
    ) -> list[float]:
        """Keeps the checkpoint with the least out-of-fold loss, and returns that loss at every checkpoint."""
        people = len(self._inputs)
        steps = steps or int(600 * (people / _UNIT_ROWS) ** 0.25)
        batch = int(np.clip(3 * people**0.5, 64, 1024))
        training_rows = self._other_folds()

        def mean_loss(rows: Tensor) -> Tensor:
            return loss(self._outputs(rows), self._weights["free"], rows).mean()

        def batch_loss() -> Tensor:
            return mean_loss(training_rows.gather(1, torch.randint(training_rows.shape[1], (len(self._folds), batch))))

        training = soft_threshold_steps(
            [weights.requires_grad_() for weights in self._weights.values()],
            batch_loss,
            self._penalties(sparsity * (batch / people) ** 0.5, decay=(_UNIT_ROWS / people) ** 0.5),
            steps=steps,
            learning_rate=learning_rate,
            description="Fitting the outcome network",
        )
        best, curve = self._weights, list[float]()
        for step, _ in enumerate(training):
            if is_checkpoint(step, steps, _CHECKPOINTS):
                with torch.no_grad():
                    curve.append(float(mean_loss(self._folds[:, :_MOST_VALIDATION_ROWS])))
                if not curve[-1] < _LARGEST_LOSS:
                    raise TrainingDivergedError("outcome network", "outcome.learning_rate")
                if curve[-1] == min(curve):
                    best = {name: weights.detach().clone() for name, weights in self._weights.items()}
        self._weights = best
        self._recalibrate(loss)
        return curve

    def _recalibrate(self, loss: Callable[[Tensor, Tensor, Tensor], Tensor]) -> None:
        """Stretches each output to fit out of fold. Penalties flatten a network, which leaves confounding behind."""
        weights, rows = self._weights, self._folds[:, :_MOST_VALIDATION_ROWS]
        outputs = self._outputs(rows)
        centre = outputs.mean((0, 1))
        changes = [
            torch.zeros(size, requires_grad=True) for size in (len(centre), len(centre), weights["free"].shape[1])
        ]
        stretch, shift, free = changes
        optimiser = torch.optim.LBFGS(changes, max_iter=15, line_search_fn="strong_wolfe")

        def objective() -> Tensor:
            optimiser.zero_grad()
            prior = torch.cat(changes).square().sum() / (2 * _RECALIBRATION_SD**2 * rows.numel())
            total = loss(outputs + stretch * (outputs - centre) + shift, weights["free"] + free, rows).mean() + prior
            total.backward()
            return total

        optimiser.step(objective)
        with torch.no_grad():
            weights["offset"] += stretch * (weights["offset"] - centre) + shift
            weights["second"] *= 1 + stretch
            weights["skip"] *= 1 + stretch
            weights["flag_skip"] *= 1 + stretch
            weights["free"] += free

    def out_of_fold(self) -> np.ndarray:
        """[row, output], each row from the network of its own fold."""
        outputs = np.empty((len(self._inputs), self._weights["offset"].shape[2]))
        for rows in self._folds.split(_MOST_VALIDATION_ROWS, 1):
            outputs[rows.numpy()] = self._outputs(rows).numpy()
        return outputs

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weights.double().numpy() for name, weights in self._weights.items()}

    def _outputs(self, rows: Tensor) -> Tensor:
        """[fold, row, output], from row numbers laid out as [fold, row]."""
        inputs, weights = self._inputs[rows], self._weights
        units = silu(torch.baddbmm(weights["bias"], inputs, weights["first"]))
        outputs = torch.baddbmm(weights["offset"], inputs, weights["skip"]) + units @ weights["second"]
        return outputs + self._from_flags(rows) if len(self.flag_shares) else outputs

    def _from_flags(self, rows: Tensor) -> Tensor:
        """The sum of the weights of each row's flags, less its mean, since flags are not centred."""
        assert self._flags is not None
        held, weights = self._flags[rows.numpy().ravel()], self._weights["flag_skip"]
        folds = np.repeat(np.arange(len(rows)), np.diff(held.indptr[:: rows.shape[1]]))
        places, starts = torch.from_numpy(folds * held.shape[1] + held.indices), torch.from_numpy(held.indptr[:-1])
        sums = embedding_bag(places, weights.flatten(0, 1), starts.long(), mode="sum")
        return sums.view(*rows.shape, -1) - torch.from_numpy(self.flag_shares).float()[None] @ weights

    def _other_folds(self) -> Tensor:
        folds = self._folds
        return torch.stack([torch.cat([*folds[:fold], *folds[fold + 1 :]]) for fold in range(len(folds))])

    def _penalties(self, threshold: float, decay: float) -> list[Penalty]:
        return [
            Penalty(self._weights["first"], threshold=threshold),
            Penalty(self._weights["skip"], threshold=threshold),
            Penalty(self._weights["flag_skip"], threshold=threshold),
            Penalty(self._weights["second"], decay=decay),
        ]
