"""Both designs on 10 and 100 million simulated events, beside hand-written SQL for the same outputs.

The outputs are the cohort, its attrition, the data-quality table and the list of matched codes. Each build has a
process of its own, and times leave out the imports. These environment variables change the run:

MILLIONS   the numbers of events, roughly, such as "2 10"
EVENTS     a folder that keeps the simulated events for the next run
SPARK      if set, the smallest size is also built on a local Spark
"""

import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
import yaml

from benchmarks.cohort_by_hand import before_after, new_user
from benchmarks.cohort_by_hand.source import Outputs, Source
from causal_phantom.core.study import Study
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.simulator.new_users import simulate_new_users
from causal_phantom.sources.snapshot import write_tables
from tests.support import ROOT, parameters
from tests.support.data import event_cohort

MILLIONS = [float(size) for size in os.environ.get("MILLIONS", "10 100").split()]
_NEW_USER_STUDY = ROOT / "src/causal_phantom/projects/new_user/demo.yml"
_DESIGNS = {
    "before_after": (simulate_claims, 26, before_after.by_hand),
    "new_user": (simulate_new_users, 20, new_user.by_hand),
}
"""The simulator, its events for each person that the design reads, and the SQL."""
_READ = {"before_after": ("diagnoses", "fills", "labs"), "new_user": ("diagnoses", "fills", "procedures")}


def _apart(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _simulate(folder: Path, design: str, millions: float) -> None:
    simulate, events_each, _ = _DESIGNS[design]
    unfinished = folder.with_name(f"{folder.name} unfinished")
    unfinished.mkdir(parents=True, exist_ok=True)
    write_tables(simulate(round(millions * 1e6 / events_each), 0), unfinished, simulated=True)
    unfinished.rename(folder)


def _outputs(cohort: pd.DataFrame, study: Study) -> Outputs:
    quality = {(found.table, found.problem): found.rows for found in study.quality}
    codes = [(*line[:5], line.controls or 0) for line in study.codes if line.rows]
    return Outputs(cohort, [step.removed for step in study.attrition[1:]], quality, codes)


def _comparable(outputs: Outputs) -> dict[str, object]:
    """Small enough to leave the process. A column's digest depends on the order of its rows."""

    def digest(column: pd.Series) -> int:
        if column.dtype == "int8":
            return hash(tuple(column.to_numpy().nonzero()[0].tolist()))
        kind = column.dtype.kind
        plain = column.astype(float).round(4) if kind in "if" else column.dt.as_unit("s") if kind == "M" else column
        return int(pd.util.hash_pandas_object(plain).sum())

    return {
        "cohort": {name: digest(column) for name, column in outputs.cohort.items()},
        "attrition": outputs.removed,
        "quality": {line: rows for line, rows in outputs.quality.items() if rows},
        "codes": sorted(outputs.codes),
    }


def _build(folder: Path, design: str, way: str) -> tuple[dict[str, float], dict[str, object]]:
    study = yaml.safe_load(_NEW_USER_STUDY.read_text()) if design == "new_user" else {}
    given = parameters(events={"engine": "spark", "memory": "4GB"} if way == "spark" else {}, **study)
    for late in ("causal_phantom.cohort.from_events", "causal_phantom.cohort.new_user.cohort", "ibis.backends.duckdb"):
        import_module(late)
    start, cpu = time.perf_counter(), time.process_time()
    if way == "by hand":
        with tempfile.TemporaryDirectory() as spill:
            source = Source(folder, given.events.memory, spill)
            with source.sql:
                outputs = _DESIGNS[design][2](source, given)
    else:
        outputs = _outputs(*event_cohort(folder, given))
    used = {
        "seconds": time.perf_counter() - start,
        "cpu_seconds": float("nan") if way == "spark" else time.process_time() - cpu,
        "peak_gib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        "cohort": len(outputs.cohort),
        "columns": outputs.cohort.shape[1],
    }
    return used, _comparable(outputs)


def _compare(folder: Path, design: str, ways: list[str]) -> list[dict[str, object]]:
    events = sum(pq.read_metadata(folder / f"{table}.parquet").num_rows for table in _READ[design])
    by_hand, expected = _apart(_build, folder, design, "by hand")
    rows = [{"way": "by hand", **by_hand}]
    for way in ways:
        used, found = _apart(_build, folder, design, way)
        if different := [name for name in expected if found[name] != expected[name]]:
            raise AssertionError(f"On {way}, {design} differs from the hand-written SQL in: {', '.join(different)}.")
        rows.append({"way": way, **used})
    return [{"design": design, "events": events, **row, "ratio": row["seconds"] / by_hand["seconds"]} for row in rows]


def run() -> pd.DataFrame:
    rows = []
    for design in _DESIGNS:
        for millions in MILLIONS:
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(os.environ.get("EVENTS", temporary), f"{design}_{millions:g}_million")
                if not folder.exists():
                    _apart(_simulate, folder, design, millions)
                on_spark = "SPARK" in os.environ and millions == min(MILLIONS)
                rows += _compare(folder, design, ["duckdb", "spark"] if on_spark else ["duckdb"])
    return pd.DataFrame(rows)
