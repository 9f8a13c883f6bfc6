"""A catalog whose versions are pinned to one run. Kedro's own "latest of each" would mix runs."""

import shutil
from pathlib import Path
from typing import Any

from kedro.framework.context import CatalogCommandsMixin
from kedro.io import AbstractDataset, DataCatalog, Version

from causal_phantom.kedro_ext.datasets import ReleaseDataset, RunFolderDataset
from causal_phantom.kedro_ext.owner_only import UMASK_LOCK, owner_only
from causal_phantom.kedro_ext.run_record import Run


class RunCatalog(DataCatalog, CatalogCommandsMixin):
    run: Run | None = None
    save_as: str | None = None

    def pin(self, run: Run, save_as: str | None) -> None:
        """Load each dataset as `run` has it. Without `save_as`, what is saved gets a version that no run uses."""
        self.run, self.save_as = run, save_as

    def get(
        self, key: str, fallback_to_runtime_pattern: bool = False, version: Version | None = None
    ) -> AbstractDataset[Any, Any] | None:
        if self.run and version is None and self.entry(key).get("versioned"):
            version = Version(self.run.versions.get(key, self.run.id), self.save_as)
        dataset = super().get(key, fallback_to_runtime_pattern, version)
        if isinstance(dataset, RunFolderDataset):
            dataset.pinned_run = self.run
        return dataset

    def save(self, ds_name: str, data: Any) -> None:
        """Everything but the release is private, wherever its entry points and whatever its type."""
        with UMASK_LOCK if isinstance(self.get(ds_name), ReleaseDataset) else owner_only():
            super().save(ds_name, data)

    def entry(self, name: str) -> dict[str, Any]:
        """What catalog.yml says about a dataset."""
        return self.config_resolver.config.get(name, {})

    def versioned(self) -> set[str]:
        return {name for name, entry in self.config_resolver.config.items() if entry.get("versioned")}

    def discard(self, name: str, run_id: str) -> None:
        """Remove what an interrupted run may have half written."""
        shutil.rmtree(Path(self.entry(name)["filepath"], run_id), ignore_errors=True)
