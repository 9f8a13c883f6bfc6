"""The nodes of the stage `contest`."""

import logging
from pathlib import Path

import pandas as pd

from causal_phantom.audit.settings import AuditSettings
from causal_phantom.comparison.inputs import ComparisonInputs
from causal_phantom.comparison.procedure import run_comparison
from causal_phantom.comparison.results import GeneratorComparison
from causal_phantom.comparison.settings import CompareSettings
from causal_phantom.comparison.spending import on_the_ledger
from causal_phantom.core.errors import PhantomError
from causal_phantom.core.seeds import derive
from causal_phantom.core.study import Study
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.privacy_budget.settings import PrivacySettings

logger = logging.getLogger(__name__)


def compare_generators(
    train: pd.DataFrame,
    study: Study,
    checkpoints: Path,
    settings: CompareSettings,
    audit: AuditSettings,
    network: NetworkSettings,
    privacy: PrivacySettings,
    seed: int,
) -> tuple[GeneratorComparison, pd.DataFrame]:
    """Also returns the rows that the generators learned, on which other tools must be trained to take part."""
    settings = on_the_ledger(settings, privacy, is_new=not (checkpoints / "candidates").exists())
    inputs = ComparisonInputs.divide(train, study, settings, audit, network, derive(seed, "compare"))
    logger.info("Comparing generators on %s rows, with %s as the label.", f"{len(inputs.train):,}", inputs.label_note)
    comparison = run_comparison(inputs, checkpoints / "candidates", seed)
    failed = {candidate.entrant: candidate.failure for candidate in comparison.candidates if candidate.failure}
    for generator, failure in failed.items():
        logger.warning("  A run of %s failed: %s.", generator, failure)
    if not comparison.measured:
        raise PhantomError("Every run failed, so there is nothing to rank.")
    return comparison, inputs.train
