"""Versioned datasets for what kedro-datasets has none for. None of them unpickles or offers a preview."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from pkgutil import resolve_name
from typing import Any

from kedro.io import AbstractVersionedDataset, Version
from pydantic import BaseModel

from causal_phantom.generators.base import Generator
from causal_phantom.generators.registry import load_generator


class _LocalDataset(AbstractVersionedDataset[Any, Any]):
    def __init__(
        self, *, filepath: str, version: Version | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        super().__init__(PurePosixPath(filepath), version)
        self.metadata = metadata

    def _source(self) -> Path:
        return Path(self._get_load_path())

    def _target(self) -> Path:
        path = Path(self._get_save_path())
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _exists(self) -> bool:
        return self._source().exists()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "version": self._version}


class ModelDataset(_LocalDataset):
    """A pydantic model as JSON."""

    def __init__(self, *, model: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._model = model

    def load(self) -> BaseModel:
        return resolve_name(self._model).model_validate_json(self._source().read_bytes())

    def save(self, data: BaseModel) -> None:
        self._target().write_text(data.model_dump_json(), encoding="utf-8")


class GeneratorDataset(_LocalDataset):
    def load(self) -> Generator[Any]:
        return load_generator(self._source(), trusted=True)

    def save(self, data: Generator[Any]) -> None:
        data.save(self._target())


class FolderDataset(_LocalDataset):
    """Saved from a function that fills a folder, so that large tables can stream. Loads as the folder's path."""

    def load(self) -> Path:
        return self._source()

    def save(self, data: Callable[[Path], None]) -> None:
        folder = self._target()
        folder.mkdir()
        data(folder)
