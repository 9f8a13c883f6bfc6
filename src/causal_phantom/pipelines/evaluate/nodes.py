"""The nodes of the stage `evaluate`."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from causal_phantom.core.seeds import derive
from causal_phantom.core.study import Study
from causal_phantom.estimators.benchmark import EvaluationSettings, Side, ranked, run_trials
from causal_phantom.estimators.trials import Source, plan_trials, redraw
from causal_phantom.generators.base import Generator
from causal_phantom.outcomes.folds import Network
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.outcomes.simulation import SimulatedData

logger = logging.getLogger(__name__)


def estimate_effects(
    synthetic_patients: pd.DataFrame,
    synthetic_truth: pd.DataFrame,
    hybrid_patients: pd.DataFrame,
    hybrid_truth: pd.DataFrame,
    train: pd.DataFrame,
    generated_patients: pd.DataFrame,
    generator: Generator[Any],
    model: OutcomeModel,
    assignment: Network,
    study: Study,
    checkpoints: Path,
    suite: Suite,
    settings: EvaluationSettings,
    seed: int,
) -> pd.DataFrame:
    seed = derive(seed, "evaluation")
    replicator = Replicator(generator, DataGeneratingProcess(study, model, assignment, generated_patients), seed)
    # The networks see each patient once, not once for each replicate.
    generated = replicator.process.simulation(generated_patients)
    real = DataGeneratingProcess(study, model, model.propensity, generated_patients).simulation(train)

    def synthetic(name: str, scenario: Scenario, number: int, rows: int) -> SimulatedData:
        """Only new patients give a replicate of the generator's own treatments."""
        if scenario.assignment == "observed" or rows > len(generated_patients):
            return replicator.synthetic(name, scenario, number, rows)
        return redraw(generated, derive(seed, "synthetic"), name, scenario, number, rows)

    sources: dict[Side, Source] = {
        "synthetic": Source(SimulatedData(synthetic_patients, synthetic_truth), synthetic),
        "hybrid": Source(SimulatedData(hybrid_patients, hybrid_truth), partial(redraw, real, derive(seed, "hybrid"))),
    }
    trials = list(plan_trials(sources, len(train), study, suite, settings, seed))
    return run_trials(trials, study, settings, seed, checkpoints / "trials")


def rank_estimators(estimates: pd.DataFrame, study: Study, suite: Suite) -> tuple[pd.DataFrame, str]:
    from causal_phantom.reports.leaderboard import leaderboard_page, leaderboard_text

    board = ranked(estimates)
    logger.info("%s", leaderboard_text(board, study))
    return board, leaderboard_page(estimates, board, study, suite)
