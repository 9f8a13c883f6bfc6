"""A cohort from a table, for differential privacy: whether someone is in it depends on their own rows alone.

Nothing here refuses a table for its values, since a refusal would be an answer that nobody has paid for.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from causal_phantom.cohort import from_table
from causal_phantom.core.conditions import holds, is_about_one_row
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import find_column
from causal_phantom.core.study import OPTED_OUT, Step, Study
from causal_phantom.sources.settings import TableSettings


def cohort_row_by_row(
    table: pd.DataFrame, settings: TableSettings, opted_out: Collection[object], missing: Mapping[str, list[float]]
) -> tuple[pd.DataFrame, Study]:
    assert settings.roles is not None
    table = from_table.without_codes(table.set_axis(pd.RangeIndex(1, len(table) + 1)), missing)
    roles, cuts = settings.roles, settings.treatment_cuts
    roles = roles.renamed({name: find_column(name, table.columns) for name in roles.named_columns()})
    from_table.check_follow_up(table, roles, settings)
    control = from_table.band_of(roles.control, cuts) or roles.control
    roles = roles.model_copy(update={"control": control, "baseline": None if roles.event else roles.baseline})
    study = Study(roles=roles, origin=from_table.TABLE_ORIGIN, attrition=[Step("Rows in the source", 0, len(table))])
    if opted_out:
        table = study.leave_out(table, table[roles.id].isin(opted_out).to_numpy(), OPTED_OUT)
    keys = [[find_column(name, table.columns) for name in settings.first_row_per], [roles.id] if roles.id else []]
    for key in filter(None, keys):
        table = study.leave_out(table, table[key].isna().all(axis=1).to_numpy(), "Known whose row it is")
        table = study.leave_out(table, table.duplicated(key).to_numpy(), "The first row of each person")

    criteria = from_table.criteria_of(table, settings)
    for label, condition in criteria.items():
        if not is_about_one_row(condition):
            raise InputError(f"Under differential privacy, the criterion '{label}' may look at one row only.")
        table = study.leave_out(table, ~holds(table, condition, if_unknown=False), label)
    study.criteria = list(criteria.values())

    if cuts:
        table = table.assign(**{roles.treatment: from_table.in_bands(table[roles.treatment], cuts)})
    needed = {"Treatment": roles.treatment, "Outcome": roles.outcome, "Event": roles.event, "Baseline": roles.baseline}
    for title, name in needed.items():
        if name:
            table = study.leave_out(table, table[name].isna().to_numpy(), f"{title} recorded")
    if roles.event:
        table = study.leave_out(table, np.asarray(table[roles.outcome] < 0), "Follow-up time not negative")
    return table, study
