"""The nodes of the stage `release`."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from causal_phantom.audit.attempts import Attempt
from causal_phantom.audit.influence import covariate_influence
from causal_phantom.audit.results import Audit
from causal_phantom.core.errors import ReleaseBlockedError
from causal_phantom.core.seeds import stream
from causal_phantom.core.study import Study
from causal_phantom.generators.base import Generator
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.release.candidate import effects_of, read_tables
from causal_phantom.release.manifest import Manifest, describe_release, public_settings
from causal_phantom.release.process import why_absent
from causal_phantom.release.publishing import Publication, check_against_audit
from causal_phantom.release.replicates import read_contents

logger = logging.getLogger(__name__)


def record_attempt(cohort: pd.DataFrame, audit: Audit) -> Attempt:
    return Attempt.of(cohort, audit)


def tabulate_results(candidate: Path, study: Study) -> dict[str, pd.DataFrame]:
    return {"effects": effects_of(read_tables(candidate), study), "attrition": study.attrition_table()}


def measure_influence(train: pd.DataFrame, study: Study, seed: int) -> pd.DataFrame:
    return covariate_influence(train, study, stream(seed, "influence"))


def write_reports(
    audit: Audit,
    attempt: int | None,
    study: Study,
    candidate: Path,
    influence: pd.DataFrame,
    replicates: Path,
    generator: Generator[Any],
    model: OutcomeModel,
) -> dict[str, str]:
    from causal_phantom.reports.pages import Evidence
    from causal_phantom.reports.safe_harbor import checklist
    from causal_phantom.reports.truth import Truth

    truth = Truth.of(candidate, replicates, study, model, generator.name)
    evidence = Evidence(
        audit=audit,
        truth=truth,
        guarantee=generator.state.guarantee,
        attempts=attempt,
        curves=generator.losses | {"outcome network": model.curve},
        safe_harbor=checklist(study, truth.outcome.data.patients),
    )
    return {
        "private": evidence.private_report(influence),
        "public": evidence.public_report(),
        "datasheet": evidence.datasheet(),
    }


def release(
    audit: Audit,
    candidate: Path,
    replicates: Path,
    study: Study,
    report: str,
    datasheet: str,
    parameters: dict[str, Any],
) -> tuple[Publication, Manifest]:
    if audit.verdict != "pass":
        raise ReleaseBlockedError(f"The gate's verdict is {audit.verdict}, so nothing was released.\n{audit.summary()}")
    check_against_audit(candidate, audit.checksums)
    contents = read_contents(replicates)
    documents = {"report.html": report, "DATASHEET.md": datasheet}
    manifest = describe_release(
        read_tables(candidate).patients,
        study,
        contents.family,
        contents.scenarios,
        why_absent(candidate, replicates, contents.no_simulation),
        public_settings(parameters),
        audit.checksums,
        documents,
    )
    logger.info("%s", f"Verdict: pass. {study.source_note}".strip())
    if audit.usefulness:
        logger.info("%s", audit.usefulness.as_text())
    return Publication(candidate, documents, manifest), manifest
