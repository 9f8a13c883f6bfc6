"""The stage `deidentify_events` on a folder, without Kedro."""

from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd

from causal_phantom.pipelines.deidentify_events import nodes
from tests.support import parameters


def deidentified(path, source, secret=0, mapping="plain", **settings):
    """The tables, the crosswalk and the decisions."""
    given = parameters(source=source, events={"path": str(path), "mapping": mapping}, deidentify=settings)
    with patch.object(nodes, "log_decisions") as logged, TemporaryDirectory() as name:
        save_tables, save_crosswalk, _ = nodes.deidentify_tables(
            source, given.simulator, given.events, given.mappings, given.deidentify, 0, secret
        )
        save_tables(Path(name))
        save_crosswalk(Path(name, "crosswalk"))
        tables = {file.stem: pd.read_parquet(file) for file in Path(name).glob("*.parquet")}
        return tables, pd.read_parquet(Path(name, "crosswalk")), logged.call_args.args[0]
