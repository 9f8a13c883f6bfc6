"""Potential outcomes for any patients, under any scenario. The truth comes from the values as released."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from causal_phantom.core.conditions import columns_in, holds
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID, find_column
from causal_phantom.core.seeds import draw_levels
from causal_phantom.core.study import Study
from causal_phantom.outcomes.folds import Network
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.outcomes.scenario import Scenario


class SimulatedData(NamedTuple):
    patients: pd.DataFrame
    truth: pd.DataFrame


@dataclass(frozen=True)
class DataGeneratingProcess:
    study: Study
    model: OutcomeModel
    propensity: Network
    reference: pd.DataFrame
    """The patients on whom the strongest confounders are picked."""

    def draw(self, patients: pd.DataFrame, scenario: Scenario, rng: np.random.Generator) -> SimulatedData:
        roles, arms, scale = self.study.roles, self.study.arms, self.model.scale
        patients = patients.reset_index(drop=True)
        columns = self._columns(patients)
        expected, realised = self._potential_outcomes(patients, scenario, rng)
        truth = {PATIENT_ID: np.arange(1, len(patients) + 1)}
        truth |= {f"mu_{arm}": values for arm, values in zip(arms, expected.T, strict=True)}
        truth |= {f"y_{arm}": values for arm, values in zip(arms, realised.T, strict=True)}
        codes, withheld = self.study.arm_codes(patients), self.hidden(scenario)
        if scenario.assignment == "model":
            propensities = self._propensities(patients, scenario)
            truth |= {f"propensity_{arm}": values for arm, values in zip(arms, propensities.T, strict=True)}
            codes = draw_levels(propensities, rng)
            patients = patients.assign(**{roles.treatment: self._levels().iloc[codes].array})
            withheld = [*withheld, *roles.post_treatment]  # they describe the old treatment
        factual = realised[np.arange(len(patients)), codes]
        dichotomised = scenario.outcome == "binary" and not scale.binary
        outcome = factual.astype(int) if dichotomised else scale.column(factual)
        released = patients.assign(**{PATIENT_ID: truth[PATIENT_ID], roles.outcome: outcome})
        return SimulatedData(released[[name for name in columns if name not in withheld]], pd.DataFrame(truth))

    def _columns(self, patients: pd.DataFrame) -> list[str]:
        ordered = [name for name in self.study.columns if name in patients or name == self.study.roles.outcome]
        return [PATIENT_ID, *ordered]

    def _levels(self) -> pd.Series:
        """Each arm as a value of the treatment column, in the user's own type."""
        codes = self.study.arm_codes(self.reference)
        return self.reference[self.study.roles.treatment].iloc[np.unique(codes, return_index=True)[1]]

    def _potential_outcomes(
        self, patients: pd.DataFrame, scenario: Scenario, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Expected and realised, [patient, arm]. A patient is at the same quantile of the noise in every arm."""
        model = self.model
        untreated, modifiers = model.parts(patients)
        linear = untreated[:, None] + self._effects(scenario) + self._modifiers(patients, modifiers, scenario)
        quantile = rng.random((len(patients), 1))
        if model.scale.binary:
            risks = expit(linear / scenario.noise)
        elif scenario.outcome == "binary":
            threshold = model.typical if scenario.threshold is None else scenario.threshold
            risks = 1 - model.noise.share_below((threshold - linear) / scenario.noise)
        else:
            noisy = linear + scenario.noise * model.noise.at(quantile)
            return linear, model.scale.round_fairly(noisy, rng.random(quantile.shape))
        return risks, (quantile < risks).astype(float)

    def _arm(self, name: str) -> int:
        treatments = [arm.casefold() for arm in self.study.arms[1:]]
        if name.casefold() not in treatments:
            raise InputError(
                f"The scenario names '{name}', which is no treatment arm. The arms are: "
                f"{', '.join(self.study.arms[1:])}."
            )
        return treatments.index(name.casefold()) + 1

    def _effects(self, scenario: Scenario) -> np.ndarray:
        effects = np.array(self.model.effects) * (scenario.effects is not None)
        if isinstance(scenario.effects, dict):
            given = {self._arm(name): effect for name, effect in scenario.effects.items()}
            if absent := [arm for code, arm in enumerate(self.study.arms) if code and code not in given]:
                raise InputError(f"The scenario gives no effect for the arm '{absent[0]}'.")
            effects[list(given)] = list(given.values())
        return scenario.effect_scale * effects

    def _modifiers(self, patients: pd.DataFrame, learned: np.ndarray, scenario: Scenario) -> np.ndarray:
        if scenario.modifiers == "learned":
            return scenario.modifier_strength * (1 if self.model.scale.binary else self.model.noise.spread) * learned
        added, covariates = np.zeros_like(learned), patients[self.model.space.columns]
        for modifier in scenario.modifiers:
            rows = holds(patients, modifier.when, if_unknown=False)
            if others := columns_in(modifier.when) - {name.casefold() for name in covariates}:
                raise InputError(f"An effect modifier may read only covariates, and '{others.pop()}' is not one.")
            arms = [self._arm(name) for name in modifier.arms or self.study.arms[1:]]
            added[np.ix_(rows, np.array(arms))] += scenario.modifier_strength * modifier.add
        return added

    def _propensities(self, patients: pd.DataFrame, scenario: Scenario) -> np.ndarray:
        logits = self.propensity(self.model.space.standard(patients))
        shares = softmax(logits, 1).mean(0)
        logits = scenario.confounding * (logits - logits.mean(0))
        for _ in range(30):  # the confounding setting changes who is treated, not how many
            logits += np.log(shares / softmax(logits, 1).mean(0))
        return (1 - scenario.overlap) * softmax(logits, 1) + scenario.overlap * shares

    def hidden(self, scenario: Scenario) -> list[str]:
        space = self.model.space
        if not isinstance(scenario.hidden, int):
            return [find_column(name, space.columns) for name in scenario.hidden]
        if scenario.hidden >= len(space.columns):
            raise InputError(
                f"The scenario hides {scenario.hidden} covariates, and there are only {len(space.columns)}."
            )
        return self._confounding_strength().nlargest(scenario.hidden).index.tolist()

    def _confounding_strength(self) -> pd.Series:
        """For each covariate, how far it moves the outcome times how far it moves the arm."""
        space = self.model.space
        features = space.standard(self.reference)
        outcome = self.model.parts(self.reference).untreated
        if self.model.baseline:  # by the change, or the baseline would always come first
            outcome = outcome - self.reference[self.model.baseline].to_numpy(float)
        arms = np.eye(len(self.study.arms))[self.study.arm_codes(self.reference)]
        features = (features - features.mean(0)) / np.maximum(features.std(0), 1e-9)
        with_outcome = np.abs(outcome @ features)
        with_arm = np.linalg.norm(arms.T @ features / np.sqrt(arms.sum(0))[:, None], axis=0)
        return pd.Series(with_outcome * with_arm).groupby([column for column, _ in space.features]).sum()
