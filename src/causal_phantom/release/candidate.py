"""The candidate release: a folder with exactly the data files that would leave."""

import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from causal_phantom.core.errors import InputError, ReleaseBlockedError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.core.study import Study
from causal_phantom.outcomes.simulation import SimulatedData, Simulation
from causal_phantom.release.process import INGREDIENTS, PROCESS, copy_process, read_simulation
from causal_phantom.scoring.scores import RELEASE, true_effects

SCENARIOS = "scenarios"
_TABLE_FILES = {"patients.parquet", "patients.csv", "truth.parquet", "truth.csv", "effects.csv"}


def effects_of(data: SimulatedData, study: Study) -> pd.DataFrame:
    return true_effects(data.truth, study.arm_codes(data.patients), study.arms)


def write_candidate(main: SimulatedData, replicates: Path, study: Study, folder: Path) -> None:
    write_tables(main, study, folder)
    if (replicates / SCENARIOS).exists():
        shutil.copytree(replicates / SCENARIOS, folder / SCENARIOS)
    copy_process(replicates, main.patients, folder)


def write_tables(data: SimulatedData, study: Study, folder: Path) -> None:
    if data.patients[PATIENT_ID].tolist() != data.truth[PATIENT_ID].tolist():
        raise InputError("The synthetic patients and their truth must list the same patient_id in the same order.")
    write_data(*data, effects_of(data, study), f"Synthetic patients. {study.source_note}".strip(), folder)


def write_data(
    patients: pd.DataFrame, truth: pd.DataFrame, effects: pd.DataFrame, note: str, folder: Path, csv: bool = True
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in (("patients", patients), ("truth", truth)):
        _write_parquet(table, note, folder / f"{name}.parquet")
        if csv:
            write_csv(table, folder / f"{name}.csv")
    write_csv(effects, folder / "effects.csv")


def _write_parquet(frame: pd.DataFrame, note: str, path: Path) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    pq.write_table(table.replace_schema_metadata({**table.schema.metadata, b"causal_phantom": note}), path)


def read_tables(folder: Path) -> SimulatedData:
    return SimulatedData(pd.read_parquet(folder / "patients.parquet"), pd.read_parquet(folder / "truth.parquet"))


def read_candidate(folder: Path) -> dict[str, SimulatedData]:
    """The main tables, then each scenario's replicates as one table. No other file may be in the folder."""
    replicates = {scenario.name: sorted(scenario.iterdir()) for scenario in sorted(folder.glob(f"{SCENARIOS}/*/"))}
    folders = {RELEASE: [folder], **replicates}
    expected = {place / name for places in folders.values() for place in places for name in _TABLE_FILES}
    if (folder / PROCESS).exists():
        expected |= {folder / PROCESS, folder / INGREDIENTS}
    if strays := sorted(path for path in folder.rglob("*") if path.is_file() and path not in expected):
        raise ReleaseBlockedError(
            f"The candidate release holds '{strays[0].relative_to(folder)}', which the gate cannot judge."
        )
    return {name: _joined([read_tables(place) for place in places]) for name, places in folders.items()}


def simulation_in(folder: Path) -> Simulation | None:
    return read_simulation(folder) if (folder / PROCESS).exists() else None


def _joined(replicates: list[SimulatedData]) -> SimulatedData:
    return SimulatedData(
        pd.concat([data.patients for data in replicates], ignore_index=True),
        pd.concat([data.truth for data in replicates], ignore_index=True),
    )
