"""Attacks on the truth file and the ingredients. Their columns are the noise-free outputs of models fitted on real
people, so an attacker can rebuild those models, and members' real values may lie suspiciously close to them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax, ndtri, softmax

from causal_phantom.audit.privacy.clues import best_clue, closeness
from causal_phantom.audit.privacy.membership import Attack, judge_attack
from causal_phantom.audit.privacy.rebuilding import Rebuilder
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.seeds import some_rows
from causal_phantom.core.study import Study
from causal_phantom.outcomes.recipe import Recipe
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.outcomes.simulation import SimulatedData, Simulation
from causal_phantom.scoring.scores import is_binary
from causal_phantom.stats.follow_up import logrank_scores

_EVENT, _COMPETING, _CENSORED = 1, 2, 0


@dataclass(frozen=True)
class _Targets:
    """The real people who are attacked, and what the attacker knows of them."""

    people: pd.DataFrame
    member: np.ndarray
    arms: np.ndarray
    outcomes: np.ndarray
    events: np.ndarray | None
    binary: bool

    @classmethod
    def pick(
        cls, train: pd.DataFrame, holdout: pd.DataFrame, study: Study, queries: int, rng: np.random.Generator
    ) -> Self:
        roles, scale = study.roles, OutcomeScale.fit(train[study.roles.outcome])
        members, outsiders = (table.iloc[some_rows(len(table), queries, rng)] for table in (train, holdout))
        people = pd.concat([members, outsiders])
        return cls(
            people=people,
            member=np.arange(len(people)) < len(members),
            arms=study.arm_codes(people),
            outcomes=scale.numbers(people[roles.outcome]),
            events=people[roles.event].to_numpy(int) if roles.event else None,
            binary=scale.binary,
        )

    def earliness(self, *causes: int) -> np.ndarray:
        """How early follow-up ended by one of `causes`."""
        return logrank_scores(self.outcomes, np.isin(np.asarray(self.events), causes))


def residual_attack(
    name: str,
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    released: SimulatedData,
    study: Study,
    queries: int,
    rng: np.random.Generator,
) -> Attack:
    """On a truth file. Its y is only mu with fresh noise."""
    truth, arms = released.truth, study.arms
    kinds = ["mu", "y", "propensity", *(["rmst", "log_hazard", "hazard_ratio"] if study.roles.event else [])]
    _refuse_unknown_columns(truth, [PATIENT_ID, *(f"{kind}_{arm}" for kind in kinds for arm in arms)], "truth file")
    targets = _Targets.pick(train, holdout, study, queries, rng)
    rebuild = Rebuilder(released.patients, targets.people, study, rng)
    if study.roles.event:
        _refuse_varying_hazard_ratios(truth, arms)
        clues = list(_survival_clues(truth, arms, targets, rebuild))
    else:
        clues = [_mean_clue(truth, arms, targets, rebuild)]
    if f"propensity_{arms[0]}" in truth:
        logits = np.log(_columns(truth, "propensity", arms).clip(1e-6))
        clues.append(_treatment_clue(_rebuilt_logits(logits, rebuild), targets))
    return judge_attack(name, best_clue(clues, targets.member), targets.member)


def ingredients_attack(
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    simulation: Simulation,
    study: Study,
    queries: int,
    rng: np.random.Generator,
) -> Attack:
    """On ingredients.parquet, and so on every replicate that anyone can simulate from it."""
    table, recipe, arms = simulation.ingredients, simulation.recipe, study.arms
    positions = [str(position) for position in range(len(recipe.effects[0]))]
    groups = {"parameter": positions, "modifier": arms[1:], "logit": arms}
    _refuse_unknown_columns(
        table, [f"{kind}_{end}" for kind, ends in groups.items() for end in ends], "ingredients file"
    )
    targets = _Targets.pick(train, holdout, study, queries, rng)
    rebuild = Rebuilder(simulation.patients, targets.people, study, rng)

    parameters = rebuild.each(_columns(table, "parameter", positions)) + np.array(recipe.effects)[targets.arms]
    residuals, clues = _parameter_clues(parameters, recipe, targets)
    logits = _rebuilt_logits(_columns(table, "logit", arms), rebuild)
    # The modifiers were fitted to what is left of the outcome, times how unexpected the treatment was.
    responses = residuals[:, None] * (np.eye(len(arms))[targets.arms] - softmax(logits, 1))[:, 1:]
    modifiers = rebuild.each(_columns(table, "modifier", arms[1:]))
    clues.append(np.sum([closeness(*pair) for pair in zip(modifiers.T, responses.T, strict=True)], axis=0))
    clues.append(_treatment_clue(logits, targets))
    return judge_attack("ingredients", best_clue(clues, targets.member), targets.member)


def _columns(table: pd.DataFrame, kind: str, endings: list[str]) -> np.ndarray:
    return table[[f"{kind}_{ending}" for ending in endings]].to_numpy()


def _refuse_unknown_columns(table: pd.DataFrame, known: list[str], file: str) -> None:
    if unknown := [name for name in table if name not in known]:
        raise InputError(f"the {file} has a column '{unknown[0]}', which no attack covers")


def _refuse_varying_hazard_ratios(truth: pd.DataFrame, arms: list[str]) -> None:
    """A marginal hazard ratio is one number for a whole replicate, so it needs no attack."""
    replicate = (truth[PATIENT_ID] == truth[PATIENT_ID].iloc[0]).cumsum()
    for name in truth.columns.intersection([f"hazard_ratio_{arm}" for arm in arms]):
        if truth[name].groupby(replicate).nunique().max() > 1:
            raise InputError(f"the truth file's '{name}' differs between patients, which no attack covers")


def _mean_clue(truth: pd.DataFrame, arms: list[str], targets: _Targets, rebuild: Rebuilder) -> np.ndarray:
    expected, dichotomised = _columns(truth, "mu", arms), is_binary(truth, arms) and not targets.binary
    if dichotomised:
        expected = ndtri(expected.clip(1e-3, 1 - 1e-3))  # from the risk of passing a threshold back to a measurement
    untreated, treated = rebuild.by_arm(expected, targets.arms)
    # A scenario may have scaled or replaced the effects, and an attacker who knows the population can undo that.
    # The untreated outcome is refitted only where it has lost its units, since a refit also shrinks what was memorised.
    unknown = [treated - untreated, np.eye(len(arms))[targets.arms], *([untreated] if dichotomised else [])]
    predictors, remainder = np.column_stack(unknown), targets.outcomes - untreated
    return -np.abs(remainder - predictors @ np.linalg.lstsq(predictors, remainder, rcond=1e-8)[0])


def _survival_clues(
    truth: pd.DataFrame, arms: list[str], targets: _Targets, rebuild: Rebuilder
) -> Iterator[np.ndarray]:
    event = targets.earliness(_EVENT)
    for kind, real in (("mu", event), ("log_hazard", event), ("rmst", -targets.earliness(_EVENT, _COMPETING))):
        yield closeness(rebuild.by_arm(_columns(truth, kind, arms), targets.arms)[1], real)


def _parameter_clues(parameters: np.ndarray, recipe: Recipe, targets: _Targets) -> tuple[np.ndarray, list[np.ndarray]]:
    """What the model leaves of each target's outcome, and one clue for each of the family's parameters."""
    if recipe.family.name == "survival":
        reals = [targets.earliness(cause) for cause in (_EVENT, _COMPETING, _CENSORED)]
        return reals[0], [closeness(*pair) for pair in zip(parameters.T, reals, strict=True)]
    expected = recipe.family.mean(recipe.family.with_noise(parameters, 1))
    residuals = targets.outcomes - expected
    # After the location come the spread, which for an amount is relative, and an amount's chance of being above zero.
    reals = [np.abs(residuals) / (expected if recipe.family.name == "positive" else 1), targets.outcomes > 0]
    others = zip(parameters.T[1:], reals[: parameters.shape[1] - 1], strict=True)
    return residuals, [-np.abs(residuals), *(closeness(*pair) for pair in others)]


def _rebuilt_logits(logits: np.ndarray, rebuild: Rebuilder) -> np.ndarray:
    against_control = rebuild.each(logits[:, 1:] - logits[:, :1])
    return np.c_[np.zeros(len(against_control)), against_control]


def _treatment_clue(logits: np.ndarray, targets: _Targets) -> np.ndarray:
    return log_softmax(logits, 1)[np.arange(len(logits)), targets.arms]
