"""manifest.json: what a release holds. It names no seed and no path."""

import hashlib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.study import Study

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_LIBRARIES = ("causal-phantom", "kedro", "lightgbm", "numpy", "pandas", "scikit-learn", "scipy", "torch")
# The allow-list of settings; None stands for a whole group. Seeds, paths and criteria stay private.
_PUBLIC_SETTINGS: dict[str, set[str] | None] = {
    "deidentify": {"youngest", "over_89", "times", "rare", "fewest_people", "fewest_zips"},
    "split": None,
    "generator": {
        "name",
        "preset",
        "identifiability",
        "contrast",
        "gradient_penalty",
        "steps",
        "sparsity",
        "epsilon",
        "delta",
    },
    "outcome": None,
    "scenario": None,
    "audit": {"limits", "most_queries"},
}


class ScenarioEntry(BaseModel):
    settings: dict[str, Any]
    adjustment_set: list[str]
    replicates: int


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    source: str
    simulated_source: bool
    rows: int
    treatment: str
    control: str
    outcome: str
    family: str | None = None
    """Of the outcome. Earlier releases do not say."""
    event: str | None = None
    horizon: float | None = None
    baseline: str | None
    arms: list[str]
    roles: dict[str, str]
    adjustment_set: list[str]
    scenarios: dict[str, ScenarioEntry] = {}
    settings: dict[str, Any]
    libraries: dict[str, str]
    checksums: dict[str, str] = {}
    no_simulation: str = ""
    """Why process.json and ingredients.parquet were left out."""
    export_seed: int | None = None
    """Only in a folder of replicates that were simulated from a release: the seed that its user chose."""


def describe_release(
    patients: pd.DataFrame,
    study: Study,
    family: str | None,
    scenarios: dict[str, ScenarioEntry],
    no_simulation: str,
    settings: dict[str, Any],
    audited: Mapping[str, str],
    documents: Mapping[str, str],
) -> Manifest:
    """The data files are listed with their `audited` checksums, so no other file can pass for them."""
    written = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in documents.items()}
    roles = study.roles
    return Manifest(
        source=f"{study.origin}. {study.source_note}".strip(),
        simulated_source=study.simulated,
        rows=len(patients),
        treatment=roles.treatment,
        control=roles.control,
        outcome=roles.outcome,
        family=family,
        event=roles.event,
        horizon=roles.horizon,
        baseline=roles.baseline,
        arms=study.arms,
        roles={name: roles.role_of(name) for name in patients.columns},
        adjustment_set=roles.covariates(patients.columns),
        scenarios=scenarios,
        no_simulation=no_simulation,
        settings=settings,
        libraries={name: version(name) for name in _LIBRARIES},
        checksums=dict(sorted({**audited, **written}.items())),
    )


def public_settings(parameters: Mapping[str, Any]) -> dict[str, Any]:
    groups = {name: parameters[name].model_dump(mode="json", include=keys) for name, keys in _PUBLIC_SETTINGS.items()}
    return {"source": parameters["source"], **groups}


def folder_checksums(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): checksum(path) for path in files}


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
