"""The nodes of the stage `ranking`."""

import logging

import pandas as pd

from causal_phantom.comparison.ranks import ranking_table, standings
from causal_phantom.comparison.results import GeneratorComparison
from causal_phantom.comparison.settings import UseCases
from causal_phantom.core.study import Study

logger = logging.getLogger(__name__)


def rank_generators(comparison: GeneratorComparison, study: Study, use_cases: UseCases) -> tuple[pd.DataFrame, str]:
    from causal_phantom.reports.comparison import comparison_page

    weights = use_cases.checked(list(comparison.metrics))
    found = standings(comparison, weights)
    for name, standing in found.items():
        logger.info("  For %s: %s", name.replace("_", " "), standing.recommended or "none can be recommended")
    if study.simulated:
        logger.info(study.source_note)
    return ranking_table(comparison, found), comparison_page(comparison, found, weights, study)
