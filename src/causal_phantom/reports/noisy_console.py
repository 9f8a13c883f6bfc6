"""What a run under differential privacy tells its user. The counts are exact, and stay on the console."""

import logging
from collections import defaultdict

import numpy as np
import pandas as pd

from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.privacy_budget.cells import LevelCells
from causal_phantom.privacy_budget.declaration import Declaration
from causal_phantom.privacy_budget.values import as_numbers, positions
from causal_phantom.reports.console import log_values_lost

logger = logging.getLogger(__name__)


def log_declaration(declaration: Declaration) -> None:
    groups = defaultdict(list)
    for name, column in declaration.columns.items():
        kind = "Categories" if column.nominal else "Numbers"
        groups[f"{kind}, with a domain that is {'declared' if column.is_declared else 'found with noise'}"].append(name)
    for title, names in sorted(groups.items()):
        logger.info("  %s: %s", title, ", ".join(names))


def log_noisy_losses(rows: pd.DataFrame, answers: NoisyAnswers) -> None:
    rare, extreme = {}, {}
    for variable in answers.variables.values():
        for axis, part in enumerate(variable.parts):
            held, known = np.flatnonzero(variable.shares_of(axis)[:-1]), rows[part.name].notna().to_numpy()
            if not len(held) or isinstance(part, LevelCells):
                kept = np.isin(positions(rows[part.name], part.levels), held) if isinstance(part, LevelCells) else False
                rare[part.name] = int((known & ~np.asarray(kept)).sum())
            else:
                numbers = as_numbers(rows[part.name])
                extreme[part.name] = int(((numbers < part.edges[held[0]]) | (numbers > part.edges[held[-1] + 1])).sum())
    for name in answers.declaration.study_columns:
        if people := rare.pop(name, 0):
            logger.info("  %s left out: their level of %s is too rare, or was not declared", f"{people:,}", name)
    log_values_lost("Too rare to show through the noise", rare)
    log_values_lost("Extremes pulled in", extreme)
