"""Writes a release so that it appears whole or not at all."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from causal_phantom.core.errors import InputError
from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.core.study import Study
from causal_phantom.outcomes.potential_outcomes import SimulatedData
from causal_phantom.release.manifest import MANIFEST, Manifest, checksum
from causal_phantom.scoring.scores import true_effects

SCENARIOS = "scenarios"
_UNFINISHED = ".unfinished-"


def effects_of(draw: SimulatedData, study: Study) -> pd.DataFrame:
    return true_effects(draw.truth, study.arm_codes(draw.patients), study.arms)


def write_draw(draw: SimulatedData, study: Study, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in draw._asdict().items():
        _write_parquet(table, f"Synthetic patients. {study.source_note}".strip(), folder / f"{name}.parquet")
    write_csv(draw.patients, folder / "patients.csv")
    write_csv(effects_of(draw, study), folder / "effects.csv")


def _write_parquet(frame: pd.DataFrame, note: str, path: Path) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    pq.write_table(table.replace_schema_metadata({**table.schema.metadata, b"causal_phantom": note}), path)


def refuse_existing(release: Path) -> None:
    if release.exists():
        raise InputError(f"'{release}' exists already, and a release is never overwritten. Choose another folder.")


def publish(
    release: Path,
    staging: Path,
    draw: SimulatedData,
    study: Study,
    scenarios: Path,
    documents: Mapping[str, str],
    manifest: Manifest,
) -> Manifest:
    """`staging` is a private folder on the same file system, where an interrupted write does no harm."""
    for stale in staging.glob(f"{_UNFINISHED}*"):
        shutil.rmtree(stale)
    with tempfile.TemporaryDirectory(dir=staging, prefix=_UNFINISHED) as temporary:
        folder = Path(temporary, release.name)
        write_draw(draw, study, folder)
        if scenarios.exists():
            shutil.copytree(scenarios, folder / SCENARIOS)
        for name, text in documents.items():
            (folder / name).write_text(text, encoding="utf-8")
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        manifest = manifest.model_copy(
            update={"checksums": {path.relative_to(folder).as_posix(): checksum(path) for path in files}}
        )
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        published = release / MANIFEST
        if not (published.is_file() and checksum(published) == checksum(folder / MANIFEST)):
            refuse_existing(release)
            folder.rename(release)
    return manifest
