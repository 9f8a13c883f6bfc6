"""The encoder, the generator, the outcome network, and the data sets made from them."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from causal_phantom.core.conditions import rules_that_hold
from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MOST_RELEASED_ROWS
from causal_phantom.core.seeds import derive, stream
from causal_phantom.core.study import Study
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.generators.base import Generator
from causal_phantom.generators.registry import GeneratorChoice
from causal_phantom.outcomes.folds import Network, NetworkSettings
from causal_phantom.outcomes.model import OutcomeModel, fit_outcome_model, fit_propensity
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.pipelines.parameters import ReleaseSettings
from causal_phantom.pipelines.runs.record import Run
from causal_phantom.release.bundle import write_bundle

logger = logging.getLogger(__name__)


def fit_encoder(train: pd.DataFrame, study: Study, run: Run) -> TableEncoder:
    return TableEncoder.fit(
        train.drop(columns=study.roles.outcome), stream(run.seed, "encoder"), [study.roles.treatment]
    )


def train_generator(
    train: pd.DataFrame, encoder: TableEncoder, study: Study, choice: GeneratorChoice, run: Run
) -> Generator[Any]:
    logger.info("Training the %s generator.", choice.name)
    rows = train.drop(columns=study.roles.outcome)
    return choice.make(derive(run.seed, "generator"), rules_that_hold(rows, study.criteria)).fit(
        rows, study.roles, encoder
    )


def generate_patients(generator: Generator[Any], study: Study, settings: ReleaseSettings, run: Run) -> pd.DataFrame:
    patients = generator.sample(settings.rows or generator.state.rows, seed=derive(run.seed, "patients"))
    if empty := sorted(set(range(len(study.arms))) - set(study.arm_codes(patients))):
        raise InputError(
            f"No synthetic patient is in the arm '{study.arms[empty[0]]}'. Raise release.rows, or loosen "
            "generator.rules."
        )
    return patients


def fit_outcomes(train: pd.DataFrame, study: Study, settings: NetworkSettings, run: Run) -> OutcomeModel:
    logger.info("Fitting the outcome network.")
    return fit_outcome_model(train, study, settings, stream(run.seed, "outcomes"))


def fit_assignment(
    patients: pd.DataFrame, study: Study, model: OutcomeModel, settings: NetworkSettings, run: Run
) -> Network:
    """On synthetic patients, so that released propensities say nothing more about real ones."""
    return fit_propensity(
        model.space.standard(patients), study.arm_codes(patients), settings, stream(run.seed, "assignment")
    ).network


def draw_synthetic(
    patients: pd.DataFrame, study: Study, model: OutcomeModel, assignment: Network, scenario: Scenario, run: Run
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return DataGeneratingProcess(study, model, assignment, patients).draw(
        patients, scenario, stream(run.seed, "synthetic")
    )


def draw_hybrid(
    train: pd.DataFrame, patients: pd.DataFrame, study: Study, model: OutcomeModel, scenario: Scenario, run: Run
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return DataGeneratingProcess(study, model, model.propensity, patients).draw(
        train, scenario, stream(run.seed, "hybrid")
    )


def draw_replicates(
    generator: Generator[Any],
    patients: pd.DataFrame,
    study: Study,
    model: OutcomeModel,
    assignment: Network,
    scenario: Scenario,
    suite: Suite,
    settings: ReleaseSettings,
    run: Run,
) -> Callable[[Path], None]:
    scenarios, rows = suite.select(settings.scenarios), settings.replicate_rows or len(patients)
    total = len(patients) + len(scenarios) * settings.replicates * rows
    if total > MOST_RELEASED_ROWS:
        raise InputError(
            f"The release would hold {total:,} rows; the limit is {MOST_RELEASED_ROWS:,}. Lower "
            "release.replicates or release.replicate_rows."
        )
    replicator = Replicator(
        generator, DataGeneratingProcess(study, model, assignment, patients), derive(run.seed, "released")
    )
    main = stream(run.seed, "synthetic")
    return lambda folder: write_bundle(folder, replicator, scenario, main, scenarios, settings.replicates, rows)
