"""The replicates that a release will carry, and a record of the scenarios that they were drawn under."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.release.candidate import SCENARIOS, write_tables
from causal_phantom.release.manifest import ScenarioEntry

_CONTENTS = "contents.json"


class Contents(BaseModel):
    main: Scenario
    scenarios: dict[str, ScenarioEntry]


def write_replicates(
    replicator: Replicator, main: Scenario, scenarios: Mapping[str, Scenario], count: int, rows: int, folder: Path
) -> None:
    study, entries = replicator.process.study, {}
    for name, scenario in scenarios.items():
        for number in range(1, count + 1):
            data = replicator.synthetic(name, scenario, number, rows)
            write_tables(data, study, folder / SCENARIOS / name / str(number))
        entries[name] = ScenarioEntry(
            settings=scenario.model_dump(mode="json"),
            adjustment_set=study.roles.covariates(data.patients.columns),
            replicates=count,
        )
    (folder / _CONTENTS).write_text(Contents(main=main, scenarios=entries).model_dump_json(), encoding="utf-8")


def read_contents(folder: Path) -> Contents:
    return Contents.model_validate_json((folder / _CONTENTS).read_bytes())
