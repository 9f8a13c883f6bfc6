"""A chain of small logistic models, from the commonest flag to the rarest, that deals out each patient's flags."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.layout import Encoded, VariableLayout
from causal_phantom.generators.flags.predictors import Progress
from causal_phantom.generators.rules import held_levels

CERTAIN = 200.0
"""The weight of a rule, which no other weights can outweigh."""


class FlagModel(NamedTuple):
    """All but `order` number the flags in the order in which they are drawn."""

    order: np.ndarray
    """Each flag's position among the table's flags."""
    groups: np.ndarray
    """[flag, group]."""
    intercepts: np.ndarray
    """Minus infinity for a flag that is never drawn, and infinity for one that everybody gets."""
    starts: np.ndarray
    """Where each flag's part of `predictors` and `weights` begins."""
    predictors: np.ndarray
    """Numbered through `Progress.numbers`, the levels of the other columns, and the flags."""
    weights: np.ndarray

    def left_out(self, real: sparse.csr_array) -> int:
        """How many flags are never drawn, though 11 people hold them."""
        return int((real.sum(axis=0)[self.order[self.intercepts == -np.inf]] >= MIN_PEOPLE).sum())

    def draw(self, data: Encoded, counts: np.ndarray, layout: VariableLayout, rng: np.random.Generator) -> np.ndarray:
        """[flag, patient], in the table's order. `counts` is how many flags each patient is to have."""
        progress = Progress(data, counts, self.groups)
        first = progress.numbers.shape[1]
        indicators = np.zeros((layout.levels + len(self.order), len(data)), bool)
        indicators[held_levels(layout, data.codes).T.nonzero()] = True
        flags = indicators[layout.levels :]
        for flag in np.flatnonzero(self.intercepts > -np.inf).tolist():
            logits = progress.numbers[:, 0] + np.float32(self.intercepts[flag])
            own = slice(self.starts[flag], self.starts[flag + 1])
            for predictor, weight in zip(self.predictors[own], self.weights[own], strict=True):
                logits += weight * (
                    progress.numbers[:, predictor] if predictor < first else indicators[predictor - first]
                )
            has_room = (progress.remaining > 0) | (self.intercepts[flag] == np.inf)
            flags[flag] = has_room & (1 - rng.random(len(data), np.float32) <= expit(logits))
            progress.record(flag, np.flatnonzero(flags[flag]))
        return flags[np.argsort(self.order)]
