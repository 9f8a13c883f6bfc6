"""Differential privacy: realism beside the peers', learned effects, time, and an audit of epsilon.

PARTS chooses among realism, effects, scale and canaries. Each figure is the median of RUNS runs, since no seed repeats
the noise.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import ONE_THREAD
from benchmarks.releases import confounding
from causal_phantom import load_release, make_generator
from causal_phantom.core.roles import Roles
from tests.support import EFFECTS, ROLES, SHARED, data, toy_patients
from tests.support.privacy import audited_epsilon, domain_of

RUNS = int(os.environ.get("RUNS", 3))
PEERS_COLUMNS = (
    "age sex race bmi sbp drug diabetes creatinine bun glucose hba1c total_cholesterol hdl hemoglobin hematocrit "
    "uric_acid potassium sodium albumin told_hypertension"
).split()
_PLANTED = -8.0


def realism() -> Iterator[dict[str, object]]:
    specification = importlib.util.spec_from_file_location("referee", SHARED / "tools" / "referee.py")
    specification.loader.exec_module(referee := importlib.util.module_from_spec(specification))
    train, holdout = data.nhanes_split()
    cases = [
        (PEERS_COLUMNS, 3, False),
        *((columns, e, True) for columns in (PEERS_COLUMNS, train.columns) for e in (1, 3, 10)),
    ]
    for columns, epsilon, is_declared in cases:
        real, unseen = train[columns], holdout[columns]
        space, domain = referee.Space(real), domain_of(unseen) if is_declared else {}
        for _ in range(RUNS):
            start = time.process_time()
            made = make_generator("private", epsilon=epsilon, domain=domain).fit(real).sample(len(real))
            yield {
                "case": f"{len(columns)} columns, epsilon {epsilon}" + ("" if is_declared else ", no domain"),
                "seconds": time.process_time() - start,
                "marginal": referee.marginal(space, unseen, made),
                "correlation": referee.correlation(space, unseen, made),
                "detection": referee.detect_auc(space, unseen, made),
            }


def _release(table: pd.DataFrame, options: list[str]) -> tuple[pd.DataFrame, pd.Series, float]:
    """The patients, the true effects and the wall seconds of a default run at epsilon 3, with no declared domain."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(Path(folder, "table.parquet"), index=False)
        command = [Path(sys.executable).with_name("phantom"), "synthesize", "table.parquet", *options]
        start = time.perf_counter()
        subprocess.run(
            [*command, "--epsilon=3", "--out=out"], cwd=folder, env=ONE_THREAD, check=True, capture_output=True
        )
        seconds, release = time.perf_counter() - start, load_release(Path(folder, "out"))
        return release.patients, pd.read_csv(release.folder / "effects.csv", index_col="arm")["ate"], seconds


def effects() -> Iterator[dict[str, object]]:
    """Real covariates and real confounding by treatment, with a curved outcome and a planted effect."""
    people = pd.concat(data.nhanes_split())[PEERS_COLUMNS].query("age >= 18").dropna(subset="drug")
    roles = Roles(treatment="drug", control="none", outcome="sbp")
    for run in range(RUNS):
        table, rng = people.sample(10_000, random_state=run), np.random.default_rng(run)
        numbers = table[["age", "bmi", "creatinine"]]
        age, bmi, creatinine = ((numbers - numbers.mean()) / numbers.std()).fillna(0).clip(-3, 3).T.to_numpy()
        treated = table["drug"] != "none"
        untreated = (
            130 + 6 * age + 2 * age**2 + 4 * np.tanh(bmi) + 3 * creatinine + 5 * (table["told_hypertension"] == 1)
        )
        sbp = (untreated + _PLANTED * treated + rng.normal(0, 12, len(table))).round()
        table = table.assign(drug=np.where(treated, "treated", "none"), sbp=sbp)
        patients, found, seconds = _release(table, ["--treatment=drug", "--control=none", "--outcome=sbp"])
        yield {
            "case": "NHANES, planted",
            "seconds": seconds,
            "error": abs(found["treated"] - _PLANTED),
            "slope": confounding(table, patients, roles)["slope"],
        }
        table = toy_patients(10_000, run)
        patients, found, seconds = _release(table, ROLES)
        slope = confounding(table.drop(columns="person"), patients, roles.model_copy(update={"outcome": "after"}))[
            "slope"
        ]
        yield {
            "case": "made-up, planted",
            "seconds": seconds,
            "error": (found - pd.Series(EFFECTS)).abs().max(),
            "slope": slope,
        }


def scale() -> Iterator[dict[str, object]]:
    people = pd.concat(data.nhanes_split())[PEERS_COLUMNS]
    for rows in (50_000, 500_000):
        table = people.sample(rows, replace=True, random_state=0)
        seconds = _release(table, ["--treatment=drug", "--control=none", "--outcome=sbp"])[2]
        yield {"case": f"{rows:,} people", "seconds": seconds}


def canaries() -> Iterator[dict[str, object]]:
    for epsilon in (1, 3):
        for _ in range(RUNS):
            yield {"case": f"canaries, epsilon {epsilon}", "audited": audited_epsilon(epsilon)}


def run() -> pd.DataFrame:
    parts = {part.__name__: part for part in (realism, effects, scale, canaries)}
    lines = []
    for name in os.environ.get("PARTS", ",".join(parts)).split(","):
        for line in parts[name]():
            print(line, flush=True)
            lines.append(line)
    return pd.DataFrame(lines).groupby("case", sort=False).median().reset_index()
