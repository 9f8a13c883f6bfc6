"""Datasets for what kedro-datasets has none for. None of them unpickles or offers a preview."""

import json
import logging
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from kedro.io import AbstractDataset, AbstractVersionedDataset, DatasetError, Version
from pydantic import BaseModel

from causal_phantom.audit.attempts import Attempt, count_attempt, ledger_folder
from causal_phantom.core.paths import FillFolder, local_only
from causal_phantom.generators.base import Generator
from causal_phantom.generators.registry import load_generator
from causal_phantom.kedro_ext.owner_only import private_folder, restrict
from causal_phantom.kedro_ext.run_record import Run
from causal_phantom.release.loader import Release, load_release
from causal_phantom.release.publishing import Publication, publish

logger = logging.getLogger(__name__)


class LocalDataset(AbstractVersionedDataset[Any, Any]):
    """A file or folder on this machine, at filepath/version/name as in Kedro's own datasets."""

    def __init__(
        self, *, filepath: str, version: Version | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        super().__init__(PurePosixPath(local_only(filepath)), version)
        self.path, self.metadata = Path(filepath), metadata

    def _at(self, version: str | None) -> Path:
        return self.path / version / self.path.name if version else self.path

    def source(self) -> Path:
        return self._at(self.resolve_load_version())

    def target(self) -> Path:
        path = self._at(self.resolve_save_version())
        if path.exists():
            raise DatasetError(f"'{path}' exists already, and nothing saved is rewritten.")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _exists(self) -> bool:
        return self.source().exists()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self.path}


class ModelDataset(LocalDataset):
    """A pydantic model as JSON."""

    def __init__(self, *, model: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.model = model

    def load(self) -> BaseModel:
        return resolve_name(self.model).model_validate_json(self.source().read_bytes())

    def save(self, data: BaseModel) -> None:
        self.target().write_text(data.model_dump_json(), encoding="utf-8")


class GeneratorDataset(LocalDataset):
    def load(self) -> Generator[Any]:
        return load_generator(self.source(), trusted=True)

    def save(self, data: Generator[Any]) -> None:
        data.save(self.target())


class FolderDataset(LocalDataset):
    """Saved from a function that fills a folder, so that large tables can stream. Loads as the folder's path."""

    def load(self) -> Path:
        if not self.source().is_dir():
            raise DatasetError(f"'{self.source()}' does not exist.")
        return self.source()

    def save(self, data: FillFolder) -> None:
        folder = self.target()
        folder.mkdir()
        data(folder)


class StreamedParquetDataset(LocalDataset):
    """Saved from a function that writes the file, so that a large table need not be in memory. Loads as a frame."""

    def load(self) -> pd.DataFrame:
        return pd.read_parquet(self.source())

    def save(self, data: Callable[[Path], object]) -> None:
        data(self.target())


class AttemptDataset(LocalDataset):
    """Saving enters the attempt in the user's ledger. Loads as its number among the attempts on its cohort."""

    def load(self) -> int | None:
        return json.loads(self.source().read_bytes())

    def save(self, data: Attempt) -> None:
        restrict(ledger_folder())
        self.target().write_text(json.dumps(count_attempt(data)), encoding="utf-8")


class RunFolderDataset(AbstractDataset[Any, Any]):
    """Lies in a folder of the run, so it has a place only once the catalog is pinned to one."""

    def __init__(self, *, metadata: dict[str, Any] | None = None) -> None:
        self.metadata = metadata
        self.pinned_run: Run | None = None

    @property
    def run(self) -> Run:
        if self.pinned_run is None:
            raise DatasetError("No run has finished yet.")
        return self.pinned_run

    def _describe(self) -> dict[str, Any]:
        return {"run": self.pinned_run and self.pinned_run.id}


class CheckpointsDataset(RunFolderDataset):
    """Loads as the folder in which parallel jobs keep their results, so that an interrupted run can resume."""

    def load(self) -> Path:
        return private_folder(self.run.home / "checkpoints")

    def save(self, data: None) -> None:
        raise DatasetError("The checkpoints cannot be saved as a whole.")


class ReleaseDataset(RunFolderDataset):
    """The one folder that may leave. Loads as `cp.load_release` does."""

    def load(self) -> Release:
        return load_release(self.run.release)

    def save(self, data: Publication) -> None:
        publish(data, self.run.release, staging=self.run.private)
        logger.info("Release: %s", self.run.release)
        logger.info("Report:  %s", self.run.release / "report.html")

    def _exists(self) -> bool:
        return self.run.release.exists()
