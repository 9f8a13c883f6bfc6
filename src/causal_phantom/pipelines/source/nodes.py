"""The nodes of the stage `source`."""

import logging
from functools import partial
from pathlib import Path

from causal_phantom.cohort.new_user.atlas import omop_tables
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.core.errors import InputError
from causal_phantom.core.paths import FillFolder
from causal_phantom.core.study import SIMULATED
from causal_phantom.sources import snapshot
from causal_phantom.sources.events.mappings import SourceMappings
from causal_phantom.sources.settings import EventSettings, SimulatorSettings, Source, TableSettings
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.simulator.new_users import simulate_new_users

logger = logging.getLogger(__name__)


def read_source(
    source: Source,
    simulator: SimulatorSettings,
    table: TableSettings,
    events: EventSettings,
    mappings: SourceMappings,
    cohort: CohortSettings,
    seed: int,
    epsilon: float | None = None,
) -> FillFolder:
    if source == "simulator":
        logger.info("%s Simulating claims for %s people.", SIMULATED, f"{simulator.patients:,}")
        simulate = simulate_new_users if cohort.design == "new_user" else simulate_claims
        return partial(snapshot.write_tables, simulate(simulator.patients, seed), simulated=True)
    if source == "table":
        return partial(snapshot.write_tables, [snapshot.user_table(table, merge_spellings=epsilon is None)])
    if events.path is None:
        if events.engine == "duckdb":
            raise InputError(f"The source '{source}' needs the setting events.path, or another events.engine.")
        return lambda folder: None  # the tables stay in the warehouse
    from causal_phantom.sources.events.staging import stage_files

    for_atlas = {table for file in cohort.atlas_files() for table in omop_tables(Path(file))}
    return partial(stage_files, events, mappings.named(events.mapping_name(source)), in_full=for_atlas)
