"""The nodes of the stage `evaluate`."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from causal_phantom.core.seeds import derive
from causal_phantom.core.study import Study
from causal_phantom.estimators.benchmark import EvaluationSettings, ranked, run_trials
from causal_phantom.estimators.trials import plan_trials
from causal_phantom.generators.base import Generator
from causal_phantom.outcomes.folds import Network
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess, SimulatedData
from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.scoring.scores import RELEASE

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
    synthetic, hybrid = SimulatedData(synthetic_patients, synthetic_truth), SimulatedData(hybrid_patients, hybrid_truth)
    trials = list(plan_trials(synthetic, hybrid, replicator, train, suite, settings, seed))
    logger.info("Running the estimators on %d data sets.", len(trials))
    return run_trials(trials, study, settings, seed, checkpoints / "trials")


def rank_estimators(estimates: pd.DataFrame, study: Study, suite: Suite) -> tuple[pd.DataFrame, str]:
    from causal_phantom.reports.leaderboard import leaderboard_page

    board = ranked(estimates)
    main = board[(board["scenario"] == RELEASE) & (board["data"] == "synthetic") & (board["share"] == 1)]
    shown = main[["estimator", "status", "rmse", "bias", "spearman", "r2"]]
    logger.info("%s", shown.to_string(index=False, float_format="%.2f", na_rep="n/a"))
    if study.simulated:
        logger.info(study.source_note)
    return board, leaderboard_page(estimates, board, study, _differing_only_in_overlap(suite))


def _differing_only_in_overlap(suite: Suite) -> list[str]:
    """The scenarios whose errors can be drawn against their overlap, since nothing else sets them apart."""
    paper = {"assignment": "observed", "confounding": 1.0, "overlap": 0.0}
    return [
        name
        for name, scenario in suite.root.items()
        if scenario.assignment == "model" and scenario.model_copy(update=paper) == Scenario()
    ]
