"""The nodes of the stage `cohort`."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from causal_phantom.cohort.baseline import baseline_table
from causal_phantom.cohort.definitions import Definitions
from causal_phantom.cohort.from_table import cohort_from_table
from causal_phantom.cohort.settings import CohortSettings, Protocol
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.study import Study, arm_labels
from causal_phantom.deidentify.opt_out import find_opt_outs
from causal_phantom.reports.console import log_people_left_out
from causal_phantom.runtime.progress import working
from causal_phantom.sources import snapshot
from causal_phantom.sources.events.mappings import SourceMapping, SourceMappings
from causal_phantom.sources.settings import EventSettings, Login, Source, TableSettings
from causal_phantom.sources.simulator.prescribing import DRUGS

logger = logging.getLogger(__name__)


def build_cohort(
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
) -> tuple[pd.DataFrame, Study]:
    if (people := patient_table(source_tables, settings)) is not None:
        return log_cohort(*from_table(people, table, opt_out, missing, cohort_from_table))
    mapping, login = mappings.named(events.mapping_name(source)), partial(logins, events.credentials)
    return log_cohort(*from_events(source_tables, events, mapping, login, settings, codes, opt_out))


def patient_table(source_tables: Path, settings: CohortSettings) -> pd.DataFrame | None:
    """None for event tables."""
    path = source_tables / f"{snapshot.PATIENT_TABLE}.parquet"
    if path.exists() and settings.design == "new_user":
        raise InputError("The design new_user needs event tables, but the source has one row for each patient.")
    return pd.read_parquet(path) if path.exists() else None


def log_cohort(cohort: pd.DataFrame, study: Study) -> tuple[pd.DataFrame, Study]:
    logger.info("The source has %s people.", f"{study.attrition[0].remaining:,}")
    log_people_left_out(study.attrition)
    return cohort, study


def from_table(
    people: pd.DataFrame,
    table: TableSettings,
    opt_out: str | None,
    missing: dict[str, list[float]],
    build: Callable[..., tuple[pd.DataFrame, Study]],
) -> tuple[pd.DataFrame, Study]:
    if table.roles is None:
        raise InputError("A table source needs the setting table.roles.")
    opted_out, decisions = find_opt_outs(opt_out, lambda: people, table.roles.id)
    cohort, study = build(people, table, opted_out, missing)
    study.decisions = decisions
    return cohort, study


def from_events(
    folder: Path,
    events: EventSettings,
    mapping: SourceMapping,
    login: Callable[[], Login | None],
    settings: CohortSettings,
    codes: Definitions,
    opt_out: str | None,
    declared: list[str] | None = None,
) -> tuple[pd.DataFrame, Study]:
    """`declared` are the columns that are named as public, under differential privacy."""
    from causal_phantom.cohort.from_events import cohort_from_events
    from causal_phantom.cohort.new_user.cohort import new_user_cohort
    from causal_phantom.sources.events.engines import open_engine
    from causal_phantom.sources.events.model import open_events

    simulated = snapshot.is_simulated(folder)
    # The demo takes prevalent users, since the paper's "prior drug" needs them.
    entry = settings.entry or ("first_reading" if simulated else "first_event")
    protocol = (
        None if settings.design == "new_user" else Protocol.of(settings.model_copy(update={"entry": entry}), codes)
    )
    title = settings.disease.replace("_", " ") if protocol else "new-user"
    logger.info("Building the %s cohort on %s.", title, events.engine)
    in_files = simulated or events.path is not None
    with open_engine(events, folder if in_files else None, login) as engine, working("Querying"):
        model = open_events(engine, settings.needed_of(mapping), events.time_zone)
        model = model._replace(merge_spellings=declared is None)
        patients = model.patients.drop("born", "death_date").distinct()
        opted_out, decisions = find_opt_outs(opt_out, lambda: engine.frame(patients), PATIENT_ID)
        if protocol:
            cohort, study = cohort_from_events(model, protocol, opted_out)
        else:
            cohort, study = new_user_cohort(model, settings, codes.not_diagnoses, opted_out, declared)
    study.decisions, study.roles = decisions, study.roles.dropping(settings.drop, cohort.columns)
    if simulated:
        study.origin, study.simulated = "Simulated insurance claims", True
        study.planted = {name: drug.effect for name, drug in DRUGS.items()} if protocol else {}
    return cohort, study


def tabulate_cohort(cohort: pd.DataFrame, study: Study) -> dict[str, pd.DataFrame]:
    return {
        "attrition": study.attrition_table(),
        "baseline": baseline_table(cohort, study.roles),
        "data_quality": pd.DataFrame(study.quality),
        "code_matches": pd.DataFrame(study.codes).convert_dtypes(),
    }


def describe_cohort(cohort: pd.DataFrame, study: Study, baseline: pd.DataFrame) -> str:
    from causal_phantom.reports.cohort_page import cohort_page

    return cohort_page(study, arm_labels(cohort[study.roles.treatment]).value_counts(), baseline)
