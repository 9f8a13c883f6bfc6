"""A catalog whose versions are pinned. Kedro's own "latest of each" would mix runs."""

import shutil
from pathlib import Path
from typing import Any

from kedro.framework.context import CatalogCommandsMixin
from kedro.io import AbstractDataset, DataCatalog, Version


class RunCatalog(DataCatalog, CatalogCommandsMixin):
    _pinned: dict[str, Version] = {}

    def versioned(self) -> set[str]:
        return {name for name, config in self.config_resolver.config.items() if config.get("versioned")}

    def pin(self, run_id: str, borrowed: dict[str, str]) -> None:
        """Save everything as `run_id`, and load it from there too, but for what is `borrowed` from other runs."""
        self._pinned = {name: Version(borrowed.get(name, run_id), run_id) for name in self.versioned()}

    def get(
        self, key: str, fallback_to_runtime_pattern: bool = False, version: Version | None = None
    ) -> AbstractDataset[Any, Any] | None:
        return super().get(key, fallback_to_runtime_pattern, version or self._pinned.get(key))

    def discard(self, name: str, run_id: str) -> None:
        """Remove what an interrupted run may have half written."""
        shutil.rmtree(Path(self.config_resolver.config[name]["filepath"], run_id), ignore_errors=True)
