"""What a simulation needs besides its patients. It is released, so it holds no weights and nothing of one person."""

import numpy as np
from pydantic import BaseModel

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles, find_column
from causal_phantom.outcomes.families.registry import AnyFamily
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.outcomes.scenario import Scenario


class Recipe(BaseModel):
    roles: Roles
    arms: list[str]
    columns: list[str]
    """Those of the patients' table, in order."""
    confounders: list[str]
    """Every covariate, the strongest confounder first."""
    family: AnyFamily
    scale: OutcomeScale
    effects: list[list[float]]
    """[arm, parameter]: the learned ones."""
    typical: float
    """The default threshold at which a scenario makes the outcome binary."""

    def arm(self, name: str) -> int:
        treatments = [arm.casefold() for arm in self.arms[1:]]
        if name.casefold() not in treatments:
            raise InputError(
                f"The scenario names '{name}', which is no treatment arm. The arms are: {', '.join(self.arms[1:])}."
            )
        return treatments.index(name.casefold()) + 1

    def hidden(self, scenario: Scenario) -> list[str]:
        if not isinstance(scenario.hidden, int):
            return [find_column(name, self.confounders) for name in scenario.hidden]
        if scenario.hidden >= len(self.confounders):
            raise InputError(
                f"The scenario hides {scenario.hidden} covariates, and there are only {len(self.confounders)}."
            )
        return self.confounders[: scenario.hidden]


def standardised(values: np.ndarray) -> np.ndarray:
    """Zero for all where they do not vary."""
    return (values - values.mean()) / values.std() if np.ptp(values) > 1e-12 else np.zeros(len(values))
