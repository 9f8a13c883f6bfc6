"""The arms, and the ways in which an outcome or a follow-up can end."""

import pandas as pd

from causal_phantom.cohort.event_codes import EVENT, code_endings, code_outcome, is_yes_or_no
from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MOST_PRIVATE_ARMS
from causal_phantom.core.roles import Roles
from causal_phantom.privacy_budget.allocation import DOMAINS, Allocation
from causal_phantom.privacy_budget.cells import LevelCells
from causal_phantom.privacy_budget.curator import Curator
from causal_phantom.privacy_budget.declaration import Declaration
from causal_phantom.privacy_budget.domains import find_levels
from causal_phantom.privacy_budget.values import positions

_ADVICE = "Check the spelling with phantom plan, or declare the column's levels under privacy.domain."


def find_study_levels(curator: Curator, budget: Allocation, declaration: Declaration) -> dict[str, LevelCells]:
    """People who have none of a column's levels are left out. Refusals look at the noisy levels, never at rows."""
    roles, found = declaration.roles, {}
    if roles is None or not declaration.outcomes:
        return {}
    for name in declaration.study_columns:
        if declaration.columns[name].nominal:
            cells = find_levels(curator, declaration.columns[name], budget.of(DOMAINS, name))
            if len(cells.levels) < 2:
                raise InputError(f"Through the noise, under two levels of '{name}' have enough people. {_ADVICE}")
            if name == roles.treatment:
                cells = _arms(cells, roles, declaration.top_arms)
            else:
                _check_endings(cells, declaration)
            curator.keep(cells)
            found[name] = cells
    return found


def _arms(cells: LevelCells, roles: Roles, top: int | None) -> LevelCells:
    """The control first."""
    control = control_among(cells.levels, roles.control)
    treatments = [level for level in cells.levels if level != control][:top]
    if len(treatments) >= MOST_PRIVATE_ARMS:
        raise InputError(f"Differential privacy takes at most {MOST_PRIVATE_ARMS} arms. Set table.top_arms.")
    return cells.model_copy(update={"levels": [control, *treatments]})


def control_among(levels: list[str], control: str) -> str:
    spellings = pd.Series([control, pd.to_numeric(control, errors="coerce")], dtype=object)
    for position in positions(spellings, levels):
        if position >= 0:
            return levels[position]
    raise InputError(f"Through the noise, too few people have the control level '{control}'. {_ADVICE}")


def _check_endings(cells: LevelCells, declaration: Declaration) -> None:
    assert declaration.roles is not None
    roles, levels = declaration.roles, pd.Series(cells.levels, name=cells.name)
    if roles.event:
        coded = code_endings(levels, roles.event_level, declaration.censored, quiet=True)
        is_plain = coded.dtype.kind == "i" and EVENT in coded.to_numpy()
    elif roles.event_level is not None:
        is_plain = code_outcome(levels, roles.event_level, quiet=True).any()
    else:
        is_graded = declaration.columns[cells.name].type == "number" and len(levels) > 2
        is_plain = is_graded or is_yes_or_no(cells.levels)
    if not is_plain:
        raise InputError(
            f"It is not plain which of the levels of '{cells.name}' ({', '.join(cells.levels)}) is the event. Give "
            "--event-level, and table.censored if there is a competing event."
        )
