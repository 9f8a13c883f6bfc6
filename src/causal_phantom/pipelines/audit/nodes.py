"""The nodes of the stage `audit`."""

import logging
from functools import partial
from pathlib import Path

import pandas as pd

from causal_phantom.audit.candidate import audit_candidate
from causal_phantom.audit.results import Audit
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.core.paths import FillFolder
from causal_phantom.core.seeds import derive
from causal_phantom.core.study import Study
from causal_phantom.outcomes.simulation import SimulatedData
from causal_phantom.release.candidate import read_candidate, simulation_in, write_candidate
from causal_phantom.release.manifest import folder_checksums
from causal_phantom.release.replicates import read_contents
from causal_phantom.runtime.progress import working

logger = logging.getLogger(__name__)


def assemble_candidate(patients: pd.DataFrame, truth: pd.DataFrame, replicates: Path, study: Study) -> FillFolder:
    return partial(write_candidate, SimulatedData(patients, truth), replicates, study)


def audit_release(
    candidate: Path,
    replicates: Path,
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    study: Study,
    settings: AuditSettings,
    seed: int,
) -> Audit:
    logger.info("Attacking and measuring the synthetic data.")
    checksums = folder_checksums(candidate)
    with working("Auditing"):
        tables, simulation = read_candidate(candidate), simulation_in(candidate)
        scenario = read_contents(replicates).main
        audit = audit_candidate(
            train, holdout, tables, settings, derive(seed, "audit"), study, simulation, scenario=scenario
        )
    unmet = ", ".join(check.name.lower() for check in audit.checks if check.verdict != "pass")
    logger.info("The gate's verdict: %s%s.", audit.verdict, f", on {unmet}" if unmet else "")
    return audit.model_copy(update={"checksums": checksums})
