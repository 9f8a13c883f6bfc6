"""What gives a chain's weights their shapes and their meaning. It is chosen before training and saved with them.

The numbers here were chosen by trial on the benchmark tables. Changing one affects new models only.
"""

from itertools import groupby
from typing import Self

from pydantic import BaseModel

from causal_phantom.encoding.layout import SCORE_LIMIT, VariableLayout

FEATURES_PER_SCORE = 3
"""The score and its two tails. This is part of the model format, not a number to tune."""

_MOST_HIDDEN_WEIGHTS = 3_000_000  # bounds time and memory, which grow with the square of the table's width
_TAIL_START, _TAIL_GAIN = 1.0, 3.0
_LOG_SCALE_RANGE = (-4.0, 1.5)


class HeadGroup(BaseModel):
    """Variables whose networks are padded to one width and evaluated together."""

    variables: list[int]
    hidden: int


class ChainArchitecture(BaseModel):
    groups: list[HeadGroup]
    """The categorical variables' groups, then one for all the scores."""
    components: int
    """Gaussians in each score's mixture."""
    tail_start: float
    tail_gain: float
    log_scale_range: tuple[float, float]
    score_limit: float

    @classmethod
    def choose(cls, layout: VariableLayout, hidden: int, components: int) -> Self:
        """With one component, the scores get no hidden units and so are linear in the earlier variables."""
        features = len(layout.featured) + FEATURES_PER_SCORE * layout.numerics
        hidden = min(hidden, _MOST_HIDDEN_WEIGHTS // max(features * len(layout.sources), 1))
        groups = [HeadGroup(variables=variables, hidden=hidden) for variables in _of_similar_size(layout.sizes)]
        if layout.numerics:
            scores = list(range(layout.categoricals, len(layout.sources)))
            groups.append(HeadGroup(variables=scores, hidden=hidden if components > 1 else 0))
        return cls(
            groups=groups,
            components=components,
            tail_start=_TAIL_START,
            tail_gain=_TAIL_GAIN,
            log_scale_range=_LOG_SCALE_RANGE,
            score_limit=SCORE_LIMIT,
        )


def _of_similar_size(sizes: list[int]) -> list[list[int]]:
    """Variables with up to 2, 8, 32, 128, ... levels, so that padding makes none over four times as wide."""

    def size_class(variable: int) -> int:
        return (sizes[variable] - 1).bit_length() // 2

    return [list(members) for _, members in groupby(sorted(range(len(sizes)), key=size_class), size_class)]
