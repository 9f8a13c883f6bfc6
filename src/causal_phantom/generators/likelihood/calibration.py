"""Brings a network's output back to the real marginals, by a map that is fixed once after training."""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor, nn

from causal_phantom.encoding.layout import Encoded, VariableLayout
from causal_phantom.generators.likelihood.sampling import chosen_rows

_KNOTS, _KNOT_RANGE = 25, 3.0
_FEWEST_DRAWS = 200  # with fewer, the quantiles' own noise would do more harm than the map does good


def calibration_rows(people: int) -> int:
    """Enough draws that their noise is small beside the cohort's own."""
    return int(np.clip(10 * people, 5000, 20_000))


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

    def fit(self, logits: Tensor, scores: Tensor, people: int, blur: float) -> None:
        """`blur` moves each curve by that multiple of the variance that sampling `people` gave it."""
        drawn = chosen_rows(self.layout, logits, scores)
        known = ~self.layout.blank(drawn.codes)[:, self.layout.categoricals :]
        for position, rows in enumerate(known.T):
            if rows.sum() >= _FEWEST_DRAWS:
                shares = self._shares(people * rows.mean(), blur)
                self.quantiles[position] = torch.tensor(np.quantile(drawn.scores[rows, position], shares))

    def _shares(self, people: float, blur: float) -> np.ndarray:
        """The share below each knot, as a sample of people / blur would show it."""
        shares = ndtr(self.knots)
        if not blur:
            return shares
        between = torch.tensor(np.diff(np.r_[0, shares, 1]) * people / blur)
        return torch.distributions.Dirichlet(between).sample().cumsum(0)[:-1].clamp(0, 1).numpy()

    def rows(self, logits: Tensor, scores: Tensor) -> Encoded:
        values = scores.cpu().numpy().copy()
        for column, quantiles in zip(values.T, self.quantiles.cpu().numpy(), strict=True):
            column += np.interp(column, quantiles, self.knots - quantiles)
        return chosen_rows(self.layout, logits, torch.from_numpy(values))
