"""What `auto` means in the settings of an evaluation. It follows the table's size, never the clock, so runs repeat."""

import logging
from typing import NamedTuple

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.estimators.benchmark import EvaluationSettings
from causal_phantom.estimators.registry import ESTIMATORS, suited
from causal_phantom.outcomes.scenario import Scenario, Suite

DEFAULT_SCENARIOS = ["confounded", "nonlinear"]
_SLOW = {"doubly_robust_forest", "stratification", "causal_forest", "t_learner", "x_learner"}
"""Together they take several times as long as all the others."""
_ROWS = 2000
_FEWEST_REPLICATES, _MOST_REPLICATES = 10, 30
_SPARE_WORK = 3_500_000
"""Work is rows times columns times treatments. A scenario may take this much more than the main table does."""
_FIXED_COLUMNS = 30
"""A fit costs something however narrow the table: about as much as this many columns."""

logger = logging.getLogger(__name__)


class Effort(NamedTuple):
    """What is run on the scenarios."""

    scenarios: dict[str, Scenario]
    estimators: list[str]
    rows: int
    replicates: int
    hybrid: bool
    """Whether the scenarios are also run on hybrid data."""


def chosen_estimators(settings: EvaluationSettings, roles: Roles) -> list[str]:
    named = list(ESTIMATORS) if settings.estimators == "auto" else settings.estimators
    names = list(dict.fromkeys([*suited(named, roles), *settings.custom]))
    if settings.estimators != "auto" and (unsuited := [name for name in named if name not in names]):
        logger.warning("Left out, since they do not suit this outcome: %s.", ", ".join(unsuited))
    if not names:
        raise InputError(
            "No estimator that suits this outcome is named in evaluation.estimators or evaluation.custom. "
            f"Choose from: {', '.join(suited(ESTIMATORS, roles))}."
        )
    return names


def chosen_scenarios(settings: EvaluationSettings, suite: Suite, survival: bool) -> dict[str, Scenario]:
    if settings.scenarios in ("auto", "all"):
        names = DEFAULT_SCENARIOS if settings.scenarios == "auto" else suite.root
        return {name: suite.root[name] for name in names if name in suite.root and suite.root[name].suits(survival)}
    scenarios = suite.select(settings.scenarios)
    for scenario in scenarios.values():
        scenario.check(survival)
    return scenarios


def choose_effort(
    settings: EvaluationSettings, scenarios: dict[str, Scenario], names: list[str], shape: tuple[int, int], arms: int
) -> Effort:
    """`shape` is the most rows that a replicate can have, and its columns. Named scenarios are run in full."""
    most_rows, columns = shape
    if settings.scenarios != "auto":
        replicates = _FEWEST_REPLICATES if settings.replicates == "auto" else settings.replicates
        return Effort(scenarios, names, min(settings.rows or most_rows, most_rows), replicates, hybrid=True)

    if settings.estimators == "auto":
        names = [name for name in names if name not in _SLOW or name in settings.custom]
    rows = min(settings.rows or _ROWS, most_rows)
    work_per_row = (columns + _FIXED_COLUMNS) * (arms - 1)
    affordable = (_SPARE_WORK + most_rows * work_per_row) // (rows * work_per_row)
    fitting = min(max(affordable, _FEWEST_REPLICATES), _MOST_REPLICATES)
    replicates = fitting if settings.replicates == "auto" else settings.replicates
    return Effort(scenarios, names, rows, replicates, hybrid=False)
