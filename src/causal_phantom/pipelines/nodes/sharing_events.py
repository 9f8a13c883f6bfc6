"""De-identified event tables."""

import logging
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from causal_phantom.core.seeds import stream
from causal_phantom.core.study import SIMULATED
from causal_phantom.deidentify.events import deidentify_events
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.pipelines.nodes.preparing import log_decisions
from causal_phantom.pipelines.parameters import Source
from causal_phantom.pipelines.runs.record import Run
from causal_phantom.reports.rendering import render
from causal_phantom.sources.settings import EventSettings, SimulatorSettings
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.snapshot import user_events, write_tables

logger = logging.getLogger(__name__)


def deidentify_tables(
    source: Source, simulator: SimulatorSettings, events: EventSettings, settings: DeidentifySettings, run: Run
) -> tuple[Callable[[Path], None], pd.DataFrame, str]:
    simulated = source == "simulator"
    if simulated:
        chunks = list(simulate_claims(simulator.patients, run.seed))
        names = dict.fromkeys(name for chunk in chunks for name in chunk)
        given = {
            name: pd.concat([chunk[name] for chunk in chunks if name in chunk], ignore_index=True) for name in names
        }
    else:
        given = user_events(events, settings.patient_key)
    tables, crosswalk, decisions = deidentify_events(given, settings, stream(run.secret, "events"))
    log_decisions(decisions)
    page = render("events.html", decisions=decisions, study=None, simulated=SIMULATED if simulated else "")
    return partial(write_tables, [tables], simulated=simulated), crosswalk, page


def deliver_tables(folder: Path, page: str, run: Run) -> str:
    target = run.private / "events"
    shutil.rmtree(target, ignore_errors=True)  # a copy: the catalog keeps every run's own
    shutil.copytree(folder, target)
    (run.private / "deidentification.html").write_text(page, encoding="utf-8")
    logger.info("De-identified tables, which stay private: %s", target)
    logger.info("Decisions: %s", run.private / "deidentification.html")
    return str(target)
