"""Whether a column holds numbers, categories or dates."""

import pandas as pd

from causal_phantom.core.column_plan import ColumnPlan


def plan_types(table: pd.DataFrame) -> ColumnPlan:
    return ColumnPlan()
