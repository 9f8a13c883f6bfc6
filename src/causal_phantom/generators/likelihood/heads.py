"""The small networks, or heads, that each predict one variable from the earlier ones."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

IMPOSSIBLE = -1e4
"""A logit that is never drawn. Minus infinity would give NaN when multiplied by zero."""
_BLOCK = 32


class Heads(nn.Module):
    """Variables with one output width. Each has its own hidden units and a linear skip, and shares
    no weight with another, so each can be stopped at its own best checkpoint."""

    mask: Tensor
    """[variable, 1, feature]: one where the feature comes from an earlier variable."""
    padding: Tensor
    variables: Tensor

    def __init__(self, variables: list[int], sizes: list[int], feature_owners: np.ndarray, hidden: int) -> None:
        super().__init__()
        count, width, self.hidden = len(variables), max(sizes), hidden
        self.inputs = int((feature_owners < max(variables)).sum())
        mask = torch.tensor(feature_owners[: self.inputs] < np.array(variables)[:, None])[:, None].float()
        padding = (torch.arange(width) >= torch.tensor(sizes)[:, None]) * IMPOSSIBLE
        for name, buffer in {"mask": mask, "padding": padding, "variables": torch.tensor(variables)}.items():
            self.register_buffer(name, buffer, persistent=False)

        # The first layer holds the hidden units, then the skip, so that one product computes both.
        first = torch.zeros(count, hidden + width, self.inputs)
        fan_in = mask.sum(2, keepdim=True) + 1
        first[:, :hidden] = torch.randn(count, hidden, self.inputs) * mask / fan_in.sqrt()
        self.first = nn.Parameter(first)
        self.bias = nn.Parameter(torch.zeros(count, hidden + width))
        self.second = nn.Parameter(torch.zeros(count, width, hidden))

    @property
    def width(self) -> int:
        return self.second.shape[1]

    def forward(self, features: Tensor) -> Tensor:
        """[variable, output, row], from features laid out as [feature, row]."""
        units = torch.addmm(self.bias.reshape(-1, 1), self.first.flatten(0, 1), features[: self.inputs])
        return self._outputs(units.unflatten(0, self.first.shape[:2]), slice(None))

    def in_turn(self, features: Tensor) -> Iterator[Tensor]:
        """Each variable's outputs, asked for once the caller has filled in the features before it.

        What is known when a block of variables starts is multiplied once for all of them.
        """
        inputs = self.mask.sum((1, 2)).long().tolist()
        for start in range(0, len(inputs), _BLOCK):
            first, known = self.first[start : start + _BLOCK], inputs[start]
            early = first[..., :known].flatten(0, 1) @ features[:known]
            for at, units in enumerate(early.unflatten(0, first.shape[:2]), start):
                late = slice(known, inputs[at])
                units = units.addmm(self.first[at, :, late], features[late])
                yield self._outputs((units + self.bias[at, :, None])[None], slice(at, at + 1))

    def _outputs(self, units: Tensor, part: slice) -> Tensor:
        hidden, skip = units.split([self.hidden, self.width], 1)
        outputs = torch.baddbmm(skip, self.second[part], functional.relu(hidden)) if self.hidden else skip
        return outputs.float() + self.padding[part, :, None]
