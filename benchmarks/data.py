"""The tables that benchmarks and tests use. The real ones are public, and lie outside the repository."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from causal_phantom.cohort.event_model import open_events
from causal_phantom.cohort.from_events import cohort_from_events
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.cohort.split import SplitSettings, split_cohort
from causal_phantom.deidentify.patients import deidentify_patients
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.schema import Roles
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.snapshot import write_tables
from causal_phantom.study import Study

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("PHANTOM_SHARED", ROOT.parent / "shared"))
TABLES = SHARED / "data" / "tables"
RESULTS = ROOT / "benchmarks" / "results"
# LightGBM's scikit-learn classes count cores through loky, and ignore the others.
ONE_THREAD = os.environ | dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1"
)


def read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def nhanes_split() -> tuple[pd.DataFrame, pd.DataFrame]:
    train, holdout = (read_csv(SHARED / "data" / "nhanes_split" / f"{part}.csv.gz") for part in ("train", "holdout"))
    return train, holdout


def framingham() -> pd.DataFrame:
    return read_csv(TABLES / "framingham_pairs.csv").drop(columns="RANDID")


def nhanes_cohort() -> tuple[pd.DataFrame, Study]:
    """The paper's criteria: adults without cancer or pregnancy, untreated or on one of the ten commonest drugs."""
    table = pd.read_parquet(TABLES / "nhanes_htn.parquet")
    table = table[table["age"].between(18, 85) & (table["cancer"] != 1) & (table["pregnant"] == 0)]
    arms = table["drug"].value_counts().drop("combination").index[:11].tolist()
    table = table[table["drug"].isin(arms) & table["sbp"].notna()]
    table = table.drop(columns=["id", "drug_list", "drug_class", "drug_days", "dbp", "cancer", "pregnant"])
    roles = Roles(treatment="drug", control="none", outcome="sbp")
    return table.reset_index(drop=True), Study(roles=roles, origin="NHANES", arms=arms, columns=list(table))


def hypertension(**changes: object) -> CohortSettings:
    return CohortSettings.parse(
        yaml.safe_load((ROOT / "conf/base/parameters_cohort.yml").read_text())["cohort"] | changes
    )


def simulated_cohort(patients: int, seed: int) -> tuple[pd.DataFrame, Study]:
    """From events to the de-identified cohort."""
    with tempfile.TemporaryDirectory() as folder:
        write_tables(simulate_claims(patients, seed), Path(folder))
        cohort, study = cohort_from_events(open_events(Path(folder)), hypertension(), "Simulated")
    return deidentify_patients(cohort, study, DeidentifySettings(), np.random.default_rng(seed))


def split(table: pd.DataFrame, study: Study, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, Study]:
    return split_cohort(table, study, SplitSettings(), np.random.default_rng(seed))


def parts(table: pd.DataFrame, shares: list[float], seed: int) -> list[pd.DataFrame]:
    """Disjoint random parts."""
    order = np.random.default_rng(seed).permutation(len(table))
    ends = (np.cumsum(shares) * len(table)).round().astype(int)
    return [table.iloc[rows].reset_index(drop=True) for rows in np.split(order, ends)[: len(shares)]]
