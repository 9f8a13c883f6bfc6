"""A scenario's treatment effects, applied to each patient's parameters."""

import numpy as np
import pandas as pd

from causal_phantom.core.conditions import columns_in, holds
from causal_phantom.core.errors import InputError
from causal_phantom.outcomes.families.base import shifted
from causal_phantom.outcomes.recipe import Recipe
from causal_phantom.outcomes.scenario import Scenario

_FURTHEST_SHIFT = 30.0


def treated_parameters(
    untreated: np.ndarray, learned_modifiers: np.ndarray, patients: pd.DataFrame, recipe: Recipe, scenario: Scenario
) -> np.ndarray:
    """[patient, arm, parameter]."""
    family = recipe.family
    learned = np.array(recipe.effects) * scenario.effect_scale * (scenario.effects == "learned")
    parameters = untreated[:, None] + learned
    if scenario.modifiers == "learned":
        parameters[..., 0] += scenario.modifier_strength * family.effect_unit * learned_modifiers

    scale = scenario.scale or ("link" if family.name in ("binary", "survival") else "difference")
    added = _declared_modifiers(patients, recipe, scenario)
    if scale == "link" or (scale == "difference" and family.name == "continuous"):
        declared = scenario.effect_scale * _declared_effects(recipe, scenario, 0.0) + added
        return family.with_noise(shifted(parameters, declared), scenario.noise)

    parameters = family.with_noise(parameters, scenario.noise)
    if scale == "ratio":
        declared = _declared_effects(recipe, scenario, 1.0) ** scenario.effect_scale + added
    else:
        declared = scenario.effect_scale * _declared_effects(recipe, scenario, 0.0) + added
    if isinstance(scenario.effects, dict) or added.any():
        _meet(parameters, declared, scale == "ratio", recipe, on_top_of_learned=scenario.effects == "learned")
    return parameters


def _declared_effects(recipe: Recipe, scenario: Scenario, no_effect: float) -> np.ndarray:
    effects = np.full(len(recipe.arms), no_effect)
    if isinstance(scenario.effects, dict):
        given = {recipe.arm(name): effect for name, effect in scenario.effects.items()}
        if absent := [arm for code, arm in enumerate(recipe.arms) if code and code not in given]:
            raise InputError(f"The scenario gives no effect for the arm '{absent[0]}'.")
        effects[list(given)] = list(given.values())
    return effects


def _declared_modifiers(patients: pd.DataFrame, recipe: Recipe, scenario: Scenario) -> np.ndarray:
    added = np.zeros((len(patients), len(recipe.arms)))
    for modifier in [] if scenario.modifiers == "learned" else scenario.modifiers:
        rows = holds(patients, modifier.when, if_unknown=False)
        if others := columns_in(modifier.when) - {name.casefold() for name in recipe.confounders}:
            raise InputError(f"An effect modifier may read only covariates, and '{others.pop()}' is not one.")
        arms = [recipe.arm(name) for name in modifier.arms or recipe.arms[1:]]
        added[np.ix_(rows, np.array(arms))] += scenario.modifier_strength * modifier.add
    return added


def _meet(
    parameters: np.ndarray, declared: np.ndarray, as_ratio: bool, recipe: Recipe, on_top_of_learned: bool
) -> None:
    """Moves locations in place, until each group that was declared one effect has it on average.

    Patient by patient that is impossible: nobody can have two admissions fewer than none.
    """
    for arm in range(1, len(recipe.arms)):
        for effect in np.unique(declared[:, arm]):
            group = declared[:, arm] == effect
            before = recipe.family.mean(parameters[group, arm if on_top_of_learned else 0]).mean()
            wanted = before * effect if as_ratio else before + effect
            parameters[group, arm, 0] += _shift_to(wanted, parameters[group, arm], recipe, arm)


def _shift_to(wanted: float, parameters: np.ndarray, recipe: Recipe, arm: int) -> float:
    from scipy.optimize import brentq

    def miss(shift: float) -> float:
        return recipe.family.mean(shifted(parameters, shift)).mean() - wanted

    if recipe.family.name == "continuous" or miss(0) == 0:
        return -miss(0)
    if not miss(-_FURTHEST_SHIFT) < 0 < miss(_FURTHEST_SHIFT):
        raise InputError(
            f"The scenario's effect for the arm '{recipe.arms[arm]}' needs a mean outcome of {wanted:.3g}, which is "
            f"outside what this {recipe.family.name} outcome can have. Declare a smaller one, or set scale: ratio."
        )
    return brentq(miss, -_FURTHEST_SHIFT, _FURTHEST_SHIFT, xtol=1e-10)
