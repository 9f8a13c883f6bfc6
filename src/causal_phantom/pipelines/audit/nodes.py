"""The nodes of the stage `audit`."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from causal_phantom.audit.candidate import audit_candidate
from causal_phantom.audit.privacy.informed import shadow_evidence
from causal_phantom.audit.results import Audit
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.core.paths import FillFolder
from causal_phantom.core.seeds import derive, stream
from causal_phantom.core.study import Study
from causal_phantom.generators.base import Generator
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
    generator: Generator[Any],
    study: Study,
    settings: AuditSettings,
    seed: int,
) -> Audit:
    checksums = folder_checksums(candidate)
    tables, simulation = read_candidate(candidate), simulation_in(candidate)
    shadows = None
    if release := generator.shadow_release(study.roles, study.plan):
        logger.info("Training shadow models for the informed attacker.")
        rows, people = (
            sum(len(data.patients) for data in tables.values()),
            train.drop(columns=study.roles.outcome_columns()),
        )
        shadows = shadow_evidence(
            release, people, len(holdout), rows, study.roles.treatment, study.plan, stream(seed, "shadows")
        )
    logger.info("Attacking and measuring the synthetic data.")
    with working("Auditing"):
        scenario = read_contents(replicates).main
        audit = audit_candidate(
            train, holdout, tables, settings, derive(seed, "audit"), study, simulation, scenario, shadows
        )
    unmet = ", ".join(check.name.lower() for check in audit.checks if check.verdict != "pass")
    logger.info("The gate's verdict: %s%s.", audit.verdict, f", on {unmet}" if unmet else "")
    return audit.model_copy(update={"checksums": checksums})
