"""The two files from which a release redraws treatment and outcomes. They hold no weights and no real residuals."""

import hashlib
import logging
import shutil
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.conditions import columns_in
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.outcomes.recipe import Recipe
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.outcomes.simulation import Simulation

PROCESS, INGREDIENTS = "process.json", "ingredients.parquet"
EARLIER_VERSION = f"an earlier version made it, without {PROCESS}"
_OTHER_PATIENTS = "its patients are not the ones that the generator made"
_FINGERPRINT = "covariates.sha256"

logger = logging.getLogger(__name__)


class Process(BaseModel):
    recipe: Recipe
    suite: dict[str, Scenario]


def reason_to_leave_out(main: Scenario, wanted: bool) -> str:
    """Why the release cannot carry the two files, or nothing if it can."""
    if main.hidden:
        return "its main scenario withholds covariates, and the files that a simulation needs would give them away"
    return "" if wanted else "its publisher set release.simulation to false"


def write_process(simulation: Simulation, main: Scenario, suite: Mapping[str, Scenario], folder: Path) -> None:
    recipe = simulation.recipe
    if main.assignment == "model":  # post-treatment columns are then not released, so neither are their names
        columns = [name for name in recipe.columns if name not in recipe.roles.post_treatment]
        roles = recipe.roles.model_copy(update={"post_treatment": []})
        recipe = recipe.model_copy(update={"columns": columns, "roles": roles})
    suited = {name: scenario for name, scenario in suite.items() if scenario.suits(recipe.family.name == "survival")}
    kept = {name: scenario for name, scenario in suited.items() if _has_its_covariates(scenario, recipe)}
    if others := [name for name in suited if name not in kept]:
        logger.info("  Left out of the release's suite, since it lacks covariates they need: %s", ", ".join(others))
    (folder / PROCESS).write_text(Process(recipe=recipe, suite=kept).model_dump_json(), encoding="utf-8")
    ingredients = simulation.ingredients.copy()
    ingredients.insert(0, PATIENT_ID, range(1, len(ingredients) + 1))
    ingredients.to_parquet(folder / INGREDIENTS, index=False)
    (folder / _FINGERPRINT).write_text(_fingerprint(simulation.patients, recipe))


def _has_its_covariates(scenario: Scenario, recipe: Recipe) -> bool:
    """Otherwise it could not be drawn, and it might give away the name of a column that was dropped."""
    from sqlglot.errors import SqlglotError

    modifiers = [] if scenario.modifiers == "learned" else scenario.modifiers
    try:
        recipe.hidden(scenario)
        read = {name for modifier in modifiers for name in columns_in(modifier.when)}
    except InputError, SqlglotError:
        return False
    return read <= {name.casefold() for name in recipe.confounders}


def read_process(folder: Path) -> Process:
    return Process.model_validate_json((folder / PROCESS).read_bytes())


def read_simulation(folder: Path) -> Simulation:
    ingredients = pd.read_parquet(folder / INGREDIENTS).drop(columns=PATIENT_ID)
    return Simulation(read_process(folder).recipe, pd.read_parquet(folder / "patients.parquet"), ingredients)


def copy_process(source: Path, patients: pd.DataFrame, folder: Path) -> None:
    """Only beside the patients whom it was computed for. A user's own node may have put others in their place."""
    if not (source / PROCESS).exists():
        return
    if _fingerprint(patients, read_process(source).recipe) != (source / _FINGERPRINT).read_text():
        logger.warning("The release cannot simulate: %s.", _OTHER_PATIENTS)
        return
    for name in (PROCESS, INGREDIENTS):
        shutil.copyfile(source / name, folder / name)


def why_absent(candidate: Path, source: Path, recorded: str) -> str:
    """Why a candidate lacks the two files, or nothing if it has them."""
    if (candidate / PROCESS).exists():
        return ""
    return _OTHER_PATIENTS if (source / PROCESS).exists() else recorded or EARLIER_VERSION


def _fingerprint(patients: pd.DataFrame, recipe: Recipe) -> str:
    rows = pd.util.hash_pandas_object(patients.reindex(columns=recipe.confounders), index=False)
    return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()
