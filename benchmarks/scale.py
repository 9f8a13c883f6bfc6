"""Wall time and peak memory of all of `synthesize`, at a tenth of the paper's size and at its size."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

_RUN = """
import sys, pathlib
from causal_phantom.kedro_ext.session import run_pipeline
run_pipeline("synthesize", pathlib.Path(sys.argv[1]), {"seed": 0, "simulator": {"patients": int(sys.argv[2])}})
"""


def run() -> pd.DataFrame:
    rows = []
    for patients in (101_500, 1_015_000):  # about 57% of simulated people enter the cohort
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, "-c", _RUN, folder, str(patients)], env=os.environ | {"XDG_CONFIG_HOME": folder}
            )
            usage = os.wait4(child.pid, 0)[2]
            seconds = time.perf_counter() - start
            audit = json.loads(Path(folder, "private", "audit.json").read_text())
        size = audit["rows"]["train"] + audit["rows"]["holdout"]
        used = {
            "seconds": seconds,
            "processor_seconds": usage.ru_utime + usage.ru_stime,
            "peak_gib": usage.ru_maxrss / 2**20,
        }
        rows.append({"cohort": size, **used, "verdict": audit["verdict"]})
    return pd.DataFrame(rows)
