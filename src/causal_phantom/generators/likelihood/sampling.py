"""Draws rows from a chain, one variable after another, within the inferred rules."""

import numpy as np
import torch
from torch import Tensor

from causal_phantom.encoding.layout import Encoded, VariableLayout
from causal_phantom.generators.likelihood.chain import Chain, Mixture
from causal_phantom.generators.likelihood.heads import IMPOSSIBLE
from causal_phantom.runtime.torch_helpers import gumbel_noise


@torch.no_grad()
def draw_from(chain: Chain, count: int) -> tuple[Tensor, Tensor]:
    """Perturbed logits [row, level], whose largest in each variable is the drawn level, and scores.

    Both are drawn for blank variables too, in case a later correction fills the gap.
    """
    rows = _PartialRows(chain, count)
    outputs_of = {heads: heads.in_turn(rows.features) for heads in chain.heads}
    for variable in range(len(chain.layout.sources)):
        heads, _ = chain.places[variable]
        draw = rows.draw_level if variable < chain.layout.categoricals else rows.draw_score
        draw(variable, next(outputs_of[heads]))
    return rows.logits.T, rows.scores.T


def chosen_rows(layout: VariableLayout, logits: Tensor, scores: Tensor) -> Encoded:
    """The encoded rows that perturbed logits and scores stand for."""
    values = logits.cpu().numpy()
    codes = np.zeros((len(values), layout.categoricals), np.int32)
    for variable in range(layout.categoricals):
        codes[:, variable] = values[:, layout.offsets[variable] : layout.offsets[variable + 1]].argmax(1)
    return layout.blanked(codes, scores.cpu().numpy())


class _PartialRows:
    """Rows whose earlier variables are drawn. Every tensor has one column for each row."""

    def __init__(self, chain: Chain, count: int) -> None:
        layout, device = chain.layout, chain.centre.device
        self.chain = chain
        self.features = (-chain.centre * chain.gain).repeat(1, count)
        self.logits = gumbel_noise((layout.levels, count), device)
        self.scores = torch.zeros(layout.numerics, count, device=device)
        self.blank = torch.zeros(len(layout.sources), count, dtype=torch.bool, device=device)
        self.held = torch.zeros(layout.levels, count, device=device)

    def draw_level(self, variable: int, outputs: Tensor) -> None:
        layout = self.chain.layout
        levels = slice(*layout.offsets[variable : variable + 2])
        self.logits[levels] += outputs[0, : layout.sizes[variable]]
        self._rule_out_forbidden(levels)
        drawn = self.logits[levels].max(0, keepdim=True).indices
        self.held[levels].scatter_(0, drawn, ~self.blank[[variable]] * 1.0)
        span = self.chain.feature_span(variable)
        self.features[span] += self.held[levels][1:] * self.chain.gain[span]
        self._blank_later_variables(levels)

    def draw_score(self, variable: int, outputs: Tensor) -> None:
        chain = self.chain
        position = variable - chain.layout.categoricals
        self.scores[position] = _draw_truncated(chain.mixture(outputs), *self._score_range(position))
        known = self.scores[[position]] * ~self.blank[variable]
        self.features[chain.feature_span(variable)] += chain.score_features(known)

    def _rule_out_forbidden(self, levels: slice) -> None:
        """A row cannot take a level that never goes with one that it already holds."""
        forbidden = self.chain.forbidden[:, levels]
        earlier = forbidden.any(1)
        self.logits[levels] += IMPOSSIBLE * (forbidden[earlier].T @ self.held[earlier])

    def _blank_later_variables(self, levels: slice) -> None:
        """A gap or a spike leaves its column without a score."""
        blanks = self.chain.blanks[levels]
        later = blanks.any(0)
        self.blank[later] |= blanks[:, later].T.float() @ self.held[levels] > 0

    def _score_range(self, position: int) -> tuple[Tensor, Tensor]:
        """The lowest and highest score that each row's levels allow."""
        limits, widest = self.chain.limits[:, position], self.chain.architecture.score_limit
        low, high = (torch.full_like(self.scores[position], end) for end in (-widest, widest))
        for level in (limits.abs() < widest).any(0).nonzero()[:, 0]:
            low = torch.where(self.held[level] > 0, low.clamp(min=limits[0, level]), low)
            high = torch.where(self.held[level] > 0, high.clamp(max=limits[1, level]), high)
        return low, high


def _draw_truncated(mixture: Mixture, low: Tensor, high: Tensor) -> Tensor:
    """Pick a component by its mass between the limits, then invert its distribution function there."""
    means, scales, weights = mixture.means[0], mixture.log_scales[0].exp(), mixture.log_weights[0].exp()
    first, last = torch.special.ndtr((low - means) / scales), torch.special.ndtr((high - means) / scales)
    mass = (weights * (last - first).clamp(min=1e-20)).cumsum(0)
    component = (mass[:-1] < torch.rand_like(low) * mass[-1]).sum(0, keepdim=True)
    options = means + scales * torch.special.ndtri(first + torch.rand_like(low) * (last - first))
    return options.gather(0, component)[0].clamp(low, high)
