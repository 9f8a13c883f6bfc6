"""The nodes of the stage `measure`. What they print is exact, and is as private as the rows."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from causal_phantom.cohort.definitions import Definitions
from causal_phantom.cohort.from_table import band_names
from causal_phantom.cohort.row_by_row import cohort_row_by_row
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core.study import Study
from causal_phantom.deidentify.doubts import plan_with_doubts
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.pipelines.cohort.nodes import from_events, from_table, log_cohort, patient_table
from causal_phantom.privacy_budget import event_studies
from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.privacy_budget.declaration import Declaration
from causal_phantom.privacy_budget.forecast import Forecast
from causal_phantom.privacy_budget.measuring import measure
from causal_phantom.privacy_budget.settings import ColumnDomain, PrivacySettings
from causal_phantom.privacy_budget.study_declaration import declare_study
from causal_phantom.reports.console import log_people_left_out
from causal_phantom.reports.noisy_console import log_declaration, log_noisy_losses
from causal_phantom.reports.plan_text import doubts_text
from causal_phantom.sources.events.mappings import SourceMappings
from causal_phantom.sources.settings import EventSettings, Login, Source, TableSettings

logger = logging.getLogger(__name__)

_EVERY_DRUG = 10**6


def build_private_cohort(
    source_tables: Path,
    source: Source,
    table: TableSettings,
    events: EventSettings,
    mappings: SourceMappings,
    logins: Callable[[str], Login | None],
    settings: CohortSettings,
    codes: Definitions,
    opt_out: str | None,
    missing: dict[str, list[float]],
    domain: dict[str, ColumnDomain],
) -> tuple[pd.DataFrame, Study]:
    if (people := patient_table(source_tables, settings)) is not None:
        return log_cohort(*from_table(people, table, opt_out, missing, cohort_row_by_row))
    mapping, login = mappings.named(events.mapping_name(source)), partial(logins, events.credentials)
    event_studies.check_event_settings(events, mapping, settings)
    settings = settings.model_copy(update={"top_drugs": _EVERY_DRUG})  # the commonest are chosen with noise
    return log_cohort(*from_events(source_tables, events, mapping, login, settings, codes, opt_out, list(domain)))


def declare(
    cohort: pd.DataFrame,
    study: Study,
    source: Source,
    table: TableSettings,
    design: CohortSettings,
    codes: Definitions,
    columns: ColumnSettings,
    deidentify: DeidentifySettings,
    privacy: PrivacySettings,
) -> tuple[pd.DataFrame, pd.DataFrame, Declaration, pd.DataFrame]:
    """The rows that will be measured, those that are kept for the gate, what is public, and the exact attrition."""
    assert privacy.epsilon is not None
    study, steps, top_arms = study.model_copy(deep=True), len(study.attrition), table.top_arms
    fixed: dict[str, ColumnDomain] = {}
    if source != "table":
        top_arms = None if design.design == "new_user" else design.top_drugs
        cohort, fixed = event_studies.with_public_columns(cohort, study, design, codes)
        deidentify = deidentify.model_copy(update={"age_column": "age"})
    elif table.treatment_cuts:
        fixed = {study.roles.treatment: ColumnDomain(levels=list(band_names(table.treatment_cuts)))}
    domain = event_studies.merged_domains(fixed, privacy.domain)
    rows, declaration = declare_study(cohort, study, domain, columns, deidentify, table.text_columns)
    declaration.censored, declaration.top_arms = table.censored, top_arms
    log_people_left_out(study.attrition[steps:])
    log_declaration(declaration)
    if source == "table":
        _log_doubts(cohort, study, columns, deidentify, table)

    # Not from the run's seed: with known coins, one more person would move others across.
    held = np.random.default_rng().random(len(rows)) < privacy.holdout_share
    logger.info("Cohort: %s people will be measured, and %s are held out.", f"{(~held).sum():,}", f"{held.sum():,}")
    forecast = Forecast.of(declaration, int((~held).sum()), privacy.epsilon, privacy.delta)
    logger.log(logging.WARNING if forecast.is_poor else logging.INFO, "%s", forecast.as_text())
    return rows[~held], rows[held], declaration, study.attrition_table()


def _log_doubts(
    cohort: pd.DataFrame, study: Study, columns: ColumnSettings, deidentify: DeidentifySettings, table: TableSettings
) -> None:
    try:
        doubts = plan_with_doubts(cohort, study, columns, deidentify, table.text_columns).doubts
    except Exception as error:  # advice may not stop the run, whatever went wrong with it
        logger.warning("The columns could not be checked for doubts (%s). Run phantom plan.", type(error).__name__)
        return
    if doubts:
        logger.warning("Doubts, which may not stop a run under differential privacy:\n%s", doubts_text(doubts))


def spend_budget(rows: pd.DataFrame, declaration: Declaration, settings: PrivacySettings) -> NoisyAnswers:
    logger.info("Spending ε = %g, with δ = %g.", settings.epsilon, settings.delta)
    answers = measure(rows, declaration, settings, "release")
    log_noisy_losses(rows, answers)
    return answers
