"""The replicates that a release will carry, and a record of the scenarios that they were drawn under."""

from pathlib import Path

from pydantic import BaseModel

from causal_phantom.core.errors import InputError
from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.release.candidate import SCENARIOS, write_tables
from causal_phantom.release.manifest import ScenarioEntry
from causal_phantom.release.process import reason_to_leave_out, write_process
from causal_phantom.release.settings import ReleaseSettings

_CONTENTS = "contents.json"


class Contents(BaseModel):
    main: Scenario
    scenarios: dict[str, ScenarioEntry]
    family: str | None = None
    no_simulation: str = ""


def released_scenarios(suite: Suite, settings: ReleaseSettings, survival: bool) -> dict[str, Scenario]:
    """`all` means all that suit the outcome, but one that is named must suit it."""
    scenarios = suite.select(settings.scenarios)
    if settings.scenarios == "all":
        return {name: scenario for name, scenario in scenarios.items() if scenario.suits(survival)}
    for name, scenario in scenarios.items():
        try:
            scenario.check(survival)
        except InputError as error:
            raise InputError(f"release.scenarios names '{name}'. {error.message}") from None
    return scenarios


def write_replicates(
    replicator: Replicator, main: Scenario, suite: Suite, settings: ReleaseSettings, folder: Path
) -> None:
    """The stored replicates, and the files from which more can be simulated on the main patients."""
    process, entries = replicator.process, {}
    study, count, rows = process.study, settings.replicates, settings.replicate_rows or len(process.reference)
    for name, scenario in released_scenarios(suite, settings, survival=bool(study.roles.event)).items():
        for number in range(1, count + 1):
            data = replicator.synthetic(name, scenario, number, rows)
            write_tables(data, study, folder / SCENARIOS / name / str(number))
        entries[name] = ScenarioEntry(
            settings=scenario.model_dump(mode="json"),
            adjustment_set=study.roles.covariates(data.patients.columns),
            replicates=count,
        )
    if not (reason := reason_to_leave_out(main, settings.simulation)):
        write_process(process.simulation(process.reference), main, suite.root, folder)
    contents = Contents(main=main, scenarios=entries, family=process.model.family.name, no_simulation=reason)
    (folder / _CONTENTS).write_text(contents.model_dump_json(), encoding="utf-8")


def read_contents(folder: Path) -> Contents:
    return Contents.model_validate_json((folder / _CONTENTS).read_bytes())
