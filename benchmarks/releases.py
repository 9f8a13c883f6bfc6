"""How often a default run is released, and how much of its cohort's confounding it keeps.

DATA limits the tables, and SEEDS sets how many runs each gets.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from benchmarks import ONE_THREAD
from causal_phantom.core.roles import Roles
from causal_phantom.stats.features import FeatureSpace
from tests.support import data, outcomes


def _rhc_800():
    table, study = outcomes.rhc()
    return table.sample(800, random_state=0), study


COHORTS = {
    "lalonde": outcomes.lalonde,
    "GBSG": outcomes.gbsg,
    "RHC-800": _rhc_800,
    "RHC": outcomes.rhc,
    "NHANES": data.nhanes_cohort,
    "flags": lambda: data.diagnosis_flags(11_500),
    "demo": None,
}


def confounding(real: pd.DataFrame, synthetic: pd.DataFrame, roles: Roles) -> dict[str, float]:
    """Treated against untreated, with the real figures from the training rows."""
    space, differences, aucs = FeatureSpace.fit(real[roles.covariates(real.columns)]), [], []
    for table in (real, synthetic):
        features, treated = space.standard(table), (table[roles.treatment].astype(str) != roles.control).to_numpy()
        spread = np.sqrt((features[treated].var(0) + features[~treated].var(0)) / 2 + 1e-9)
        differences.append((features[treated].mean(0) - features[~treated].mean(0)) / spread)
        scores = cross_val_predict(LogisticRegression(max_iter=500), features, treated, method="decision_function")
        aucs.append(roc_auc_score(treated, scores))
    slope = differences[0] @ differences[1] / (differences[0] @ differences[0])
    return {"slope": slope, "real_auc": aucs[0], "synthetic_auc": aucs[1]}


def _command(name: str, folder: Path, seed: int) -> tuple[list[object], Roles | None]:
    programs = Path(sys.executable).parent
    if name == "demo":
        subprocess.run([programs / "phantom", "init", folder, "--source", "demo"], check=True, capture_output=True)
        return [programs / "kedro", "run", "--pipelines=synthesize", "--params", f"seed={seed}"], None
    table, study = COHORTS[name]()
    table.to_parquet(folder / "table.parquet", index=False)
    roles = study.roles.model_dump(include={"treatment", "control", "outcome", "event"}, exclude_none=True)
    options = [part for role, column in roles.items() for part in (f"--{role}", column)]
    return [programs / "phantom", "synthesize", "table.parquet", *options, "--out", "out", "--seed", seed], study.roles


def _one_run(name: str, seed: int, folder: Path) -> dict[str, object]:
    command, roles = _command(name, folder, seed)
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=folder, env=ONE_THREAD, capture_output=True, text=True)
    line = {"data": name, "seed": seed, "released": done.returncode == 0, "seconds": time.perf_counter() - start}
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stdout + done.stderr)
    audit = json.loads(next(folder.rglob("private/audit.json")).read_text())
    line |= {"informed_auc": audit["informed_auc"], "usefulness": audit["usefulness"]["verdict"]}
    line["unmet"] = ", ".join(check["name"] for check in audit["checks"] if check["verdict"] != "pass")
    if not roles:
        return line
    tables = [pd.read_parquet(next(folder.rglob(f"*Z-*/{part}.parquet"))) for part in ("train", "generated_patients")]
    return line | confounding(*tables, roles)


def run() -> pd.DataFrame:
    lines = []
    for name in os.environ.get("DATA", ",".join(COHORTS)).split(","):
        for seed in range(int(os.environ.get("SEEDS", 20))):
            with tempfile.TemporaryDirectory() as folder:
                lines.append(_one_run(name, seed, Path(folder)))
            print(lines[-1], flush=True)
    return pd.DataFrame(lines).drop(columns="seed").groupby("data", sort=False).mean(numeric_only=True).reset_index()
