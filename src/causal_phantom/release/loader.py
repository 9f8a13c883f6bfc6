"""Opens a release, draws replicates from it and scores estimates. Needs neither real data nor a model."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.seeds import stream
from causal_phantom.core.study import arm_codes
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.outcomes.simulation import SimulatedData, Simulation
from causal_phantom.release.manifest import FORMAT_VERSION, MANIFEST, Manifest, checksum
from causal_phantom.release.process import EARLIER_VERSION, PROCESS, read_process, read_simulation
from causal_phantom.scoring.methods import compare_estimates, score_estimates
from causal_phantom.scoring.scores import RELEASE, true_effects
from causal_phantom.scoring.submissions import as_table
from causal_phantom.sources.files import read_table


class Scorable(ABC):
    """Patients with their truth, whether stored or simulated."""

    manifest: Manifest
    scenario: str
    number: int

    @abstractmethod
    def _table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        """A new copy of the patients or the truth, so that what a caller did to theirs cannot change a score."""

    @cached_property
    def patients(self) -> pd.DataFrame:
        return self._table("patients")

    @cached_property
    def truth(self) -> pd.DataFrame:
        return self._table("truth")

    @cached_property
    def effects(self) -> pd.DataFrame:
        return true_effects(*self._own_answers(), self.manifest.arms)

    def compare(self, estimates: Any) -> pd.DataFrame:
        """Each estimate beside its truth. `estimates` is a table, a file, or a mapping of arm to estimate."""
        is_file = isinstance(estimates, str | Path)
        table = as_table(read_table(estimates, ["arm", "scenario", "method"]) if is_file else estimates)
        table = table.assign(
            scenario=table["scenario"].astype("str").fillna(self.scenario),
            replicate=table["replicate"].fillna(self.number),
        )
        return compare_estimates(table, self._answers, self.manifest.arms)

    def score(self, estimates: Any) -> pd.DataFrame:
        """One line of scores for each method, scenario and estimand, as on the leaderboard."""
        return score_estimates(self.compare(estimates))

    def _answers(self, scenario: str, number: int) -> tuple[pd.DataFrame, np.ndarray]:
        if (scenario, number) != (self.scenario, self.number):
            raise InputError(
                f"The estimates name replicate {number:g} of '{scenario}', but this is replicate {self.number} of "
                f"'{self.scenario}'."
            )
        return self._own_answers()

    def _own_answers(self) -> tuple[pd.DataFrame, np.ndarray]:
        treatment = self._table("patients", [self.manifest.treatment]).iloc[:, 0]
        return self._table("truth"), arm_codes(treatment, self.manifest.arms)


@dataclass(frozen=True)
class Replicate(Scorable):
    """One set of stored tables. They are read when first used."""

    folder: Path
    manifest: Manifest
    scenario: str = RELEASE
    number: int = 1

    @property
    def adjustment_set(self) -> list[str]:
        return self.manifest.scenarios.get(self.scenario, self.manifest).adjustment_set

    def _table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return pd.read_parquet(self.folder / f"{name}.parquet", columns=columns)


class SimulatedReplicate(Scorable):
    """The released patients, with treatment and outcomes drawn afresh."""

    def __init__(self, data: SimulatedData, manifest: Manifest, scenario: str, number: int) -> None:
        self._data, self.manifest, self.scenario, self.number = data, manifest, scenario, number

    @property
    def adjustment_set(self) -> list[str]:
        return [name for name in self.manifest.adjustment_set if name in self._data.patients]

    def _table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        table = getattr(self._data, name)
        return table[columns] if columns else table.copy()


class Release(Replicate):
    def replicate(self, scenario: str, number: int = 1) -> Replicate:
        counts = {} if self._is_export else {RELEASE: 1}
        counts |= {name: entry.replicates for name, entry in self.manifest.scenarios.items()}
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

    @cached_property
    def simulation(self) -> Simulation:
        self._check_can_simulate()
        return read_simulation(self.folder)

    @cached_property
    def suite(self) -> dict[str, Scenario]:
        """The scenarios that `simulate` knows by name. All of them suit the outcome."""
        self._check_can_simulate()
        return read_process(self.folder).suite

    def scenario_for(self, scenario: str | Scenario | Mapping[str, Any]) -> Scenario:
        """What `simulate` draws. Keeping the released treatment would repeat its chance imbalances in every
        replicate, which makes sound estimators look biased."""
        if isinstance(scenario, str):
            scenario = Suite(self.suite).select([scenario])[scenario]
        if isinstance(scenario, Scenario):
            return scenario.model_copy(update={"assignment": "model"})
        if not isinstance(scenario, Mapping):
            raise InputError("A scenario is a name from release.suite, or a mapping of settings.")
        return Scenario.parse({**scenario, "assignment": "model"}, "scenario")

    def simulate(
        self, scenario: str | Scenario | Mapping[str, Any], seed: int = 1, number: int = 1
    ) -> SimulatedReplicate:
        """New treatments and outcomes for the released patients. Each seed and number gives an independent draw."""
        data = self.simulation.draw(self.scenario_for(scenario), stream(seed, "simulate", number))
        return SimulatedReplicate(data, self.manifest, scenario if isinstance(scenario, str) else "custom", number)

    @property
    def _is_export(self) -> bool:
        return self.manifest.export_seed is not None

    def _check_can_simulate(self) -> None:
        if self._is_export:
            raise InputError("This folder holds only simulated replicates. Open the release that they came from.")
        if PROCESS not in self.manifest.checksums:
            reason = self.manifest.no_simulation or EARLIER_VERSION
            raise InputError(f"This release cannot simulate: {reason}. Its stored tables can still be scored.")

    def _table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        if self._is_export:
            raise InputError("This folder holds only simulated replicates. Open one with replicate(scenario, number).")
        return super()._table(name, columns)

    def _answers(self, scenario: str, number: int) -> tuple[pd.DataFrame, np.ndarray]:
        return self.replicate(scenario, number)._own_answers()


def load_release(path: str | Path) -> Release:
    """`path` is a release folder, or the folder that holds it. Every file is checked against its checksum."""
    folder = Path(path) / "release" if (Path(path) / "release" / MANIFEST).is_file() else Path(path)
    try:
        fields = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        found = fields["format_version"]
        manifest = Manifest.model_validate(fields) if found == FORMAT_VERSION else None
    except OSError, ValueError, KeyError, TypeError:
        raise InputError(f"'{path}' is not a release: it has no readable {MANIFEST}.") from None
    if manifest is None:
        raise InputError(
            f"The release has format {found}; this version reads format {FORMAT_VERSION}. Upgrade causal-phantom."
        )
    for name, expected in manifest.checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise InputError(f"The release's file '{name}' is missing or was changed.")
    # Simulated replicates come from one scenario, so estimates need not name it.
    return Release(folder, manifest, RELEASE if manifest.export_seed is None else next(iter(manifest.scenarios)))
