"""The replicates that a release will carry, and the one table that stands for all of it at the gate."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.release.manifest import ScenarioEntry
from causal_phantom.release.writer import SCENARIOS, write_draw

_MODIFIED = Scenario(modifiers="learned", modifier_strength=0.25)


class Contents(BaseModel):
    main: Scenario
    scenarios: dict[str, ScenarioEntry]


def write_bundle(
    folder: Path,
    replicator: Replicator,
    main: Scenario,
    rng: np.random.Generator,
    scenarios: Mapping[str, Scenario],
    replicates: int,
    rows: int,
) -> None:
    """The gate sees every generated patient with all columns and the learned outcome. Any scenario can be
    computed from that and the truth file, so none can give away more. With `rng` as for the main tables,
    a default release is judged exactly as it is."""
    process, generated, entries = replicator.process, [replicator.process.reference], {}
    for name, scenario in scenarios.items():
        for number in range(1, replicates + 1):
            generated.append(replicator.patients(name, number, rows))
            draw = replicator.synthetic(name, scenario, number, rows, generated[-1])
            write_draw(draw, process.study, folder / SCENARIOS / name / str(number))
        adjustment_set = process.study.roles.covariates(draw.patients.columns)
        entries[name] = ScenarioEntry(
            settings=scenario.model_dump(mode="json"), adjustment_set=adjustment_set, replicates=replicates
        )
    (folder / "contents.json").write_text(Contents(main=main, scenarios=entries).model_dump_json(), encoding="utf-8")

    everyone = pd.concat(generated, ignore_index=True)
    judged = process.draw(everyone, Scenario(), rng)
    judged.patients.to_parquet(folder / "judged.parquet")
    judged.truth.filter(regex="^mu_").to_parquet(folder / "truth file.parquet")
    if any(scenario.modifiers == "learned" for scenario in (main, *scenarios.values())):
        process.draw(everyone, _MODIFIED, rng).truth.filter(regex="^mu_").to_parquet(
            folder / "truth file with modifiers.parquet"
        )


def read_contents(folder: Path) -> Contents:
    return Contents.model_validate_json((folder / "contents.json").read_bytes())


def read_judged(folder: Path) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The patients, and each truth table by the name of the attack on it."""
    truths = {
        path.stem: pd.read_parquet(path)
        for path in sorted(folder.glob("truth file*.parquet"), key=lambda path: path.stem)
    }
    return pd.read_parquet(folder / "judged.parquet"), truths
