"""Further data sets from the fitted models, each with a seed of its own."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from causal_phantom.core.seeds import derive, stream
from causal_phantom.generators.base import Generator
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.outcomes.simulation import SimulatedData


@dataclass(frozen=True)
class Replicator:
    generator: Generator[Any]
    process: DataGeneratingProcess
    seed: int

    def patients(self, name: str, number: int, rows: int) -> pd.DataFrame:
        """New for every scenario too: shared patients would show one scenario's hidden columns in another."""
        return self.generator.sample(rows, seed=derive(self.seed, "patients", name, number))

    def synthetic(
        self, name: str, scenario: Scenario, number: int, rows: int, patients: pd.DataFrame | None = None
    ) -> SimulatedData:
        patients = self.patients(name, number, rows) if patients is None else patients
        return self.process.draw(patients, scenario, stream(self.seed, "synthetic", name, number))
