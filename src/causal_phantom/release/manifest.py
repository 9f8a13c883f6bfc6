"""manifest.json: what a release holds. It names no seed and no path."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.study import Study

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_LIBRARIES = ("causal-phantom", "kedro", "lightgbm", "numpy", "pandas", "scikit-learn", "scipy", "torch")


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
    baseline: str | None
    arms: list[str]
    roles: dict[str, str]
    adjustment_set: list[str]
    scenarios: dict[str, ScenarioEntry] = {}
    settings: dict[str, Any]
    libraries: dict[str, str]
    checksums: dict[str, str] = {}


def describe_release(
    patients: pd.DataFrame, study: Study, scenarios: dict[str, ScenarioEntry], settings: dict[str, Any]
) -> Manifest:
    roles = study.roles
    return Manifest(
        source=f"{study.origin}. {study.source_note}".strip(),
        simulated_source=study.simulated,
        rows=len(patients),
        treatment=roles.treatment,
        control=roles.control,
        outcome=roles.outcome,
        baseline=roles.baseline,
        arms=study.arms,
        roles={name: roles.role_of(name) for name in patients.columns},
        adjustment_set=roles.covariates(patients.columns),
        scenarios=scenarios,
        settings=settings,
        libraries={name: version(name) for name in _LIBRARIES},
    )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
