"""`compare` with default settings, on NHANES and on a wide, sparse table of diagnosis flags."""

import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import RESULTS
from causal_phantom.comparison.results import GeneratorComparison
from causal_phantom.kedro_ext.session import run_pipeline
from tests.support import data

COHORTS = {"NHANES": data.nhanes_cohort, "Diabetes-130": lambda: data.diagnosis_flags(16_000)}


def run() -> pd.DataFrame:
    tables = []
    for name in os.environ.get("DATA", " ".join(COHORTS)).split():
        table, study = COHORTS[name]()
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            table.to_parquet(folder / "table.parquet")
            source = {"path": str(folder / "table.parquet"), "roles": study.roles.model_dump()}
            run_pipeline("compare", folder, {"seed": 0, "source": "table", "table": source})
            found = GeneratorComparison.model_validate_json(next(folder.rglob("*Z-*/comparison.json")).read_bytes())
            totals = {
                "rows": found.rows[0],
                "columns": pd.read_parquet(folder / "private/comparison_rows.parquet").shape[1],
                "training": sum(its.seconds or 0 for its in found.candidates),
                "measuring": found.preparing_seconds + sum(its.measuring_seconds for its in found.candidates),
            }
            tables.append(pd.read_csv(folder / "private/comparison.csv").assign(data=name, **totals))
            RESULTS.mkdir(exist_ok=True)
            shutil.copyfile(folder / "private/comparison.html", RESULTS / f"ranking {name}.html")
    return pd.concat(tables)
