"""Every key of conf/base/parameters*.yml, checked before any node runs."""

from typing import Self

from pydantic import NonNegativeInt, model_validator

from causal_phantom.audit.settings import AuditSettings
from causal_phantom.cohort.definitions import Definitions
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.cohort.split import SplitSettings
from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.comparison.settings import CompareSettings, UseCases
from causal_phantom.core.settings import LocalPath, Settings
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.estimators.benchmark import EvaluationSettings
from causal_phantom.generators.registry import GeneratorChoice
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.privacy_budget.settings import PrivacySettings
from causal_phantom.release.settings import ReleaseSettings
from causal_phantom.sources.events.mappings import SourceMappings
from causal_phantom.sources.settings import EventSettings, SimulatorSettings, Source, TableSettings


class RunSettings(Settings):
    resume: str | None = None
    base: str | None = None
    out: LocalPath | None = None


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
    columns: ColumnSettings = ColumnSettings()
    deidentify: DeidentifySettings = DeidentifySettings()
    split: SplitSettings = SplitSettings()
    privacy: PrivacySettings = PrivacySettings()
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
