"""Encoded rows as differentiable tensors, and what a critic sees of them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from causal_phantom.encoding.layout import Encoded, VariableLayout


class Rows(NamedTuple):
    flags: Tensor
    """One-hot levels; all zero in a blank variable."""
    scores: Tensor


class OneHot(nn.Module):
    """Codes or logits to one-hot rows."""

    owners: Tensor
    offsets: Tensor
    gates: Tensor
    """The levels that leave a later variable blank."""
    blanks: Tensor

    def __init__(self, layout: VariableLayout) -> None:
        super().__init__()
        self.levels, self.variables = layout.levels, layout.categoricals
        gates = np.flatnonzero(layout.blanks.any(1))
        buffers = {"owners": layout.owners, "offsets": layout.offsets[:-1], "gates": gates}
        for name, array in {**buffers, "blanks": layout.blanks[gates].astype(np.float32)}.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)

    def of_encoded(self, data: Encoded) -> Rows:
        codes, scores = (torch.tensor(array, device=self.offsets.device) for array in (data.codes, data.scores))
        slots = (codes + self.offsets).where(codes >= 0, self.levels)
        return Rows(scores.new_zeros(len(codes), self.levels + 1).scatter_(1, slots, 1)[:, :-1], scores)

    def of_logits(self, logits: Tensor, scores: Tensor) -> Rows:
        """Hard choices, with the softmax's gradient where the logits have one: the straight-through estimator."""
        by_level = logits.T.contiguous()
        owners = self.owners[:, None].expand_as(by_level)
        empty = logits.new_zeros(self.variables, len(logits))
        top = empty.scatter_reduce(0, owners, by_level.detach(), "amax", include_self=False)[self.owners]
        flags = (by_level == top).float()
        if logits.requires_grad:
            weights = (by_level - top).clamp(min=-30).exp()
            soft = weights / empty.index_add(0, self.owners, weights).index_select(0, self.owners)
            flags = flags + soft - soft.detach()
        filled = self.blanks.T @ flags[self.gates].detach() == 0
        return Rows((flags * filled[self.owners]).T, scores * filled[self.variables :].T)


class CriticView(nn.Module):
    """Flags, scores, and the scores again with all linear structure taken out.

    The critic's slope is limited, so it could not otherwise see an error in a tight relation.
    """

    centre: Tensor
    whitening: Tensor

    def __init__(self, layout: VariableLayout, flag_gain: float) -> None:
        super().__init__()
        self.flag_gain = flag_gain
        self.levels, self.width = layout.levels, layout.levels + 2 * layout.numerics
        self.register_buffer("centre", torch.zeros(layout.levels + layout.numerics))
        self.register_buffer("whitening", torch.zeros(len(self.centre), layout.numerics))

    def fit(self, rows: Rows) -> None:
        """Cholesky whitening of the scores, with a small ridge because each variable's flags sum to one."""
        table = torch.cat(rows, 1)
        self.centre.copy_(table.mean(0))
        table -= table.mean(0)
        identity = torch.eye(table.shape[1], dtype=torch.float64)
        lower = torch.linalg.cholesky((table.T @ table / len(table)).double() + 0.01 * identity)
        self.whitening.copy_(torch.linalg.solve_triangular(lower.T, identity[:, self.levels :], upper=True))

    def forward(self, rows: Rows) -> Tensor:
        table = torch.cat(rows, 1) - self.centre
        return torch.cat([self.flag_gain * table[:, : self.levels], rows.scores, table @ self.whitening], 1)
