"""What holds a chain's weights back. Weak relations go first, and those with the treatment last.

The constants were chosen by trial on the benchmark tables.
"""

import math

import torch

from causal_phantom.generators.likelihood.chain import Chain
from causal_phantom.generators.likelihood.heads import Heads
from causal_phantom.generators.likelihood.schedule import Schedule
from causal_phantom.runtime.torch_helpers import Penalty

_STANDARD_ERRORS = 1.8  # that a weight's gradient must exceed, at a sparsity of 1
# A weight of many standard errors gives away no less for being shrunk, so the threshold fades beyond this many.
_KNEE = 3.0
_RARITY_POWER = 0.3  # a rare level needs more evidence, since its few holders are the easiest to find
_TREATMENT_SHARE = 0.08  # of the penalty
_HIDDEN_DECAY = 0.2
_SKIP_DECAY = 0.05
# Each level of a wide variable, such as a ZIP area, is learned from few people, and is what singles them out.
_MANY_LEVELS, _WIDE_SPARSITY = 32, 2.0


def chain_penalties(chain: Chain, schedule: Schedule, rows: int, treatment: int | None) -> list[Penalty]:
    """`treatment` is that variable's number. The chain must stand at its marginals."""
    penalties = []
    for heads in chain.heads:
        hidden, skip = heads.first.detach().split([heads.hidden, heads.width], 1)
        gain, rarity = chain.gain[: heads.inputs, 0], _output_rarity(chain, heads)
        spared = torch.ones_like(skip[:, :1])
        if treatment is not None:
            spared[..., chain.feature_span(treatment)] = _TREATMENT_SHARE
            spared[heads.variables == treatment] = _TREATMENT_SHARE
        errors = _STANDARD_ERRORS * schedule.sparsity * (_WIDE_SPARSITY if heads.width > _MANY_LEVELS else 1)
        for weights, outputs, shares, decay in (
            (hidden, rarity.amin(1, keepdim=True), 1.0, _HIDDEN_DECAY),
            (skip, rarity, spared, _SKIP_DECAY),
        ):
            threshold = errors * shares * (gain**2 * outputs) ** _RARITY_POWER * math.sqrt(schedule.batch / rows)
            knee = _KNEE * gain * outputs / rows**0.5
            penalties.append(Penalty(weights, threshold, schedule.decay * decay * shares, knee))
        penalties.append(Penalty(heads.second, decay=schedule.decay * _HIDDEN_DECAY))
    return penalties


def _output_rarity(chain: Chain, heads: Heads) -> torch.Tensor:
    """[variable, output, 1]: how many times larger a weight's standard error is than for a level that half have."""
    logits = heads.bias[:, heads.hidden :].detach() + heads.padding
    if chain.layout.numerics and heads is chain.heads[-1]:
        return torch.ones_like(logits)[..., None]
    shares = logits.softmax(1)
    return (4 * shares * (1 - shares)).clamp(min=1e-3)[..., None] ** -0.5
