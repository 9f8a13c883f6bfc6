"""Realism, leakage and processor time of each generator beside its peers, as the independent referee scores them.

TabularARGN runs only if PEER_PYTHON names the interpreter of an environment that has it. DATA limits the data sets,
and SEEDS sets how many runs ours get.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import ONE_THREAD
from tests.support import SHARED, TABLES, data

SEEDS = range(int(os.environ.get("SEEDS", 3)))
OURS = {
    "adsgan": ("adsgan", {}),
    "autoregressive": ("autoregressive", {}),
    "distant": ("adsgan", {"preset": "distant"}),
}


def _splits() -> Iterator[tuple[str, list[pd.DataFrame]]]:
    diabetes = pd.read_parquet(TABLES / "diabetes130.parquet").drop_duplicates("patient_nbr")
    simulated = data.simulated_cohort(40_000, 0)[0]
    whole = {
        "Framingham": data.framingham(),
        "RHC": data.read_csv(TABLES / "rhc.csv").drop(columns=["pid", "dth30", "days30"]),
        "NHEFS": pd.read_parquet(TABLES / "nhefs.parquet").drop(columns="seqn"),
        "simulator": simulated.assign(zip="z" + simulated["zip"]),  # or a CSV reader takes it for a number
        "Diabetes-130": diabetes.drop(columns=["encounter_id", "patient_nbr"]),
    }
    yield "NHANES", list(data.nhanes_split())
    for name, table in whole.items():
        yield name, data.parts(table, [0.5, 0.5], seed=0)


def _last_line(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), env=ONE_THREAD, capture_output=True, text=True, check=True)
    return done.stdout.splitlines()[-1]


def run() -> pd.DataFrame:
    tools, rows = SHARED / "tools", []
    for name, tables in _splits():
        if name not in os.environ.get("DATA", name).split(","):
            continue
        commands = [("CART", [sys.executable, tools / "peers.py", "cart"])]
        if peer := os.environ.get("PEER_PYTHON"):
            commands.append(("TabularARGN", [peer, tools / "peers.py", "argn"]))
        ours = [label for label in OURS if label != "distant" or name == "NHANES"]
        commands += [(label, [sys.executable, "-m", __name__, label, seed]) for label in ours for seed in SEEDS]
        with tempfile.TemporaryDirectory() as folder:
            train, holdout, made = (Path(folder, f"{part}.csv") for part in ("train", "holdout", "made"))
            for table, path in zip(tables, (train, holdout), strict=True):
                table.to_csv(path, index=False)
            for label, command in commands:
                seconds = float(_last_line(*command, train, made))
                scores = json.loads(_last_line(sys.executable, tools / "referee.py", train, holdout, made))
                rows.append({"data": name, "generator": label, **scores, "seconds": seconds})
                print(rows[-1], flush=True)
    return pd.DataFrame(rows).groupby(["data", "generator"], sort=False).median(numeric_only=True).reset_index()


def _fit_and_sample(label: str, seed: str, train: str, out: str) -> None:
    """In a process of its own, and without its imports on the clock, as for the peers."""
    import torch._dynamo  # noqa: F401  (torch's optimisers import it on first use)

    from causal_phantom import make_generator

    table, (name, settings) = data.read_csv(Path(train)), OURS[label]
    generator = make_generator(name, int(seed), **settings)
    start = time.process_time()
    made = generator.fit(table).sample(len(table))
    print(time.process_time() - start)
    made.to_csv(out, index=False)


if __name__ == "__main__":
    _fit_and_sample(*sys.argv[1:])
