"""Wall time and peak memory of `phantom synthesize` on made-up tables of flags, up to the size of Yan et al.'s."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

SIZES = [(10_000, 1000), (18_800, 2665), (188_000, 2665)]
# In a process of its own, because a child's peak memory starts from its parent's. Flags are common enough to be kept.
_MAKE = """
import sys
sys.path.insert(0, "tests")
from support.wide import wide_patients
rows, flags = map(int, sys.argv[2:])
wide_patients(rows, flags, rarest=0.003).to_parquet(sys.argv[1])
"""


def measure(rows: int, flags: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "wide.parquet"), Path(folder, "out")
        subprocess.run([sys.executable, "-c", _MAKE, table, str(rows), str(flags)], check=True)
        options = f"--treatment drug --control usual --outcome outcome --seed 0 --out {out}".split()
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", "causal_phantom", "synthesize", table, *options],
            env=os.environ | {"XDG_CONFIG_HOME": folder},
        )
        usage = os.wait4(child.pid, 0)[2]
        seconds = time.perf_counter() - start
        audit = json.loads((out / "private" / "audit.json").read_text())
    return {
        "rows": rows,
        "flags": flags,
        "seconds": seconds,
        "processor_seconds": usage.ru_utime + usage.ru_stime,
        "peak_gib": usage.ru_maxrss / 2**20,
        "verdict": audit["verdict"],
    }


def run() -> pd.DataFrame:
    return pd.DataFrame([measure(rows, flags) for rows, flags in SIZES])
