"""From the source to one row for each eligible patient."""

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
from causal_phantom.core.roles import PATIENT_ID, find_column
from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.core.study import SIMULATED, Decision, Study, arm_labels
from causal_phantom.deidentify.decision import account, groups_of
from causal_phantom.deidentify.opt_out import read_opt_outs, remove_opt_outs
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.pipelines.parameters import Source
from causal_phantom.pipelines.runs.record import Run
from causal_phantom.runtime.progress import working
from causal_phantom.sources import snapshot
from causal_phantom.sources.events.mappings import SourceMapping, SourceMappings
from causal_phantom.sources.settings import EventSettings, Login, SimulatorSettings, TableSettings
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.simulator.prescribing import DRUGS

logger = logging.getLogger(__name__)


def _layout(source: Source, events: EventSettings, mappings: SourceMappings) -> SourceMapping:
    return mappings.named({"events": events.mapping, "simulator": "plain"}.get(source, source))


def read_source(
    source: Source,
    simulator: SimulatorSettings,
    table: TableSettings,
    events: EventSettings,
    mappings: SourceMappings,
    run: Run,
) -> Callable[[Path], None]:
    if source == "simulator":
        logger.info("%s Simulating claims for %s people.", SIMULATED, f"{simulator.patients:,}")
        return partial(snapshot.write_tables, simulate_claims(simulator.patients, run.seed), simulated=True)
    if source == "table":
        return partial(snapshot.write_tables, [snapshot.user_table(table)])
    if events.path is None:
        if events.engine == "duckdb":
            raise InputError(f"The source '{source}' needs the setting events.path, or another events.engine.")
        return lambda folder: None  # the tables stay in the warehouse
    from causal_phantom.sources.events.staging import stage_files

    return partial(stage_files, events, _layout(source, events, mappings))


def build_cohort(
    folder: Path,
    source: Source,
    table: TableSettings,
    events: EventSettings,
    mappings: SourceMappings,
    login: Callable[[str], Login | None],
    settings: CohortSettings,
    definitions: Definitions,
    hiding: DeidentifySettings,
) -> tuple[pd.DataFrame, Study]:
    single = folder / f"{snapshot.PATIENT_TABLE}.parquet"
    if single.exists():
        if table.roles is None:
            raise InputError("A table source needs the setting table.roles.")
        people = pd.read_parquet(single)
        opted_out, decisions = _opt_outs(lambda: people, table.roles.id, hiding)
        cohort, study = cohort_from_table(people, table, opted_out)
    else:
        from causal_phantom.cohort.from_events import cohort_from_events
        from causal_phantom.sources.events.engines import open_engine
        from causal_phantom.sources.events.model import open_events

        simulated = snapshot.is_simulated(folder)
        # The demo takes prevalent users, since the paper's "prior drug" needs them.
        entry = settings.entry or ("first_reading" if simulated else "first_event")
        protocol = Protocol.of(settings.model_copy(update={"entry": entry}), definitions)
        logger.info("Building the %s cohort on %s.", settings.disease.replace("_", " "), events.engine)
        in_files = simulated or events.path is not None
        with (
            open_engine(events, folder if in_files else None, partial(login, events.credentials)) as engine,
            working("Querying"),
        ):
            model = open_events(engine, _layout(source, events, mappings), events.time_zone)
            patients = model.patients.drop("born", "death_date").distinct()
            opted_out, decisions = _opt_outs(lambda: engine.frame(patients), PATIENT_ID, hiding)
            cohort, study = cohort_from_events(model, protocol, opted_out)
        if simulated:
            study.origin, study.simulated = "Simulated insurance claims", True
            study.planted = {name: drug.effect for name, drug in DRUGS.items()}
    study.decisions = decisions
    logger.info("Cohort: %s of %s people.", f"{len(cohort):,}", f"{study.attrition[0].remaining:,}")
    return cohort, study


def _opt_outs(
    people: Callable[[], pd.DataFrame], key: str | None, hiding: DeidentifySettings
) -> tuple[list[object], list[Decision]]:
    listed = read_opt_outs(hiding.opt_out)
    if not listed:
        return [], []
    if key is None:
        raise InputError("An opt-out list needs the table's id column: set table.roles.id (--id).")
    table = people()
    ids = table[find_column(key, table.columns)]
    change = remove_opt_outs(ids, listed)
    return ids[change.touched].tolist(), [account(change, change.touched, groups_of(table, None, None))]


def describe_cohort(cohort: pd.DataFrame, study: Study, run: Run) -> str:
    from causal_phantom.reports.cohort_page import cohort_page

    baseline, private = baseline_table(cohort, study.roles), run.private
    page = cohort_page(study, arm_labels(cohort[study.roles.treatment]).value_counts(), baseline)
    cohort.to_parquet(private / "cohort.parquet")
    write_csv(study.attrition_table(), private / "attrition.csv")
    write_csv(baseline, private / "baseline.csv")
    if study.quality:
        write_csv(pd.DataFrame(study.quality), private / "data_quality.csv")
    if study.simulated:
        snapshot.mark_simulated(private)
    (private / "cohort.html").write_text(page, encoding="utf-8")
    logger.info("  Attrition, baseline%s: %s", " and data quality" if study.quality else "", private / "cohort.html")
    return page
