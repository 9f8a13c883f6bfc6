"""A network for each encoded variable given the earlier ones, all evaluated in a few matrix products."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.layout import SCORE_LIMIT, Encoded, Layout
from causal_phantom.generators.rules import InferredRules
from causal_phantom.runtime.torch_helpers import gumbel_noise

_IMPOSSIBLE = -1e4
_MOST_HIDDEN_WEIGHTS = 3_000_000
_BLOCK = 32


def _score_features(scores: Tensor) -> Tensor:
    """Each score and its two tails. Ranks flatten the extremes, where much of a disease shows."""
    return torch.stack([scores, 3 * (scores - 1).relu(), 3 * (-scores - 1).relu()], 1).flatten(0, 1)


class Heads(nn.Module):
    """Variables with one output width. Each has its own hidden units and a linear skip, and shares
    no weight with another, so each can be stopped at its own best epoch."""

    reach: Tensor
    padding: Tensor
    variables: Tensor

    def __init__(self, variables: list[int], sizes: list[int], owners: np.ndarray, hidden: int) -> None:
        super().__init__()
        count, width, self.hidden = len(variables), max(sizes), hidden
        self.inputs = int((owners < max(variables)).sum())
        reach = torch.tensor(owners[: self.inputs] < np.array(variables)[:, None])[:, None].float()
        padding = (torch.arange(width) >= torch.tensor(sizes)[:, None]) * _IMPOSSIBLE
        for name, buffer in {"reach": reach, "padding": padding, "variables": torch.tensor(variables)}.items():
            self.register_buffer(name, buffer, persistent=False)
        first = torch.zeros(count, hidden + width, self.inputs)
        first[:, :hidden] = torch.randn(count, hidden, self.inputs) * reach / (reach.sum(2, keepdim=True) + 1).sqrt()
        self.first = nn.Parameter(first)
        self.bias = nn.Parameter(torch.zeros(count, hidden + width))
        self.second = nn.Parameter(torch.zeros(count, width, hidden))

    def forward(self, features: Tensor) -> Tensor:
        """[variable, output, row], from features laid out as [feature, row]."""
        units = torch.addmm(self.bias.reshape(-1, 1), self.first.flatten(0, 1), features[: self.inputs])
        return self._outputs(units.unflatten(0, self.first.shape[:2]), slice(None))

    def in_turn(self, features: Tensor) -> Iterator[Tensor]:
        """Each variable's outputs, asked for once the caller has filled in the features before it.

        What is known when a block of variables starts is multiplied once for all of them.
        """
        reaches = self.reach.sum((1, 2)).long().tolist()
        for start in range(0, len(reaches), _BLOCK):
            first, known = self.first[start : start + _BLOCK], reaches[start]
            early = first[..., :known].flatten(0, 1) @ features[:known]
            for at, units in enumerate(early.unflatten(0, first.shape[:2]), start):
                units = units.addmm(self.first[at, :, known : reaches[at]], features[known : reaches[at]])
                yield self._outputs((units + self.bias[at, :, None])[None], slice(at, at + 1))

    def _outputs(self, units: Tensor, part: slice) -> Tensor:
        hidden, skip = units.split([self.hidden, self.second.shape[1]], 1)
        outputs = torch.baddbmm(skip, self.second[part], functional.relu(hidden)) if self.hidden else skip
        return outputs.float() + self.padding[part, :, None]


class Chain(nn.Module):
    """Softmax for categorical variables, then a mixture of Gaussians for each score."""

    centre: Tensor
    gain: Tensor
    slots: Tensor
    blanks: Tensor
    forbidden: Tensor
    limits: Tensor

    def __init__(self, encoder: TableEncoder, rules: InferredRules, hidden: int, components: int) -> None:
        """With one component, the scores are linear in the earlier variables."""
        super().__init__()
        self.layout = layout = encoder.layout
        self.components = components
        self.featured = len(layout.featured)
        owners = np.r_[layout.owners[layout.featured], layout.categoricals + np.arange(layout.numerics).repeat(3)]
        hidden = min(hidden, _MOST_HIDDEN_WEIGHTS // max(len(owners) * len(layout.sources), 1))
        slots = torch.tensor(layout.offsets[:-1] - np.arange(layout.categoricals) - 1)
        self.register_buffer("centre", torch.zeros(len(owners), 1))
        self.register_buffer("gain", torch.ones(len(owners), 1))
        self.register_buffer("slots", slots[:, None], persistent=False)
        self.register_buffer("blanks", torch.tensor(layout.blanks), persistent=False)
        self.register_buffer("forbidden", torch.tensor(rules.forbidden(layout).toarray()), persistent=False)
        self.register_buffer("limits", torch.tensor(rules.score_limits(encoder)), persistent=False)

        def width_class(variable: int) -> int:
            return (layout.sizes[variable] - 1).bit_length() // 2

        by_width = groupby(sorted(range(layout.categoricals), key=width_class), width_class)
        groups = [list(members) for _, members in by_width]
        self.heads = [Heads(group, [layout.sizes[v] for v in group], owners, hidden) for group in groups]
        if layout.numerics:
            scores = list(range(layout.categoricals, len(layout.sources)))
            self.heads.append(Heads(scores, [3 * components] * len(scores), owners, hidden * (components > 1)))
        self.registered = nn.ModuleList(self.heads)
        self.places = {v: (head, slice(i, i + 1)) for head in self.heads for i, v in enumerate(head.variables.tolist())}

    @torch.no_grad()
    def start_at_marginals(self, data: Encoded) -> None:
        for variable, size in enumerate(self.layout.sizes):
            codes = data.codes[:, variable]
            counts = torch.tensor(np.bincount(codes[codes >= 0], minlength=size))
            head, part = self.places[variable]
            head.bias[part, head.hidden : head.hidden + size] = ((counts + 0.5) / len(data)).log().float()
            start = int(self.slots[variable]) + 1
            self.centre[start : start + size - 1, 0] = counts[1:] / len(data)
        shares = self.centre[: self.featured]
        # A rare level is seen in few steps, so its weights must travel further in each.
        self.gain[: self.featured] = (4 * shares * (1 - shares)).clamp(min=1e-3) ** -0.25
        if self.layout.numerics and self.components > 1:
            head = self.heads[-1]
            head.bias[:, head.hidden : head.hidden + self.components] = torch.linspace(-0.5, 0.5, self.components)

    def _mixture(self, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        means, log_scales, weights = outputs.split(self.components, 1)
        # The components move with the first, so that a linear trend is learned once.
        means = torch.cat([means[:, :1], means[:, :1] + means[:, 1:]], 1)
        log_scales = torch.cat([log_scales[:, :1], log_scales[:, :1] + log_scales[:, 1:]], 1)
        return means, log_scales.clamp(-4, 1.5), weights.log_softmax(1)

    def losses(self, codes: Tensor, scores: Tensor, known: Tensor) -> Tensor:
        """Each variable's summed negative log-likelihood. Arguments are laid out as [variable, row]."""
        spare = self.featured  # takes the reference levels and blanks
        flags = scores.new_zeros(spare + 1, codes.shape[1]).scatter_(0, (codes + self.slots).where(codes > 0, spare), 1)
        features = torch.cat([flags[:spare], _score_features(scores)]).sub_(self.centre).mul_(self.gain)
        total = scores.new_zeros(len(known))
        for head in self.heads:
            outputs = head(features)
            if self.layout.numerics and head is self.heads[-1]:
                means, log_scales, weights = self._mixture(outputs)
                gaps = (scores[:, None] - means) * (-log_scales).exp()
                likelihood = (weights - log_scales - gaps.square() / 2).logsumexp(1)
            else:
                likelihood = outputs.log_softmax(1).gather(1, codes[head.variables, None].clamp(min=0))[:, 0]
            total = total.index_add(0, head.variables, -(likelihood * known[head.variables]).sum(1))
        return total

    @torch.no_grad()
    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """Perturbed logits [row, level], whose largest in each variable is the drawn level, and scores.

        Both are drawn for blank variables too, in case a later correction fills the gap.
        """
        layout, device = self.layout, self.centre.device
        features = (-self.centre * self.gain).repeat(1, count)
        logits = gumbel_noise((layout.levels, count), device)
        scores = torch.zeros(layout.numerics, count, device=device)
        blank = torch.zeros(len(layout.sources), count, dtype=torch.bool, device=device)
        held = torch.zeros(layout.levels, count, device=device)
        turns = {head: head.in_turn(features) for head in self.heads}
        for variable in range(len(layout.sources)):
            outputs = next(turns[self.places[variable][0]])
            if variable < layout.categoricals:
                start, end = layout.offsets[variable : variable + 2]
                rivals = self.forbidden[:, start:end].any(1)
                logits[start:end] += outputs[0, : end - start]
                logits[start:end] += _IMPOSSIBLE * (self.forbidden[rivals, start:end].T @ held[rivals])
                held[start:end].scatter_(0, logits[start:end].max(0, keepdim=True).indices, ~blank[[variable]] * 1.0)
                features[start - variable : end - variable - 1] += (
                    held[start + 1 : end] * self.gain[start - variable : end - variable - 1]
                )
                targets = self.blanks[start:end].any(0)
                blank[targets] |= self.blanks[start:end, targets].T.float() @ held[start:end] > 0
            else:
                position = variable - layout.categoricals
                scores[position] = self._draw_score(outputs, self.limits[:, position], held)
                start = self.featured + 3 * position
                features[start : start + 3] += _score_features(scores[[position]] * ~blank[variable])
        return logits.T, scores.T

    def _draw_score(self, outputs: Tensor, limits: Tensor, held: Tensor) -> Tensor:
        """From the mixture, cut to the limits that each row's levels set."""
        means, log_scales, weights = (values[0] for values in self._mixture(outputs))
        low, high = torch.full_like(means[0], -SCORE_LIMIT), torch.full_like(means[0], SCORE_LIMIT)
        for level in (limits.abs() < SCORE_LIMIT).any(0).nonzero()[:, 0]:
            low = torch.where(held[level] > 0, low.clamp(min=limits[0, level]), low)
            high = torch.where(held[level] > 0, high.clamp(max=limits[1, level]), high)
        scales = log_scales.exp()
        first, last = torch.special.ndtr((low - means) / scales), torch.special.ndtr((high - means) / scales)
        mass = (weights.exp() * (last - first).clamp(min=1e-20)).cumsum(0)
        component = (mass[:-1] < torch.rand_like(low) * mass[-1]).sum(0, keepdim=True)
        options = means + scales * torch.special.ndtri(first + torch.rand_like(low) * (last - first))
        return options.gather(0, component)[0].clamp(low, high)


def chosen_rows(layout: Layout, logits: Tensor, scores: Tensor) -> Encoded:
    """The encoded rows that perturbed logits and scores stand for."""
    values = logits.cpu().numpy()
    codes = np.zeros((len(values), layout.categoricals), np.int32)
    for variable in range(layout.categoricals):
        codes[:, variable] = values[:, layout.offsets[variable] : layout.offsets[variable + 1]].argmax(1)
    return layout.blanked(codes, scores.cpu().numpy())
