"""The layers of the GANs in the benchmark of Yan et al. (2022)."""

import torch
from torch import Tensor, nn

from causal_phantom.encoding.layout import VariableLayout
from causal_phantom.generators.gans.views import OneHot, Rows
from causal_phantom.runtime.torch_helpers import gumbel_noise


class RowFeatures(nn.Module):
    """Rows as the networks see them: scores, and a flag for each level but a variable's commonest."""

    featured: Tensor

    def __init__(self, layout: VariableLayout, largest_logit: float) -> None:
        super().__init__()
        self.largest_logit = largest_logit
        self.one_hot, self.width = OneHot(layout), len(layout.featured) + layout.numerics
        self.register_buffer("featured", torch.tensor(layout.featured), persistent=False)

    def forward(self, rows: Rows) -> Tensor:
        return torch.cat([rows.flags.index_select(1, self.featured), rows.scores], 1)

    def _split(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        some = outputs[:, : len(self.featured)].clamp(-self.largest_logit, self.largest_logit)
        logits = outputs.new_zeros(len(outputs), self.one_hot.levels).index_copy(1, self.featured, some)
        return logits, outputs[:, len(self.featured) :]

    def draw(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Logits with Gumbel noise, and scores. Rounding, as the papers do, would lose every rare level."""
        logits, scores = self._split(outputs)
        return logits + gumbel_noise(logits.shape, logits.device), scores

    def errors(self, outputs: Tensor, rows: Rows) -> Tensor:
        """For each row, the cross-entropy of its levels plus the squared error of its scores."""
        logits, scores = self._split(outputs)
        totals = logits.new_zeros(len(logits), self.one_hot.variables).index_add(1, self.one_hot.owners, logits.exp())
        cross_entropy = totals.log().index_select(1, self.one_hot.owners) - logits
        return (cross_entropy * rows.flags).sum(1) + (scores - rows.scores).square().sum(1)

    def outputs_for_marginals(self, rows: Rows) -> Tensor:
        """The outputs that give each level its share of `rows`."""
        logs = (rows.flags.sum(0) + 0.5).log()
        logits = logs - logs[self.one_hot.offsets][self.one_hot.owners]
        return torch.cat([logits[self.featured], rows.scores.mean(0)])


class Residual(nn.Module):
    def __init__(self, width: int, norm: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(nn.Linear(width, width), norm, nn.ReLU())

    def forward(self, units: Tensor) -> Tensor:
        return units + self.branch(units)


def generator_layers(width: int, depth: int) -> list[nn.Module]:
    # Running statistics would not fit the averaged weights, so sampling uses large batches instead.
    return [Residual(width, nn.BatchNorm1d(width, track_running_stats=False)) for _ in range(depth)]


class WithBatchMean(nn.Module):
    """medGAN's minibatch averaging: a first layer that also sees the mean of its batch."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.own, self.shared = nn.Linear(inputs, width), nn.Linear(inputs, width, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        return self.own(rows) + self.shared(rows.mean(0))
