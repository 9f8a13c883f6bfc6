"""Simulated replicates as files for R or Stata, in a folder that `phantom score` reads as it does a release."""

import tempfile
from pathlib import Path

import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.release.candidate import SCENARIOS, write_data
from causal_phantom.release.loader import Release
from causal_phantom.release.manifest import MANIFEST, ScenarioEntry, folder_checksums
from causal_phantom.release.stata import write_stata

FORMATS = ("csv", "dta")


def write_simulated(
    release: Release, scenario_name: str, replicates: int, folder: str | Path, format: str = "csv", seed: int = 1
) -> None:
    """Replicate n is `release.simulate(scenario_name, seed, n)`. The folder appears whole or not at all."""
    folder, scenario = Path(folder), release.scenario_for(scenario_name)
    _check(release, replicates, folder, format)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".unfinished-") as temporary:
        staged = Path(temporary, "simulated")
        for number in range(1, replicates + 1):
            replicate = release.simulate(scenario_name, seed, number)
            tables = {"patients": replicate.patients, "truth": replicate.truth, "effects": replicate.effects}
            _write_replicate(tables, format, staged / SCENARIOS / scenario_name / str(number))
        entry = ScenarioEntry(
            settings=scenario.model_dump(mode="json"), adjustment_set=replicate.adjustment_set, replicates=replicates
        )
        changes = {"scenarios": {scenario_name: entry}, "checksums": folder_checksums(staged), "export_seed": seed}
        manifest = release.manifest.model_copy(update=changes)
        (staged / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        if folder.exists():
            folder.rmdir()  # only an empty folder goes
        staged.rename(folder)


def _check(release: Release, replicates: int, folder: Path, format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"Unknown format '{format}'. Choose from: {', '.join(FORMATS)}.")
    if replicates < 1:
        raise InputError("The number of replicates must be at least 1.")
    if folder.resolve().is_relative_to(release.folder.resolve()):
        raise InputError(f"'{folder}' is inside the release, which must stay as it was audited. Choose another folder.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"'{folder}' exists already, and nothing is overwritten. Choose another folder.")


def _write_replicate(tables: dict[str, pd.DataFrame], format: str, folder: Path) -> None:
    write_data(**tables, note="Synthetic patients.", folder=folder, csv=format == "csv")
    if format == "dta":
        write_stata(tables, folder)
