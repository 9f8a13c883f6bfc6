"""Brings a network's output back to the real marginals, by a map that is fixed once after training."""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor, nn

from causal_phantom.encoding.layout import Encoded, Layout
from causal_phantom.generators.likelihood.chain import chosen_rows

CALIBRATION_ROWS = 20_000
_KNOTS = np.linspace(-3, 3, 25)


class Calibration(nn.Module):
    """The identity until it is fitted."""

    quantiles: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        self.register_buffer("quantiles", torch.tensor(np.tile(_KNOTS, (layout.numerics, 1))))

    def fit(self, logits: Tensor, scores: Tensor) -> None:
        drawn = chosen_rows(self.layout, logits, scores)
        known = ~self.layout.blank(drawn.codes)[:, self.layout.categoricals :]
        for position, rows in enumerate(known.T):
            if rows.sum() >= 200:
                self.quantiles[position] = torch.tensor(np.quantile(drawn.scores[rows, position], ndtr(_KNOTS)))

    def rows(self, logits: Tensor, scores: Tensor) -> Encoded:
        values = scores.cpu().numpy().copy()
        for column, quantiles in zip(values.T, self.quantiles.cpu().numpy(), strict=True):
            column += np.interp(column, quantiles, _KNOTS - quantiles)
        return chosen_rows(self.layout, logits, torch.from_numpy(values))
