"""All that is ever learned from the real rows. Anything that is made from this alone has the guarantee."""

import pandas as pd
from pydantic import BaseModel

from causal_phantom.privacy_budget.accounting import Charge
from causal_phantom.privacy_budget.cells import LevelCells
from causal_phantom.privacy_budget.declaration import Declaration
from causal_phantom.privacy_budget.relations import Relation
from causal_phantom.privacy_budget.variables import Variable


class NoisyAnswers(BaseModel):
    declaration: Declaration
    epsilon: float
    delta: float
    charges: list[Charge]
    people: int
    variables: dict[str, Variable]
    """By the name of their first column."""
    covariates: Relation | None
    treatment: Relation | None
    outcome: Relation | None

    def levels(self, name: str) -> list[str]:
        """Of a category. Those of the treatment begin with the control."""
        cells = self.variables[name].parts[0]
        assert isinstance(cells, LevelCells)
        return cells.levels

    def spending(self) -> pd.DataFrame:
        """By purpose: the number of queries, their rho, and its share of the whole."""
        table = pd.DataFrame(self.charges).groupby("purpose", sort=False)["rho"].agg(queries="size", rho="sum")
        return table.assign(share=table["rho"] / table["rho"].sum())
