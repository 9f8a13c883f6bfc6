"""python -m benchmarks [NAME ...]: prints each table, and saves it under benchmarks/results/."""

import importlib
import sys

from benchmarks import RESULTS

NAMES = [
    "generators",
    "columns",
    "effects",
    "outcomes",
    "hardness",
    "gate",
    "informed",
    "releases",
    "privacy",
    "audit_speed",
    "estimator_speed",
    "transfer",
    "scale",
    "wide",
    "cohort_speed",
    "event_deidentification",
    "ranking",
    "interfaces",
]

for name in (sys.argv[1:] or NAMES) if __name__ == "__main__" else []:
    if name not in NAMES:
        sys.exit(f"Unknown benchmark '{name}'. Choose from: {', '.join(NAMES)}.")
    table = importlib.import_module(f"benchmarks.{name}").run()
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False)
    print(f"\n{name}\n{table.round(4).to_string(index=False)}", flush=True)
