"""The nodes of the stage `advise`."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causal_phantom.audit.settings import AuditSettings
from causal_phantom.core.errors import PhantomError
from causal_phantom.core.study import Study
from causal_phantom.generators.base import Generator
from causal_phantom.generators.private.drawn_study import with_coded_outcome
from causal_phantom.generators.private.model import as_declared
from causal_phantom.pipelines.audit.nodes import audit_release
from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.privacy_budget.cells import LevelCells
from causal_phantom.privacy_budget.values import as_numbers
from causal_phantom.release.manifest import Manifest

logger = logging.getLogger(__name__)


def conform_rows(
    measured: pd.DataFrame, unmeasured: pd.DataFrame, answers: NoisyAnswers
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The real rows with the release's types and levels."""
    declaration, columns = answers.declaration, {}
    rows = pd.concat([measured, unmeasured], ignore_index=True)
    for part in (part for variable in answers.variables.values() for part in variable.parts):
        column = declaration.columns[part.name]
        values = part.labels(part.of(rows)) if isinstance(part, LevelCells) else as_numbers(rows[part.name])
        is_whole = column.dtype == "Int64" and not column.nominal
        columns[part.name] = as_declared(values.round() if is_whole else values, column)
    complete = [name for name, column in declaration.columns.items() if column.complete]
    rows = with_coded_outcome(pd.DataFrame(columns)[list(declaration.columns)].dropna(subset=complete), declaration)
    rows = rows.sample(frac=1, random_state=0)  # the audit takes first rows for a random sample
    is_measured = np.asarray(rows.index < len(measured))
    return rows[is_measured].reset_index(drop=True), rows[~is_measured].reset_index(drop=True)


def advise(
    candidate: Path,
    replicates: Path,
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    generator: Generator[Any],
    study: Study,
    manifest: Manifest,
    settings: AuditSettings,
    seed: int,
) -> tuple[str, str]:
    """The audit as JSON, and as a page."""
    from causal_phantom.reports.guarantee import advice_page

    try:
        audit = audit_release(candidate, replicates, train, holdout, generator, study, settings, seed)
        page = advice_page(audit, study)
    except Exception as error:  # whatever went wrong, it depends on real rows, so it may not change how the run ends
        reason = error.message if isinstance(error, PhantomError) else f"It failed with a {type(error).__name__}."
        logger.warning("The gate has no advice. %s", reason)
        return json.dumps({"verdict": "inconclusive", "note": reason}), advice_page(None, study, reason)
    logger.info("  That is private advice: it has no say in the release.")
    if audit.usefulness:
        logger.info("%s", audit.usefulness.as_text())
    return audit.model_dump_json(indent=1), page
