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


def with_near_copies(
    fresh: pd.DataFrame, train: pd.DataFrame, rng: np.random.Generator, count: int | None = None
) -> pd.DataFrame:
    count = count or len(fresh) // 20
    return pd.concat([fresh[count:], altered(train, rng)[:count]], ignore_index=True)


def with_copied_columns(fresh: pd.DataFrame, train: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """For a third of the rows."""
    count = min(len(fresh), len(train)) // 3
    return pd.concat([fresh[:count].assign(**train[columns][:count]), fresh[count:]], ignore_index=True)


def six_categories(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """So few combinations that most people have a twin."""
    common = rng.normal(size=count)
    levels = {
        f"c{size}": np.digitize(common + rng.normal(size=count), np.linspace(-1, 2, size - 1)) for size in range(2, 8)
    }
    return pd.DataFrame(levels).astype("str").add("x")


def sparse_flags(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """300 diagnoses, from common to rare, which gather in the frail and in ten groups of illness."""
    risks = (
        np.geomspace(0.1, 0.002, 300)
        * rng.gamma(2, 0.5, (count, 1))
        * rng.gamma(0.5, 2, (count, 10)).repeat(30, 1)[:, np.argsort(np.arange(300) % 30, kind="stable")]
    )
    return pd.DataFrame((rng.random(risks.shape) < risks).astype("int8")).add_prefix("code_")
