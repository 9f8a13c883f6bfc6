"""The nodes of the stage `deidentify_events`."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from causal_phantom.core.errors import InputError
from causal_phantom.core.paths import FillFolder
from causal_phantom.core.seeds import stream
from causal_phantom.core.study import SIMULATED
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.reports.console import log_decisions
from causal_phantom.reports.rendering import render
from causal_phantom.sources.events.mappings import SourceMapping, SourceMappings
from causal_phantom.sources.files import find_tables
from causal_phantom.sources.settings import EventSettings, SimulatorSettings, Source
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.snapshot import mark_simulated, write_tables

_NO_TABLES = {"license", "licence", "readme", "changelog", "sha256sums"}
"""The text files that come with an export, such as PhysioNet's."""


def deidentify_tables(
    source: Source,
    simulator: SimulatorSettings,
    events: EventSettings,
    mappings: SourceMappings,
    settings: DeidentifySettings,
    seed: int,
    secret: int,
) -> tuple[FillFolder, Callable[[Path], object], str]:
    from causal_phantom.deidentify.events.steps import deidentify_events  # Ibis is slow to import

    simulated = source == "simulator"
    mapping = mappings.named(events.mapping_name("events" if source == "table" else source))
    # The results wait here until the catalog has saved them. The folder goes when nothing refers to it.
    results = TemporaryDirectory(prefix="phantom-")
    tables, crosswalk = Path(results.name, "tables"), Path(results.name, "crosswalk.parquet")
    tables.mkdir()
    with TemporaryDirectory(prefix="phantom-") as name:  # it holds names and addresses, so it is not kept
        if simulated:
            events = events.model_copy(update={"path": None})
            write_tables(simulate_claims(simulator.patients, seed), Path(name))
            mark_simulated(tables)
        else:
            _stage_every_column(events, mapping, Path(name))
        decisions, counts = deidentify_events(
            Path(name), tables, crosswalk, mapping, events, settings, stream(secret, "events")
        )
    log_decisions(decisions)
    page = render(
        "events.html", decisions=decisions, counts=counts, study=None, simulated=SIMULATED if simulated else ""
    )

    def move_tables(folder: Path) -> None:
        for path in Path(results.name, tables.name).iterdir():
            shutil.move(path, folder)

    return move_tables, lambda target: shutil.move(Path(results.name, crosswalk.name), target), page


def _stage_every_column(events: EventSettings, mapping: SourceMapping, folder: Path) -> None:
    from causal_phantom.sources.events.staging import stage_files

    if events.path is None:
        raise InputError("deidentify_events reads a folder of files, or a DuckDB file: set events.path.")
    if not events.database_file:
        stage_files(events, mapping, folder, in_full=find_tables(events.path).keys() - _NO_TABLES)


def deliver_tables(tables: Path) -> str:
    """The folder in which the catalog keeps this run's tables for good. Those in private/events/ are a copy."""
    return str(tables)
