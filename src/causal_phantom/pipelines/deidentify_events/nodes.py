"""The nodes of the stage `deidentify_events`."""

from functools import partial
from pathlib import Path

import pandas as pd

from causal_phantom.core.paths import FillFolder
from causal_phantom.core.seeds import stream
from causal_phantom.core.study import SIMULATED
from causal_phantom.deidentify.events import deidentify_events
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.reports.console import log_decisions
from causal_phantom.reports.rendering import render
from causal_phantom.sources.settings import EventSettings, SimulatorSettings, Source
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.snapshot import user_events, write_tables


def deidentify_tables(
    source: Source,
    simulator: SimulatorSettings,
    events: EventSettings,
    settings: DeidentifySettings,
    seed: int,
    secret: int,
) -> tuple[FillFolder, pd.DataFrame, str]:
    simulated = source == "simulator"
    given = _simulated_tables(simulator, seed) if simulated else user_events(events, settings.patient_key)
    tables, crosswalk, decisions = deidentify_events(given, settings, stream(secret, "events"))
    log_decisions(decisions)
    page = render("events.html", decisions=decisions, study=None, simulated=SIMULATED if simulated else "")
    return partial(write_tables, [tables], simulated=simulated), crosswalk, page


def _simulated_tables(simulator: SimulatorSettings, seed: int) -> dict[str, pd.DataFrame]:
    chunks = list(simulate_claims(simulator.patients, seed))
    names = dict.fromkeys(name for chunk in chunks for name in chunk)
    return {name: pd.concat([chunk[name] for chunk in chunks if name in chunk], ignore_index=True) for name in names}


def deliver_tables(tables: Path) -> str:
    """The folder in which the catalog keeps this run's tables for good. Those in private/events/ are a copy."""
    return str(tables)
