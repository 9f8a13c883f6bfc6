"""Generators against each other."""

import logging

import pandas as pd

from causal_phantom.audit.settings import AuditSettings
from causal_phantom.comparison.inputs import ComparisonInputs
from causal_phantom.comparison.procedure import run_comparison
from causal_phantom.comparison.ranks import ranking_table, standings
from causal_phantom.comparison.results import GeneratorComparison
from causal_phantom.comparison.settings import CompareSettings, UseCases
from causal_phantom.core.errors import InputError, PhantomError
from causal_phantom.core.seeds import derive
from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.core.study import Study
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.pipelines.runs.record import Run

logger = logging.getLogger(__name__)


def compare_generators(
    train: pd.DataFrame,
    study: Study,
    settings: CompareSettings,
    audit: AuditSettings,
    network: NetworkSettings,
    run: Run,
) -> GeneratorComparison:
    if settings.files and run.settings["seed"] is None and run.versions["train"] == run.id:
        raise InputError(
            "compare.files must have been made from private/comparison_rows.parquet of an earlier comparison. Set "
            "seed to that comparison's, so that this one has the same rows."
        )
    task = ComparisonInputs.divide(train, study, settings, audit, network, derive(run.seed, "compare"))
    task.train.to_parquet(run.private / "comparison_rows.parquet")
    logger.info("Comparing generators on %s rows, with %s as the label.", f"{len(task.train):,}", task.label_note)
    comparison = run_comparison(task, run.home / "candidates", run.seed)
    failed = {candidate.entrant: candidate.failure for candidate in comparison.candidates if candidate.failure}
    for entrant, failure in failed.items():
        logger.warning("  A run of %s failed: %s.", entrant, failure)
    if not comparison.measured:
        raise PhantomError("Every run failed, so there is nothing to rank.")
    return comparison


def rank_generators(
    comparison: GeneratorComparison, study: Study, use_cases: UseCases, run: Run
) -> tuple[pd.DataFrame, str]:
    from causal_phantom.reports.comparison import comparison_page

    weights = use_cases.checked(list(comparison.metrics))
    found = standings(comparison, weights)
    table, page = ranking_table(comparison, found), comparison_page(comparison, found, weights, study)
    write_csv(table, run.private / "comparison.csv")
    (run.private / "comparison.html").write_text(page, encoding="utf-8")
    for name, standing in found.items():
        logger.info("  For %s: %s", name.replace("_", " "), standing.recommended or "none can be recommended")
    if study.simulated:
        logger.info(study.source_note)
    logger.info("Comparison: %s", run.private / "comparison.html")
    return table, page
