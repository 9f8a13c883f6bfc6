"""The gate's verdicts on tables that leak and on tables that do not."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from causal_phantom import make_generator
from causal_phantom.audit.settings import AuditSettings
from tests.support import data
from tests.support.gate import altered, run_gate, with_near_copies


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
