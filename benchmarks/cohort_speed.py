"""The cohort from 10 and 100 million simulated events, beside hand-written SQL for the same rows.

Each build has a process of its own. Times leave out the imports.
"""

import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd
import pyarrow.parquet as pq

from benchmarks.cohort_by_hand import cohort_by_hand
from causal_phantom.cohort import from_events
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.snapshot import write_tables
from tests.support import parameters
from tests.support.data import event_cohort

PATIENTS = [int(count) for count in os.environ.get("PATIENTS", "400000 4000000").split()]
_WAYS = ["by hand", "duckdb, cohort alone", "duckdb", "spark"]


def _apart(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _simulate(folder: Path, patients: int) -> None:
    write_tables(simulate_claims(patients, 0), folder, simulated=True)


def _build(folder: Path, way: str) -> dict[str, float]:
    given = parameters(events={"engine": "spark", "memory": "4GB"} if way == "spark" else {})
    start = time.perf_counter()
    # The hand-written SQL makes no data-quality table.
    with patch.object(from_events, "assess", return_value=[]) if "alone" in way else nullcontext():
        cohort = cohort_by_hand(folder, given) if way == "by hand" else event_cohort(folder, given)[0]
    used = {
        "seconds": time.perf_counter() - start,
        "peak_gib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }
    columns = (
        column.astype(float).round(4) if column.dtype.kind in "if" else column.astype("str")
        for _, column in cohort.items()
    )
    return used | {"cohort": len(cohort), "digest": sum(int(pd.util.hash_pandas_object(c).sum()) for c in columns)}


def run() -> pd.DataFrame:
    rows = []
    for patients in PATIENTS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            _apart(_simulate, folder, patients)
            events = sum(
                pq.read_metadata(folder / f"{kind}.parquet").num_rows for kind in ("diagnoses", "fills", "labs")
            )
            for way in _WAYS if patients == PATIENTS[0] else _WAYS[:-1]:
                rows.append({"events": events, "way": way, **_apart(_build, folder, way)})
    table = pd.DataFrame(rows)
    by_hand = table.groupby("events").transform("first")
    table = table.assign(ratio=table["seconds"] / by_hand["seconds"], same_rows=table["digest"] == by_hand["digest"])
    return table.drop(columns="digest")
