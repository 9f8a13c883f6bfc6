"""The nodes of the stage `outcomes`."""

import logging
from functools import partial
from typing import Any

import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MOST_RELEASED_ROWS
from causal_phantom.core.paths import FillFolder
from causal_phantom.core.seeds import derive, stream
from causal_phantom.core.study import Study
from causal_phantom.generators.base import Generator
from causal_phantom.outcomes.folds import Network, NetworkSettings
from causal_phantom.outcomes.model import OutcomeModel, fit_outcome_model, fit_propensity
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.release.replicates import released_scenarios, write_replicates
from causal_phantom.release.settings import ReleaseSettings

logger = logging.getLogger(__name__)


def fit_outcomes(train: pd.DataFrame, study: Study, settings: NetworkSettings, seed: int) -> OutcomeModel:
    logger.info("Fitting the outcome network.")
    model = fit_outcome_model(train, study, settings, stream(seed, "outcomes"))
    why = "chosen from its values; outcome.family overrules it" if settings.family == "auto" else "as set"
    logger.info("  Outcome family of %s: %s (%s).", study.roles.outcome, model.family.name, why)
    return model


def fit_assignment(
    patients: pd.DataFrame, study: Study, model: OutcomeModel, settings: NetworkSettings, seed: int
) -> Network:
    """On synthetic patients, so that released propensities say nothing more about real ones."""
    features, arms = model.features(patients), study.arm_codes(patients)
    return fit_propensity(features, arms, settings, stream(seed, "assignment")).network


def draw_synthetic(
    patients: pd.DataFrame, study: Study, model: OutcomeModel, assignment: Network, scenario: Scenario, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    process = DataGeneratingProcess(study, model, assignment, patients)
    return process.draw(patients, scenario, stream(seed, "synthetic"))


def draw_hybrid(
    train: pd.DataFrame, patients: pd.DataFrame, study: Study, model: OutcomeModel, scenario: Scenario, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Real covariates with generated outcomes. They stay private."""
    process = DataGeneratingProcess(study, model, model.propensity, patients)
    return process.draw(train, scenario, stream(seed, "hybrid"))


def draw_replicates(
    generator: Generator[Any],
    patients: pd.DataFrame,
    study: Study,
    model: OutcomeModel,
    assignment: Network,
    scenario: Scenario,
    suite: Suite,
    settings: ReleaseSettings,
    seed: int,
) -> FillFolder:
    scenarios = released_scenarios(suite, settings, survival=bool(study.roles.event))
    total = len(patients) + len(scenarios) * settings.replicates * (settings.replicate_rows or len(patients))
    if total > MOST_RELEASED_ROWS:
        raise InputError(
            f"The release would hold {total:,} rows; the limit is {MOST_RELEASED_ROWS:,}. Lower "
            "release.replicates or release.replicate_rows."
        )
    process = DataGeneratingProcess(study, model, assignment, patients)
    replicator = Replicator(generator, process, derive(seed, "released"))
    return partial(write_replicates, replicator, scenario, suite, settings)
