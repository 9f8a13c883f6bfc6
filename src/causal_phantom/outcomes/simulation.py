"""Treatment and outcomes for given patients, under any scenario. The truth comes from the values as released.

It needs no network, only what the networks said of each patient. So a release can carry it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.seeds import draw_levels
from causal_phantom.core.study import arm_codes
from causal_phantom.outcomes.assignment import propensities
from causal_phantom.outcomes.effects import treated_parameters
from causal_phantom.outcomes.families.base import luck, shifted
from causal_phantom.outcomes.families.survival import CENSORING, Survival
from causal_phantom.outcomes.recipe import Recipe, standardised
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.outcomes.surfaces import covariate_ranks, negative_control_risks, surface_terms, with_surface


class SimulatedData(NamedTuple):
    patients: pd.DataFrame
    truth: pd.DataFrame


class _Potential(NamedTuple):
    """Each array is [patient, arm]."""

    truth: dict[str, np.ndarray]
    """By the prefix of its columns in the truth file."""
    outcomes: np.ndarray
    events: np.ndarray | None = None


def arm_levels(treatment: pd.Series, arms: list[str]) -> pd.Series:
    """Each arm as a value of the treatment column, in the user's own type."""
    found, first = np.unique(arm_codes(treatment, arms), return_index=True)
    if absent := [arm for code, arm in enumerate(arms) if code not in found]:
        raise InputError(f"No patient is in the arm '{absent[0]}', so treatment cannot be drawn afresh.")
    return treatment.iloc[first[found >= 0]]


@dataclass(frozen=True)
class Simulation:
    recipe: Recipe
    patients: pd.DataFrame
    ingredients: pd.DataFrame
    """For each patient: parameter_0 and so on without treatment, modifier_<arm> and logit_<arm>."""
    treatments: pd.Series | None = None
    """A treatment column that has every arm, for when `patients` are too few."""

    def draw(self, scenario: Scenario, rng: np.random.Generator) -> SimulatedData:
        recipe, patients = self.recipe, self.patients.reset_index(drop=True)
        roles, arms, everyone = recipe.roles, recipe.arms, np.arange(len(patients))
        scenario.check(survival=isinstance(recipe.family, Survival))
        terms = surface_terms(self._ranks, scenario.surface) if scenario.surface else np.zeros(len(patients))
        potential = self._potential_outcomes(self._parameters(terms, scenario), scenario, rng)

        by_prefix, withheld = dict(potential.truth), recipe.hidden(scenario)
        codes = arm_codes(patients[roles.treatment], arms)
        if scenario.assignment == "model":
            logits = self.ingredients[[f"logit_{arm}" for arm in arms]].to_numpy()
            by_prefix["propensity"] = propensities(logits, terms, by_prefix["mu"], scenario)
            codes = draw_levels(by_prefix["propensity"], rng)
            patients = patients.assign(**{roles.treatment: self._levels.iloc[codes].array})
            withheld = [*withheld, *roles.post_treatment]  # they describe the old treatment

        factual = potential.outcomes[everyone, codes]
        is_own_column = scenario.outcome == "observed" or recipe.scale.binary
        made = {PATIENT_ID: everyone + 1, roles.outcome: recipe.scale.column(factual) if is_own_column else factual}
        if roles.event and potential.events is not None:
            made[roles.event] = potential.events[everyone, codes]
        released = patients.assign(**made)
        columns = [name for name in dict.fromkeys([PATIENT_ID, *recipe.columns]) if name in released]
        truth = {
            f"{prefix}_{arm}": table[:, code] for prefix, table in by_prefix.items() for code, arm in enumerate(arms)
        }
        truth.pop(f"hazard_ratio_{arms[0]}", None)
        return SimulatedData(
            released[[name for name in columns if name not in withheld]],
            pd.DataFrame({PATIENT_ID: everyone + 1} | truth),
        )

    @cached_property
    def _ranks(self) -> list[np.ndarray]:
        return covariate_ranks(self.patients, self.recipe.confounders)

    @cached_property
    def _levels(self) -> pd.Series:
        own = self.patients[self.recipe.roles.treatment]
        return arm_levels(own if self.treatments is None else self.treatments, self.recipe.arms)

    def _parameters(self, terms: np.ndarray, scenario: Scenario) -> np.ndarray:
        recipe = self.recipe
        names = [f"parameter_{position}" for position in range(len(recipe.effects[0]))]
        untreated = self.ingredients[names].to_numpy(copy=True)
        if scenario.surface:
            untreated[:, 0] = with_surface(untreated[:, 0], terms, scenario.surface_share, recipe.family.effect_unit)
        modifiers = np.c_[np.zeros(len(terms)), self.ingredients[[f"modifier_{arm}" for arm in recipe.arms[1:]]]]
        return treated_parameters(untreated, modifiers, self.patients, recipe, scenario)

    def _potential_outcomes(self, parameters: np.ndarray, scenario: Scenario, rng: np.random.Generator) -> _Potential:
        recipe, family = self.recipe, self.recipe.family
        if isinstance(family, Survival):
            return _follow_up(family, parameters, scenario, rng)
        if scenario.outcome == "observed":
            drawn = recipe.scale.round_fairly(family.draw(parameters, rng), luck(parameters, rng))
            return _Potential({"mu": family.mean(parameters), "y": drawn}, drawn)
        if scenario.outcome == "binary":
            threshold = recipe.typical if scenario.threshold is None else scenario.threshold
            risks = family.share_above(parameters, recipe.scale.edge_above(threshold))
        else:
            location = parameters[:, 0, 0]
            risks = negative_control_risks(location, self._ranks, len(recipe.arms), scenario.injected_ratio, rng)
        happened = luck(parameters, rng) < risks
        return _Potential({"mu": risks, "y": happened.astype(float)}, happened.astype(int))


def _follow_up(family: Survival, parameters: np.ndarray, scenario: Scenario, rng: np.random.Generator) -> _Potential:
    log_hazards = parameters[..., 0]
    by_risk = scenario.censoring_by_risk * standardised(log_hazards.ravel()).reshape(log_hazards.shape)
    more_censoring = np.log(scenario.censoring) + by_risk if scenario.censoring else -np.inf
    followed = family.follow(shifted(parameters, more_censoring, CENSORING), rng, scenario.censoring_by_frailty)
    truth = {
        "mu": family.mean(parameters),
        "y": followed.by_horizon,
        "rmst": family.restricted_mean(parameters),
        "log_hazard": log_hazards,
        "hazard_ratio": np.broadcast_to(family.marginal_hazard_ratios(parameters), log_hazards.shape),
    }
    return _Potential(truth, followed.times, followed.events)
