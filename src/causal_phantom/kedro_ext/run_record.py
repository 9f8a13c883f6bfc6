"""What is remembered of each run. It holds the seed, so it is private."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from causal_phantom.core.errors import InputError
from causal_phantom.kedro_ext.owner_only import owner_only, private_folder

RUNS = Path("data", "runs")


class Run(BaseModel):
    id: str
    home: Path
    """The folder of this record."""
    folder: Path
    """The folder that gets release/ and private/."""
    seed: int
    secret: int
    """For dummy ids and date shifts."""
    fingerprint: str
    settings: dict[str, Any]
    """Those in effect for each stage, whichever run made it."""
    in_files: dict[str, Any] = {}
    """What the project's own files set, so that a later run can tell which settings were edited."""
    opt_out_checksum: str | None = None
    status: Literal["unfinished", "completed", "blocked"] = "unfinished"
    versions: dict[str, str] = {}
    """For each dataset that is whole, the run that saved it."""

    @property
    def release(self) -> Path:
        return self.folder / "release"

    @property
    def private(self) -> Path:
        return private_folder(self.folder / "private")

    def save(self) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        with owner_only():  # the file and not its folder, which may hold release/
            (self.home / "run.part").write_text(self.model_dump_json(indent=2), encoding="utf-8")
        (self.home / "run.part").replace(self.home / "run.json")

    @classmethod
    def load(cls, runs: Path, run_id: str) -> Self:
        home = runs / run_id
        if not (home / "run.json").is_file():
            raise InputError(f"There is no run '{run_id}' in '{runs}'.")
        run = cls.model_validate_json((home / "run.json").read_bytes())
        # The project may have been moved since.
        folder = runs / run.folder.name if run.folder.parent == run.home.parent else run.folder
        return run.model_copy(update={"home": home, "folder": folder})


def new_run_id() -> str:
    """Sorts by time. The random tail keeps simultaneous runs apart."""
    return f"{datetime.now(UTC):%Y-%m-%dT%H.%M.%S.%f}"[:-3] + f"Z-{secrets.token_hex(2)}"


def earlier_runs(runs: Path) -> Iterator[Run]:
    """Latest first."""
    return (Run.load(runs, path.parent.name) for path in sorted(runs.glob("*/run.json"), reverse=True))


def finished_runs(runs: Path) -> Iterator[Run]:
    return (run for run in earlier_runs(runs) if run.status != "unfinished")
