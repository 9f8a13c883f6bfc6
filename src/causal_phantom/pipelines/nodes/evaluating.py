"""Estimators against the truth."""

import logging
from typing import Any

import pandas as pd

from causal_phantom.core.seeds import derive
from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.core.study import Study
from causal_phantom.estimators.benchmark import EvaluationSettings, ranked, run_trials
from causal_phantom.estimators.trials import plan_trials
from causal_phantom.generators.base import Generator
from causal_phantom.outcomes.folds import Network
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess, SimulatedData
from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.pipelines.runs.record import Run
from causal_phantom.scoring.scores import RELEASE

logger = logging.getLogger(__name__)


def estimate_effects(
    synthetic_patients: pd.DataFrame,
    synthetic_truth: pd.DataFrame,
    hybrid_patients: pd.DataFrame,
    hybrid_truth: pd.DataFrame,
    train: pd.DataFrame,
    generated: pd.DataFrame,
    generator: Generator[Any],
    model: OutcomeModel,
    assignment: Network,
    study: Study,
    suite: Suite,
    settings: EvaluationSettings,
    run: Run,
) -> pd.DataFrame:
    seed = derive(run.seed, "evaluation")
    replicator = Replicator(generator, DataGeneratingProcess(study, model, assignment, generated), seed)
    draws = SimulatedData(synthetic_patients, synthetic_truth), SimulatedData(hybrid_patients, hybrid_truth)
    trials = list(plan_trials(*draws, replicator, train, suite, settings, seed))
    logger.info("Running the estimators on %d data sets.", len(trials))
    return run_trials(trials, study, settings, seed, run.home / "trials")


def rank_estimators(estimates: pd.DataFrame, study: Study, suite: Suite, run: Run) -> tuple[pd.DataFrame, str]:
    from causal_phantom.reports.leaderboard import leaderboard_page

    board = ranked(estimates)
    dials = {"assignment": "observed", "confounding": 1.0, "overlap": 0.0}
    comparable = [
        name
        for name, its in suite.root.items()
        if its.assignment == "model" and its.model_copy(update=dials) == Scenario()
    ]
    page = leaderboard_page(estimates, board, study, comparable)
    write_csv(board, run.private / "leaderboard.csv")
    write_csv(estimates, run.private / "estimates.csv")
    (run.private / "leaderboard.html").write_text(page, encoding="utf-8")
    main = board[(board["scenario"] == RELEASE) & (board["data"] == "synthetic") & (board["share"] == 1)]
    logger.info(
        "%s",
        main[["estimator", "status", "rmse", "bias", "spearman", "r2"]].to_string(
            index=False, float_format="%.2f", na_rep="n/a"
        ),
    )
    if study.simulated:
        logger.info(study.source_note)
    logger.info("Leaderboard: %s", run.private / "leaderboard.html")
    return board, page
