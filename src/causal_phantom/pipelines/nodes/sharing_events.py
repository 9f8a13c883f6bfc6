"""De-identified event tables."""

import logging
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from causal_phantom.deidentify.events import deidentify_events
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.pipelines.nodes.preparing import log_decisions
from causal_phantom.pipelines.runs.record import Run
from causal_phantom.reports.rendering import render
from causal_phantom.seeds import stream
from causal_phantom.sources.snapshot import is_simulated, write_tables
from causal_phantom.study import SIMULATED

logger = logging.getLogger(__name__)


def deidentify_tables(
    folder: Path, settings: DeidentifySettings, run: Run
) -> tuple[Callable[[Path], None], pd.DataFrame, str]:
    source = {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}
    tables, crosswalk, decisions = deidentify_events(source, settings, stream(run.secret, "events"))
    log_decisions(decisions)
    page = render("events.html", decisions=decisions, study=None, simulated=SIMULATED if is_simulated(folder) else "")
    return partial(write_tables, [tables], simulated=is_simulated(folder)), crosswalk, page


def deliver_tables(folder: Path, page: str, run: Run) -> str:
    target = run.private / "events"
    shutil.rmtree(target, ignore_errors=True)  # a copy: the catalog keeps every run's own
    shutil.copytree(folder, target)
    (run.private / "deidentification.html").write_text(page, encoding="utf-8")
    logger.info("De-identified tables, which stay private: %s", target)
    logger.info("Decisions: %s", run.private / "deidentification.html")
    return str(target)
