"""Brings a network's output back to the real marginals, by a map that is fixed once after training."""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor, nn

from causal_phantom.encoding.layout import Encoded, VariableLayout
from causal_phantom.generators.likelihood.sampling import chosen_rows

CALIBRATION_ROWS = 20_000
_KNOTS, _KNOT_RANGE = 25, 3.0
_FEWEST_DRAWS = 200  # with fewer, the quantiles' own noise would do more harm than the map does good


def calibration_knots() -> list[float]:
    """The normal quantiles at which a new model's scores are matched."""
    return np.linspace(-_KNOT_RANGE, _KNOT_RANGE, _KNOTS).tolist()


class Calibration(nn.Module):
    """Quantile mapping of each score onto the standard normal. The identity until it is fitted."""

    quantiles: Tensor

    def __init__(self, layout: VariableLayout, knots: list[float]) -> None:
        super().__init__()
        self.layout, self.knots = layout, np.array(knots)
        self.register_buffer("quantiles", torch.tensor(np.tile(self.knots, (layout.numerics, 1))))

    def fit(self, logits: Tensor, scores: Tensor) -> None:
        drawn = chosen_rows(self.layout, logits, scores)
        known = ~self.layout.blank(drawn.codes)[:, self.layout.categoricals :]
        for position, rows in enumerate(known.T):
            if rows.sum() >= _FEWEST_DRAWS:
                self.quantiles[position] = torch.tensor(np.quantile(drawn.scores[rows, position], ndtr(self.knots)))

    def rows(self, logits: Tensor, scores: Tensor) -> Encoded:
        values = scores.cpu().numpy().copy()
        for column, quantiles in zip(values.T, self.quantiles.cpu().numpy(), strict=True):
            column += np.interp(column, quantiles, self.knots - quantiles)
        return chosen_rows(self.layout, logits, torch.from_numpy(values))
