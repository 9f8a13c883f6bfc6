"""The tables that benchmarks and tests use. The real ones are public, and lie outside the repository."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from causal_phantom.cohort.split import SplitSettings, split_cohort
from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.deidentify.doubts import plan_with_doubts
from causal_phantom.deidentify.patients import deidentify_patients
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.kedro_ext.parameters import Parameters
from causal_phantom.pipelines.cohort.nodes import build_cohort
from causal_phantom.sources.events.staging import stage_files
from causal_phantom.sources.settings import Login
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.snapshot import write_tables

from . import SHARED, TABLES, parameters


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


def event_cohort(folder: Path | None, given: Parameters, login: Login | None = None) -> tuple[pd.DataFrame, Study]:
    """From a folder of Parquet tables or, without one, from the engine's own."""
    with tempfile.TemporaryDirectory() as empty:
        settings = (given.source, given.table, given.events, given.mappings, lambda name: login)
        return build_cohort(folder or Path(empty), *settings, given.cohort, given.codes, given.deidentify.opt_out, {})


def cohort_from_files(
    path: Path, source: str, events: dict | None = None, **more: object
) -> tuple[pd.DataFrame, Study]:
    """The stages source and cohort, on a folder of event files."""
    given = parameters(source=source, events={"path": str(path), **(events or {})}, **more)
    with tempfile.TemporaryDirectory() as staged:
        layout = given.mappings.named(given.events.mapping if source == "events" else source)
        stage_files(given.events, layout, Path(staged))
        return event_cohort(Path(staged), given)


def deidentified(cohort: pd.DataFrame, study: Study, seed: int = 0, **settings: object) -> tuple[pd.DataFrame, Study]:
    privacy = DeidentifySettings(**settings)
    plan = plan_with_doubts(cohort, study, ColumnSettings(), privacy)
    return deidentify_patients(cohort, study, plan, privacy, np.random.default_rng(seed))


def simulated_cohort(patients: int, seed: int) -> tuple[pd.DataFrame, Study]:
    """From events to the de-identified cohort."""
    with tempfile.TemporaryDirectory() as folder:
        write_tables(simulate_claims(patients, seed), Path(folder), simulated=True)
        cohort, study = event_cohort(Path(folder), parameters())
    return deidentified(cohort, study, seed)


def split(table: pd.DataFrame, study: Study, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, Study]:
    return split_cohort(table, study, SplitSettings(), np.random.default_rng(seed))


def parts(table: pd.DataFrame, shares: list[float], seed: int) -> list[pd.DataFrame]:
    """Disjoint random parts."""
    order = np.random.default_rng(seed).permutation(len(table))
    ends = (np.cumsum(shares) * len(table)).round().astype(int)
    return [table.iloc[rows].reset_index(drop=True) for rows in np.split(order, ends)[: len(shares)]]


def diagnosis_flags(people: int) -> tuple[pd.DataFrame, Study]:
    """A wide, sparse table like Yan et al.'s: Diabetes-130, with a flag for each code that over 20 people have."""
    visits = pd.read_parquet(TABLES / "diabetes130.parquet")
    firsts = visits.drop_duplicates("patient_nbr").set_index("patient_nbr")
    # Those with several stays come first: a stay has only three codes.
    chosen = firsts.loc[visits["patient_nbr"].value_counts().index[:people]].query("gender != 'Unknown/Invalid'")
    codes = visits.melt("patient_nbr", ["diag_1", "diag_2", "diag_3"]).query("patient_nbr in @chosen.index").dropna()
    flags = pd.crosstab(codes["patient_nbr"], codes["value"]).clip(upper=1).reindex(chosen.index, fill_value=0)
    table = chosen[["race", "gender", "time_in_hospital"]].assign(
        age=chosen["age"].str.extract(r"(\d+)", expand=False).astype(int) + 5,
        insulin=chosen["insulin"],
        readmitted=(chosen["readmitted"] == "<30").astype(int),
    )
    table = table.join(flags.loc[:, flags.sum() > 20].add_prefix("icd_")).query("age > 18").reset_index(drop=True)
    roles = Roles(treatment="insulin", control="No", outcome="readmitted")
    return table, Study(roles=roles, origin="Diabetes-130", columns=list(table))
