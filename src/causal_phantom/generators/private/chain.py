"""Each column's cell is drawn given the earlier columns, by a multinomial logistic model."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel

from causal_phantom.core.seeds import draw_levels
from causal_phantom.privacy_budget.relations import Block, feature_matrix
from causal_phantom.privacy_budget.variables import Variable


class Link(BaseModel):
    """The log-odds of a cell are its bias, plus its own features times the weights times the earlier features."""

    own: Block
    earlier: list[Block] = []
    biases: list[float]
    """Of the cells that anybody is in."""
    weights: list[list[float]] = []

    def draw(self, variable: Variable, predictors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        held = np.flatnonzero(variable.shares)
        logits = np.tile(self.biases, (len(predictors), 1))
        if self.weights:
            logits += predictors @ np.array(self.weights) @ getattr(variable, self.own[1])[held].T
        return held[draw_levels(np.exp(logits - logits.max(1, keepdims=True)), rng)]


def unlinked(name: str, variable: Variable) -> Link:
    return Link(own=(name, "features"), biases=np.log([share for share in variable.shares if share]).tolist())


def draw_cells(
    links: list[Link], variables: Mapping[str, Variable], count: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    cells: dict[str, np.ndarray] = {}
    for link in links:
        predictors = feature_matrix(link.earlier, variables, cells) if link.earlier else np.zeros((count, 0))
        cells[link.own[0]] = link.draw(variables[link.own[0]], predictors, rng)
    return cells
