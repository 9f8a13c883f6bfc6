"""The nodes of the stage `generate`."""

import logging
from typing import Any

import pandas as pd

from causal_phantom.core.conditions import rules_that_hold
from causal_phantom.core.errors import InputError
from causal_phantom.core.seeds import derive
from causal_phantom.core.small_cells import public_split
from causal_phantom.core.study import Study
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.generators.base import Generator
from causal_phantom.generators.budgeted import BudgetedGenerator
from causal_phantom.generators.registry import GeneratorChoice

logger = logging.getLogger(__name__)


def train_generator(
    train: pd.DataFrame,
    encoder: TableEncoder,
    study: Study,
    choice: GeneratorChoice,
    released_rows: int | None,
    seed: int,
) -> Generator[Any]:
    logger.info("Training the %s generator.", choice.name)
    rows = train.drop(columns=study.roles.outcome_columns())
    generator = choice.make(derive(seed, "generator"), rules_that_hold(rows, study.criteria))
    if not isinstance(generator, BudgetedGenerator):
        return generator.fit(rows, study.roles, encoder, study.plan)
    if generator.settings.released_rows is None:
        generator.settings = generator.settings.model_copy(update={"released_rows": released_rows})
    settings = generator.fit(rows, study.roles, encoder, study.plan).settings
    logger.info("  Its sparsity is %g, and its blur %g.", settings.sparsity, settings.blur or 0)
    return generator


def generate_patients(generator: Generator[Any], study: Study, rows: int | None, seed: int) -> pd.DataFrame:
    training = generator.state.rows
    rows = rows or public_split(training, study.attrition[-1].remaining - training)[0]
    patients = generator.sample(rows, seed=derive(seed, "patients"))
    if empty := sorted(set(range(len(study.arms))) - set(study.arm_codes(patients))):
        raise InputError(
            f"No synthetic patient is in the arm '{study.arms[empty[0]]}'. Raise release.rows, or loosen "
            "generator.rules."
        )
    return patients
