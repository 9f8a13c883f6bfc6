"""Copies of datasets in private/, under the names that their catalog entries give as `copy_to`."""

import logging
import shutil
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.kedro_ext.catalog import RunCatalog
from causal_phantom.kedro_ext.owner_only import owner_only
from causal_phantom.kedro_ext.run_record import Run
from causal_phantom.sources.snapshot import mark_simulated

logger = logging.getLogger(__name__)


def deliver(catalog: RunCatalog, name: str, run: Run) -> None:
    metadata = catalog.entry(name).get("metadata", {})
    if "copy_to" in metadata:
        target = run.private / metadata["copy_to"]
        with owner_only():
            _copy(catalog.load(name), target)
        if "announce" in metadata:
            logger.info("%s: %s", metadata["announce"], target)
    if name == "cohort_study" and catalog.load(name).simulated:
        mark_simulated(run.private)


def deliver_borrowed(catalog: RunCatalog, run: Run) -> None:
    """So that a new folder is complete, even where an earlier run made the cohort or the audit."""
    for name in catalog.config_resolver.config:  # in the catalog's order, so the later of two copies wins
        if run.versions.get(name, run.id) != run.id and catalog.exists(name):
            deliver(catalog, name, run)


def _copy(data: Any, target: Path) -> None:
    if isinstance(data, Path):
        shutil.rmtree(target, ignore_errors=True)  # only a copy: the catalog keeps every run's own
        shutil.copytree(data, target)
    elif isinstance(data, BaseModel):
        target.write_text(data.model_dump_json(indent=1), encoding="utf-8")
    elif not isinstance(data, pd.DataFrame):
        target.write_text(data, encoding="utf-8")
    elif target.suffix == ".parquet":
        data.to_parquet(target)
    elif len(data.columns):
        write_csv(data, target)
