"""Every key of conf/base/parameters*.yml, checked before any node runs."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt

from causal_phantom.audit.settings import AuditSettings
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.cohort.split import SplitSettings
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.estimators.benchmark import EvaluationSettings
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.schema import Settings
from causal_phantom.sources.settings import EventFileSettings, SimulatorSettings, TableSettings

Source = Literal["simulator", "table", "events"]
MOST_RELEASED_ROWS = 5_000_000


class GeneratorChoice(Settings):
    """The other keys are the named generator's own, which it checks itself."""

    model_config = ConfigDict(extra="allow")
    name: str = "adsgan"

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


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
    events: EventFileSettings = EventFileSettings()
    cohort: CohortSettings
    deidentify: DeidentifySettings = DeidentifySettings()
    split: SplitSettings = SplitSettings()
    generator: GeneratorChoice = GeneratorChoice()
    outcome: NetworkSettings = NetworkSettings()
    scenario: Scenario = Scenario()
    scenarios: Suite = Suite({})
    audit: AuditSettings = AuditSettings()
    release: ReleaseSettings = ReleaseSettings()
    evaluation: EvaluationSettings = EvaluationSettings()

    def public(self) -> dict[str, Any]:
        """The allow-list for a release's manifest. Seeds, paths and criteria stay private."""
        generator = {"name", "preset", "identifiability", "contrast", "gradient_penalty", "steps", "sparsity"}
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
