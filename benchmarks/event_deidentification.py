"""The de-identification of 10 and 100 million simulated events, each in a process of its own.

Times leave out the imports. The peak is that of the whole process. PATIENTS sets the numbers of people.
"""

import os
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohort_speed import _apart
from causal_phantom.deidentify.events.steps import deidentify_events
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.snapshot import write_tables
from tests.support import parameters

PATIENTS = [int(count) for count in os.environ.get("PATIENTS", "400000 4000000").split()]


def _simulate(folder: Path, patients: int) -> None:
    write_tables(simulate_claims(patients, 0), folder, simulated=True)


def _deidentify(source: Path, target: Path) -> dict[str, float]:
    given, secret, start = parameters(), np.random.default_rng(0), time.perf_counter()
    _, counts = deidentify_events(
        source, target, target / "crosswalk", given.mappings.named("plain"), given.events, given.deidentify, secret
    )
    before, after = np.sum([counts[kind] for kind in ("diagnoses", "fills", "labs")], axis=0)
    return {
        "events": before,
        "kept": after / before,
        "seconds": time.perf_counter() - start,
        "peak_gib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }


def run() -> pd.DataFrame:
    rows = []
    for patients in PATIENTS:
        with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as target:
            _apart(_simulate, Path(source), patients)
            rows.append({"people": patients, **_apart(_deidentify, Path(source), Path(target))})
    return pd.DataFrame(rows)
