"""What every report and datasheet says of a release's outcome and true effects. All of it is of synthetic patients."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from causal_phantom.core.study import Study
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.release.candidate import effects_of, read_tables
from causal_phantom.release.process import read_process, why_absent
from causal_phantom.release.replicates import read_contents
from causal_phantom.reports import truth_charts
from causal_phantom.reports.outcome import Outcome


@dataclass(frozen=True)
class Truth:
    study: Study
    effects: pd.DataFrame
    """With the crude difference beside each true effect."""
    scenario: Scenario
    scenarios: Mapping[str, int]
    """The number of replicates released of each."""
    generator: str
    outcome: Outcome
    suite: list[str]
    """The scenarios that the release can simulate by name."""
    no_simulation: str
    """Why it cannot simulate, if it cannot."""
    rows: int

    @classmethod
    def of(cls, candidate: Path, replicates: Path, study: Study, model: OutcomeModel, generator: str) -> Self:
        main, contents = read_tables(candidate), read_contents(replicates)
        outcome = Outcome(main, study, model, contents.main)
        no_simulation = why_absent(candidate, replicates, contents.no_simulation)
        crude = outcome.crude_differences().reindex(study.arms[1:]).to_numpy()
        return cls(
            study=study,
            effects=effects_of(main, study).assign(crude=crude),
            scenario=contents.main,
            scenarios={name: entry.replicates for name, entry in contents.scenarios.items()},
            generator=generator,
            outcome=outcome,
            suite=[] if no_simulation else list(read_process(candidate).suite),
            no_simulation=no_simulation,
            rows=len(main.patients),
        )

    def for_templates(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def charts(self) -> dict[str, str]:
        planted = self.study.planted if self.scenario == Scenario() else {}
        effects = truth_charts.effects(self.effects, planted, self.outcome.effect_label)
        return {"effects": effects, "outcome": self._outcome_chart()}

    def _outcome_chart(self) -> str:
        outcome, roles = self.outcome, self.study.roles
        if outcome.horizon:
            return truth_charts.risk_curves(outcome.risk_curves(), outcome.horizon, roles.outcome, str(roles.event))
        return (truth_charts.risks if outcome.is_risk else truth_charts.histograms)(outcome.by_arm, roles.outcome)
