"""Opens a release, and scores estimates against its truth. Needs neither real data nor a model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.study import arm_codes
from causal_phantom.release.manifest import FORMAT_VERSION, MANIFEST, Manifest, checksum
from causal_phantom.scoring.scores import RELEASE, judge, leaderboard, true_effects
from causal_phantom.scoring.submissions import as_table, effects_from_table
from causal_phantom.sources.files import read_table


@dataclass(frozen=True)
class Replicate:
    """One set of the three tables. They are read when first used."""

    folder: Path
    manifest: Manifest
    scenario: str = RELEASE
    number: int = 1

    @cached_property
    def patients(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "patients.parquet")

    @cached_property
    def truth(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "truth.parquet")

    @cached_property
    def effects(self) -> pd.DataFrame:
        return true_effects(*self._answers(), self.manifest.arms)

    @property
    def adjustment_set(self) -> list[str]:
        return self.manifest.scenarios.get(self.scenario, self.manifest).adjustment_set

    def _answers(self) -> tuple[pd.DataFrame, np.ndarray]:
        """Read afresh, so that what a caller did to `patients` or `truth` cannot change a score."""
        treatment = pd.read_parquet(self.folder / "patients.parquet", columns=[self.manifest.treatment]).iloc[:, 0]
        return pd.read_parquet(self.folder / "truth.parquet"), arm_codes(treatment, self.manifest.arms)

    def _judged(self, estimates: pd.DataFrame) -> list[dict[str, Any]]:
        (truth, codes), arms = self._answers(), self.manifest.arms
        labels = {"scenario": self.scenario, "replicate": self.number}
        return [
            labels | judge(effect, truth, codes, arms)
            for effect in effects_from_table(estimates, arms, truth[PATIENT_ID])
        ]


class Release(Replicate):
    def replicate(self, scenario: str, number: int = 1) -> Replicate:
        counts = {RELEASE: 1} | {name: entry.replicates for name, entry in self.manifest.scenarios.items()}
        if scenario not in counts:
            raise InputError(f"The release has no scenario '{scenario}'. It has: {', '.join(counts)}.")
        if number not in range(1, counts[scenario] + 1):
            raise InputError(f"The scenario '{scenario}' has replicates 1 to {counts[scenario]}, not {number:g}.")
        folder = self.folder if scenario == RELEASE else self.folder / "scenarios" / scenario / str(int(number))
        return Replicate(folder, self.manifest, scenario, int(number))

    def replicates(self) -> Iterator[Replicate]:
        """Every replicate of every scenario that the release carries."""
        for name, entry in self.manifest.scenarios.items():
            yield from (self.replicate(name, number) for number in range(1, entry.replicates + 1))

    def compare(self, estimates: Any) -> pd.DataFrame:
        """Each estimate beside its truth. `estimates` is a table, a file, or a mapping of arm to estimate."""
        table = as_table(read_table(estimates, ["arm", "scenario"]) if isinstance(estimates, str | Path) else estimates)
        table = table.assign(
            scenario=table["scenario"].astype("str").fillna(RELEASE), replicate=table["replicate"].fillna(1)
        )
        if table.empty:
            raise InputError("The estimates have no rows.")
        groups = table.groupby(["scenario", "replicate"], sort=False)
        return pd.DataFrame([row for key, group in groups for row in self.replicate(*key)._judged(group)])

    def score(self, estimates: Any) -> pd.DataFrame:
        """One line of scores for each scenario and estimand, as on the leaderboard."""
        return leaderboard(self.compare(estimates), ["scenario", "estimand"]).drop(columns=["seconds", "seconds_se"])


def load_release(path: str | Path) -> Release:
    """`path` is a release folder, or the folder that holds it. Every file is checked against its checksum."""
    folder = Path(path) / "release" if (Path(path) / "release" / MANIFEST).is_file() else Path(path)
    try:
        fields = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        found = fields["format_version"]
        manifest = Manifest.model_validate(fields) if found == FORMAT_VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"'{path}' is not a release: it has no readable {MANIFEST}.") from None
    if manifest is None:
        raise InputError(
            f"The release has format {found}; this version reads format {FORMAT_VERSION}. Upgrade causal-phantom."
        )
    for name, expected in manifest.checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise InputError(f"The release's file '{name}' is missing or was changed.")
    return Release(folder, manifest)
