"""Every key of conf/base/parameters*.yml, checked before any node runs."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from causal_phantom.audit.settings import AuditSettings
from causal_phantom.cohort.definitions import Definitions
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.cohort.split import SplitSettings
from causal_phantom.comparison.settings import CompareSettings, UseCases
from causal_phantom.core.limits import MOST_RELEASED_ROWS
from causal_phantom.core.settings import Settings
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.estimators.benchmark import EvaluationSettings
from causal_phantom.generators.registry import GeneratorChoice
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.sources.events.mappings import SourceMappings
from causal_phantom.sources.settings import EventSettings, SimulatorSettings, TableSettings

Source = Literal["simulator", "table", "omop", "synthea", "events"]


class ReleaseSettings(Settings):
    rows: int | None = Field(None, ge=100, le=MOST_RELEASED_ROWS)
    scenarios: list[str] | Literal["all"] = []
    replicates: PositiveInt = 5
    replicate_rows: int | None = Field(None, ge=100)


class RunSettings(Settings):
    resume: str | None = None
    base: str | None = None
    out: str | None = None


class Parameters(Settings):
    seed: NonNegativeInt | None = None
    run: RunSettings = RunSettings()
    source: Source = "simulator"
    simulator: SimulatorSettings = SimulatorSettings()
    table: TableSettings = TableSettings()
    events: EventSettings = EventSettings()
    mappings: SourceMappings
    cohort: CohortSettings = CohortSettings()
    codes: Definitions
    deidentify: DeidentifySettings = DeidentifySettings()
    split: SplitSettings = SplitSettings()
    generator: GeneratorChoice = GeneratorChoice()
    outcome: NetworkSettings = NetworkSettings()
    scenario: Scenario = Scenario()
    scenarios: Suite = Suite({})
    audit: AuditSettings = AuditSettings()
    release: ReleaseSettings = ReleaseSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    compare: CompareSettings = CompareSettings()
    use_cases: UseCases = UseCases({})

    @model_validator(mode="after")
    def _no_path_is_ignored(self) -> Self:
        if self.source == "simulator" and (self.table.path or self.events.path or self.events.namespace):
            raise ValueError("A path is set, but the source is still the simulator. Set source too")
        return self

    def public(self) -> dict[str, Any]:
        """The allow-list for a release's manifest. Seeds, paths and criteria stay private."""
        generator = {"name", "preset", "identifiability", "contrast", "gradient_penalty", "steps", "sparsity"}
        generator |= {"epsilon", "delta"}
        allowed: dict[str, Any] = {
            "source": True,
            "deidentify": {"youngest", "over_89", "times", "rare", "fewest_people", "fewest_zips"},
            "split": True,
            "generator": generator,
            "outcome": True,
            "scenario": True,
            "audit": {"limits", "most_queries"},
        }
        return self.model_dump(mode="json", include=allowed)
