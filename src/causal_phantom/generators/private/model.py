"""The fitted chain, as a source of tables."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.generators.private.chain import Link, draw_cells
from causal_phantom.generators.private.fitting import fit_chain
from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.privacy_budget.declaration import PublicColumn
from causal_phantom.privacy_budget.variables import Variable


class NoisyModel(BaseModel):
    columns: list[PublicColumn]
    variables: dict[str, Variable]
    links: list[Link]

    @classmethod
    def fit(cls, answers: NoisyAnswers, rng: np.random.Generator) -> Self:
        columns = list(answers.declaration.columns.values())
        return cls(columns=columns, variables=answers.variables, links=fit_chain(answers, rng))

    def without(self, outcomes: list[str]) -> Self:
        """Nothing is drawn from an outcome, so the other columns stay as they are."""
        columns = [column for column in self.columns if column.name not in outcomes]
        links = [link for link in self.links if link.own[0] not in outcomes]
        return self.model_copy(update={"columns": columns, "links": links})

    def draw(self, count: int, rng: np.random.Generator) -> pd.DataFrame:
        values: dict[str, np.ndarray] = {}
        for name, cells in draw_cells(self.links, self.variables, count, rng).items():
            values |= self.variables[name].columns(cells, rng)
        return pd.DataFrame({column.name: as_declared(values[column.name], column) for column in self.columns})


def as_declared(values: np.ndarray, column: PublicColumn) -> pd.Series:
    if column.type == "boolean":
        return pd.Series(values).map({"True": True, "False": False}).astype("boolean")
    return pd.Series(values if column.type == "text" else values.astype(float)).astype(column.dtype)
