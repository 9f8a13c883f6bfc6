"""What holds a chain's weights back. Weak relations go first, and those with the treatment last.

The constants were chosen by trial on the benchmark tables.
"""

import math

import torch

from causal_phantom.generators.likelihood.chain import Chain
from causal_phantom.generators.likelihood.schedule import Schedule
from causal_phantom.runtime.torch_helpers import Penalty

_STANDARD_ERRORS = 2.0  # that a weight's gradient must exceed, at a sparsity of 1
# A weight of many standard errors gives away no less for being shrunk, so the threshold fades beyond this many.
_KNEE = 3.0
_TREATMENT_SHARE = 0.05  # of the penalty, at a sparsity of 1
_HIDDEN_DECAY = 0.2
_SKIP_DECAY = 0.05
# Each level of a wide variable, such as a ZIP area, is learned from few people, and is what singles them out.
_MANY_LEVELS, _WIDE_SPARSITY = 32, 2.0


def chain_penalties(chain: Chain, schedule: Schedule, rows: int, treatment: int | None) -> list[Penalty]:
    """`treatment` is that variable's number."""
    threshold = _STANDARD_ERRORS * schedule.sparsity * math.sqrt(min(schedule.batch / rows, 1))
    penalties = []
    for heads in chain.heads:
        first = heads.first.detach()
        hidden, skip = first.split([heads.hidden, heads.width], 1)
        shares = torch.ones_like(skip[:, :1])
        if treatment is not None:
            spared = min(_TREATMENT_SHARE * schedule.sparsity, 1)
            shares[..., chain.feature_span(treatment)] = spared
            shares[heads.variables == treatment] = spared
        own, knee = threshold * (_WIDE_SPARSITY if heads.width > _MANY_LEVELS else 1), _KNEE / rows**0.5
        penalties += [
            Penalty(hidden, own, schedule.decay * _HIDDEN_DECAY, knee),
            Penalty(skip, own * shares, schedule.decay * _SKIP_DECAY * shares, knee),
            Penalty(heads.second, decay=schedule.decay * _HIDDEN_DECAY),
        ]
    return penalties
