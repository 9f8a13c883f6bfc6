"""The gate's verdicts on tables that leak and on tables that do not."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks import data
from causal_phantom import make_generator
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


def _cases() -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame, pd.DataFrame]]:
    train, holdout = data.nhanes_split()
    everyone, rng = pd.concat([train, holdout], ignore_index=True), np.random.default_rng(0)
    yield "a copy", train, holdout, train
    yield "a copy with noise", train, holdout, altered(train, rng)
    yield "SMOTE", train, holdout, make_generator("smote", 0).fit(train).sample(len(train))
    for seed in range(5):
        for label, shares in {"equal halves": [1 / 3] * 3, "70:30": [7 / 17, 3 / 17, 7 / 17]}.items():
            first, second, fresh = data.parts(everyone, shares, seed)
            yield f"5% near-copies, {label}", first, second, with_near_copies(fresh, first, rng)
    for seed in range(20):
        yield "fresh people, NHANES", *data.parts(everyone, [1 / 3] * 3, seed)
        yield "fresh people, Framingham", *data.parts(data.framingham(), [1 / 3] * 3, seed)
        yield (
            "fresh people, 30 patients",
            *data.parts(everyone.sample(51, random_state=seed), [21 / 51, 9 / 51, 21 / 51], seed),
        )
    for name in ("adsgan", "autoregressive"):
        for seed in range(20):
            first, second = data.parts(data.framingham(), [0.7, 0.3], seed)
            yield f"{name}, Framingham", first, second, make_generator(name, seed).fit(first).sample(len(first))
        for seed in range(5):
            yield f"{name}, NHANES", train, holdout, make_generator(name, seed).fit(train).sample(len(train))


def run() -> pd.DataFrame:
    rows = []
    for seed, (case, *tables) in enumerate(_cases()):
        verdict, checks = run_gate(*tables, AuditSettings(), seed)
        rows.append({"case": case, "verdict": verdict})
        print(case, verdict, [check.finding for check in checks if check.verdict == "fail"], flush=True)
    return pd.DataFrame(rows).groupby("case", sort=False)["verdict"].value_counts().unstack(fill_value=0).reset_index()
