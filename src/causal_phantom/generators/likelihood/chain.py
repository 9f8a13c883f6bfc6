"""The chain rule as a model: each encoded variable given the earlier ones, in a few matrix products."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.likelihood.architecture import FEATURES_PER_SCORE, ChainArchitecture, HeadGroup
from causal_phantom.generators.likelihood.heads import Heads
from causal_phantom.generators.rules import InferredRules


class Mixture(NamedTuple):
    """Gaussians, each field laid out as [variable, component, row]."""

    means: Tensor
    log_scales: Tensor
    log_weights: Tensor


class Chain(nn.Module):
    """Softmax for categorical variables, then a mixture of Gaussians for each score.

    The heads read one feature for each level but a variable's first, then three for each score.
    """

    centre: Tensor
    gain: Tensor
    """A feature enters the heads as (feature - centre) * gain."""
    code_offsets: Tensor
    """Added to a variable's code, it gives the position of that level's feature."""
    blanks: Tensor
    forbidden: Tensor
    limits: Tensor

    def __init__(self, encoder: TableEncoder, rules: InferredRules, architecture: ChainArchitecture) -> None:
        super().__init__()
        self.layout = layout = encoder.layout
        self.architecture = architecture
        self.level_features = len(layout.featured)
        score_owners = layout.categoricals + np.arange(layout.numerics).repeat(FEATURES_PER_SCORE)
        feature_owners = np.r_[layout.owners[layout.featured], score_owners]
        self.register_buffer("centre", torch.zeros(len(feature_owners), 1))
        self.register_buffer("gain", torch.ones(len(feature_owners), 1))
        self._register_rules(encoder, rules)

        self.heads = [self._make_heads(group, feature_owners) for group in architecture.groups]
        self.registered = nn.ModuleList(self.heads)  # saved weights go by this name
        self.places = {
            variable: (heads, position)
            for heads in self.heads
            for position, variable in enumerate(heads.variables.tolist())
        }

    def _register_rules(self, encoder: TableEncoder, rules: InferredRules) -> None:
        """What follows from the encoder and the rules, and so is not saved with the weights."""
        layout = self.layout
        arrays = {
            "code_offsets": (layout.offsets[:-1] - np.arange(layout.categoricals) - 1)[:, None],
            "blanks": layout.blanks,
            "forbidden": rules.forbidden(layout).toarray(),
            "limits": rules.score_limits(encoder, self.architecture.score_limit),
        }
        for name, array in arrays.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)

    def _make_heads(self, group: HeadGroup, feature_owners: np.ndarray) -> Heads:
        mixture_outputs = len(Mixture._fields) * self.architecture.components
        outputs = [*self.layout.sizes, *[mixture_outputs] * self.layout.numerics]
        sizes = [outputs[variable] for variable in group.variables]
        return Heads(group.variables, sizes, feature_owners, group.hidden)

    def feature_span(self, variable: int) -> slice:
        """Where a variable's features lie."""
        layout = self.layout
        if variable < layout.categoricals:
            start = layout.offsets[variable] - variable  # each earlier variable has one level without a feature
            return slice(start, start + layout.sizes[variable] - 1)
        start = self.level_features + FEATURES_PER_SCORE * (variable - layout.categoricals)
        return slice(start, start + FEATURES_PER_SCORE)

    def score_features(self, scores: Tensor) -> Tensor:
        """Each score and its two tails. Ranks flatten the extremes, where much of a disease shows."""
        start, gain = self.architecture.tail_start, self.architecture.tail_gain
        return torch.stack([scores, gain * (scores - start).relu(), gain * (-scores - start).relu()], 1).flatten(0, 1)

    def mixture(self, outputs: Tensor) -> Mixture:
        means, log_scales, weights = outputs.split(self.architecture.components, 1)
        # The components move with the first, so that a linear trend is learned once.
        means = torch.cat([means[:, :1], means[:, :1] + means[:, 1:]], 1)
        log_scales = torch.cat([log_scales[:, :1], log_scales[:, :1] + log_scales[:, 1:]], 1)
        return Mixture(means, log_scales.clamp(*self.architecture.log_scale_range), weights.log_softmax(1))

    @torch.no_grad()
    def start_at_marginals(self, data: Encoded) -> None:
        """Set the biases so that training starts from independent variables with the right shares."""
        for variable, size in enumerate(self.layout.sizes):
            codes = data.codes[:, variable]
            counts = torch.tensor(np.bincount(codes[codes >= 0], minlength=size))
            heads, position = self.places[variable]
            heads.bias[position, heads.hidden : heads.hidden + size] = ((counts + 0.5) / len(data)).log().float()
            self.centre[self.feature_span(variable), 0] = counts[1:] / len(data)
        shares = self.centre[: self.level_features]
        # A rare level is seen in few steps, so its weights must travel further in each. The power -1/2 would
        # standardise the flag; -1/4, half way there, was chosen by trial.
        self.gain[: self.level_features] = (4 * shares * (1 - shares)).clamp(min=1e-3) ** -0.25
        components = self.architecture.components
        if self.layout.numerics and components > 1:  # components that started alike would stay alike
            heads = self.heads[-1]
            heads.bias[:, heads.hidden : heads.hidden + components] = torch.linspace(-0.5, 0.5, components)

    @torch.no_grad()
    def blur_shares(self, data: Encoded, blur: float) -> None:
        """Moves each level's share by `blur` times the variance that sampling gave it."""
        for variable, size in enumerate(self.layout.sizes):
            codes = data.codes[:, variable]
            counts = torch.tensor(np.bincount(codes[codes >= 0], minlength=size)).clamp(min=1)
            heads, position = self.places[variable]
            noise = torch.randn(size) * (blur / counts).sqrt()
            heads.bias[position, heads.hidden : heads.hidden + size] += noise.to(heads.bias)

    def losses(self, codes: Tensor, scores: Tensor, known: Tensor) -> Tensor:
        """Each variable's summed negative log-likelihood. Arguments are laid out as [variable, row]."""
        features = self._features(codes, scores)
        total = scores.new_zeros(len(known))
        for heads in self.heads:
            outputs = heads(features)
            if self.layout.numerics and heads is self.heads[-1]:
                means, log_scales, log_weights = self.mixture(outputs)
                standardised = (scores[:, None] - means) * (-log_scales).exp()
                likelihood = (log_weights - log_scales - standardised.square() / 2).logsumexp(1)
            else:
                likelihood = outputs.log_softmax(1).gather(1, codes[heads.variables, None].clamp(min=0))[:, 0]
            total = total.index_add(0, heads.variables, -(likelihood * known[heads.variables]).sum(1))
        return total

    def _features(self, codes: Tensor, scores: Tensor) -> Tensor:
        spare = self.level_features  # one more row, which takes the reference levels and the blanks
        positions = (codes + self.code_offsets).where(codes > 0, spare)
        flags = scores.new_zeros(spare + 1, codes.shape[1]).scatter_(0, positions, 1)
        return torch.cat([flags[:spare], self.score_features(scores)]).sub_(self.centre).mul_(self.gain)
