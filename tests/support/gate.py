"""The gate on its own, and leaky tables to try it on."""

import numpy as np
import pandas as pd

from causal_phantom.audit.results import Check, Verdict
from causal_phantom.audit.run import judge_tables
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.audit.tables import Tables
from causal_phantom.core.seeds import stream


def run_gate(
    train: pd.DataFrame, holdout: pd.DataFrame, synthetic: pd.DataFrame, settings: AuditSettings, seed: int
) -> tuple[Verdict, list[Check]]:
    tables = Tables.prepare(train, holdout, synthetic, settings.most_queries, stream(seed, "shuffle"))
    return judge_tables(tables, settings, seed)


def altered(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Every measurement moved by a twentieth of its standard deviation."""
    measured = [name for name in table.select_dtypes("number") if table[name].nunique() > 10]
    return table.assign(**{name: table[name] + rng.normal(0, table[name].std() / 20, len(table)) for name in measured})


def with_near_copies(fresh: pd.DataFrame, train: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    count = len(fresh) // 20
    return pd.concat([fresh[count:], altered(train, rng)[:count]], ignore_index=True)
