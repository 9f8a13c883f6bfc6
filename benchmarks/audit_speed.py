"""Processor seconds of `phantom audit` and of the referee, on one thread and with imports."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import ONE_THREAD
from tests.support import SHARED, data


def _seconds(command: list[object], tables: list[pd.DataFrame]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{position}.parquet") for position in range(3)]
        for table, path in zip(tables, paths, strict=True):
            table.to_parquet(path)
        before = os.times()
        done = subprocess.run(list(map(str, [*command, *paths])), env=ONE_THREAD, capture_output=True, text=True)
        after = os.times()
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    return after.children_user + after.children_system - before.children_user - before.children_system


def run() -> pd.DataFrame:
    ours, referee = (
        [Path(sys.executable).with_name("phantom"), "audit"],
        [sys.executable, SHARED / "tools/referee.py"],
    )
    train, holdout = data.nhanes_split()
    people = data.parts(data.simulated_cohort(540_000, 0)[0], [1 / 3] * 3, 0)
    cases = {
        "NHANES": [train, holdout, holdout.sample(frac=1, random_state=0)],
        "simulator": [part[:10_000] for part in people],
        "simulator, ten times": [part[:100_000] for part in people],
    }
    return pd.DataFrame(
        {"data": name, "rows": len(tables[0]), "audit": _seconds(ours, tables)}
        | ({"referee": _seconds(referee, tables)} if len(tables[0]) <= 10_000 else {})  # it never reads more
        for name, tables in cases.items()
    )
