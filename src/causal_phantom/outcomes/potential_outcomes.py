"""From the fitted networks to a simulation of any patients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from causal_phantom.core.study import Study
from causal_phantom.outcomes.folds import Network
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.outcomes.recipe import Recipe
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.outcomes.simulation import SimulatedData, Simulation
from causal_phantom.stats.flags import flag_matrix

_LISTED_ROLES = ("post_treatment", "carried")


@dataclass(frozen=True)
class DataGeneratingProcess:
    study: Study
    model: OutcomeModel
    propensity: Network
    reference: pd.DataFrame
    """The patients on whom the strongest confounders are picked."""

    def draw(self, patients: pd.DataFrame, scenario: Scenario, rng: np.random.Generator) -> SimulatedData:
        return self.simulation(patients).draw(scenario, rng)

    def simulation(self, patients: pd.DataFrame) -> Simulation:
        arms, (untreated, modifiers) = self.study.arms, self.model.parts(patients)
        logits = self.propensity(self.model.features(patients))
        ingredients = {f"parameter_{position}": values for position, values in enumerate(untreated.T)}
        ingredients |= {f"modifier_{arm}": modifiers[:, code] for code, arm in enumerate(arms) if code}
        ingredients |= {f"logit_{arm}": logits[:, code] for code, arm in enumerate(arms)}
        treatments = self.reference[self.study.roles.treatment]
        return Simulation(self.recipe, patients.reset_index(drop=True), pd.DataFrame(ingredients), treatments)

    @cached_property
    def recipe(self) -> Recipe:
        study, model = self.study, self.model
        # The names of columns that were dropped stay private.
        roles = study.roles.model_copy(update={"id": None, "identifiers": [], "drop": []})
        kept = {role: [name for name in getattr(roles, role) if name in study.columns] for role in _LISTED_ROLES}
        return Recipe(
            roles=roles.model_copy(update=kept),
            arms=study.arms,
            columns=study.columns,
            confounders=self._confounding_strength().sort_values(ascending=False, kind="stable").index.tolist(),
            family=model.family,
            scale=model.scale,
            effects=np.c_[model.effects, model.shape_effects].tolist(),
            typical=model.typical,
        )

    def _confounding_strength(self) -> pd.Series:
        """For each covariate, how far it moves the outcome times how far it moves the arm."""
        space = self.model.space
        features = space.standard(self.reference)
        outcome = self.model.parts(self.reference).untreated[:, 0]
        if self.model.baseline:  # by the change, or the baseline would always come first
            outcome = outcome - self.reference[self.model.baseline].to_numpy(float)
        arms = np.eye(len(self.study.arms))[self.study.arm_codes(self.reference)]
        features = (features - features.mean(0)) / np.maximum(features.std(0), 1e-9)
        targets = np.c_[outcome, arms / np.sqrt(arms.sum(0).clip(min=1))]
        links, columns = features.T @ targets, [column for column, _ in space.features]
        if self.model.flags:
            rarer = [name for name in self.model.flags.names if name not in space.types]
            flags = flag_matrix(self.reference, rarer)
            shares = flags.sum(axis=0)[:, None] / len(targets)
            of_flags = flags.T @ (targets - targets.mean(0)) / np.maximum(np.sqrt(shares * (1 - shares)), 1e-9)
            links, columns = np.r_[links, of_flags], [*columns, *rarer]
        return pd.Series(np.abs(links[:, 0]) * np.linalg.norm(links[:, 1:], axis=1)).groupby(columns).sum()
