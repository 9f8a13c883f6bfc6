"""The columns that the plan found to identify people are dropped."""

import numpy as np
import pandas as pd

from causal_phantom.deidentify.decision import Change


def drop_identifiers(table: pd.DataFrame, evidence: dict[str, str]) -> tuple[pd.DataFrame, Change]:
    change = Change(
        name="Identifiers",
        action="Columns that identify people, by their role, name or content, were dropped.",
        cost="Rows cannot be linked to other data, and whatever free text held is lost.",
        touched=pd.Series(np.asarray(table[list(evidence)].notna().any(axis=1), bool), table.index),
        columns={name: f"dropped: {why}" for name, why in evidence.items()},
    )
    return table.drop(columns=list(evidence)), change
