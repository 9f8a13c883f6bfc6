"""The audit, the private folder and the release."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from causal_phantom.audit.attempts import count_attempt
from causal_phantom.audit.results import Audit
from causal_phantom.audit.run import run_audit
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.core.errors import ReleaseBlockedError
from causal_phantom.core.seeds import derive
from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.core.study import Study
from causal_phantom.estimators.classical import crude
from causal_phantom.estimators.problem import Problem
from causal_phantom.generators.base import Generator
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.outcomes.potential_outcomes import SimulatedData
from causal_phantom.pipelines.parameters import Parameters
from causal_phantom.pipelines.runs.record import Run
from causal_phantom.release.bundle import read_contents, read_judged
from causal_phantom.release.manifest import Manifest, describe_release
from causal_phantom.release.writer import SCENARIOS, effects_of, publish
from causal_phantom.runtime.progress import working
from causal_phantom.sources.snapshot import mark_simulated

logger = logging.getLogger(__name__)


def audit_release(
    train: pd.DataFrame, holdout: pd.DataFrame, bundle: Path, study: Study, settings: AuditSettings, run: Run
) -> Audit:
    logger.info("Attacking and measuring the synthetic data.")
    judged, truths = read_judged(bundle)
    with working("Auditing"):
        return run_audit(train, holdout, judged, settings, derive(run.seed, "audit"), study, truths)


def write_reports(
    audit: Audit,
    cohort: pd.DataFrame,
    study: Study,
    patients: pd.DataFrame,
    truth: pd.DataFrame,
    bundle: Path,
    generator: Generator[Any],
    model: OutcomeModel,
    run: Run,
) -> tuple[str, str, str]:
    """Fills private/, whatever the verdict, and returns the two reports and the datasheet."""
    from causal_phantom.reports.pages import Evidence

    effects, contents = effects_of(SimulatedData(patients, truth), study), read_contents(bundle)
    problem = Problem(patients, study.roles, study.arms)
    evidence = Evidence(
        audit=audit,
        study=study,
        effects=effects.assign(crude=[crude(problem, code).estimate for code in range(1, len(study.arms))]),
        scenario=contents.main,
        scenarios={name: entry.replicates for name, entry in contents.scenarios.items()},
        generator=generator.name,
        guarantee=generator.state.guarantee,
        binary="risk_ratio" in effects,
        rows=len(patients),
        attempts=count_attempt(cohort, run.versions.get("audit", run.id)),
        curves=generator.losses | {"outcome network": model.curve},
    )
    report, private = evidence.private_report(), run.private
    (private / "report.html").write_text(report, encoding="utf-8")
    (private / "audit.json").write_text(audit.model_dump_json(indent=1), encoding="utf-8")
    write_csv(study.attrition_table(), private / "attrition.csv")
    write_csv(effects, private / "effects.csv")
    if not (private / "cohort.parquet").exists():  # the cohort stage ran in another run
        cohort.to_parquet(private / "cohort.parquet")
    if study.simulated:
        mark_simulated(private)
    return report, evidence.public_report(), evidence.datasheet()


def release(
    audit: Audit,
    patients: pd.DataFrame,
    truth: pd.DataFrame,
    bundle: Path,
    study: Study,
    report: str,
    datasheet: str,
    run: Run,
) -> Manifest:
    if audit.verdict != "pass":
        raise ReleaseBlockedError(
            f"The gate's verdict is {audit.verdict}, so nothing was released.\n{audit.summary()}\nSee "
            f"{run.private / 'report.html'}"
        )
    folder, documents = run.folder / "release", {"report.html": report, "DATASHEET.md": datasheet}
    manifest = describe_release(
        patients, study, read_contents(bundle).scenarios, Parameters.parse(run.settings).public()
    )
    manifest = publish(
        folder, run.private, SimulatedData(patients, truth), study, bundle / SCENARIOS, documents, manifest
    )
    logger.info("%s", f"Verdict: pass. {study.source_note}".strip())
    logger.info("Release: %s", folder)
    logger.info("Report:  %s", folder / "report.html")
    return manifest
