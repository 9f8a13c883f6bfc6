"""The gate's verdicts on tables that leak and on tables that do not."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from causal_phantom import make_generator
from causal_phantom.audit.settings import AuditSettings
from tests.support import data
from tests.support.gate import altered, run_gate, six_categories, sparse_flags, with_copied_columns, with_near_copies

_SHARES = [7 / 17, 3 / 17, 7 / 17]  # training rows and holdout as 70 to 30, and as many fresh people as training rows


def _cases() -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame, pd.DataFrame]]:
    train, holdout = data.nhanes_split()
    everyone, rng = pd.concat([train, holdout], ignore_index=True), np.random.default_rng(0)
    yield "a copy", train, holdout, train
    yield "a copy with noise", train, holdout, altered(train, rng)
    yield "SMOTE", train, holdout, make_generator("smote", 0).fit(train).sample(len(train))
    for seed in range(5):
        for rows in (3000, 8000):
            first, second, fresh = data.parts(everyone.sample(int(rows / _SHARES[0]), random_state=seed), _SHARES, seed)
            smote, columns = make_generator("smote", seed).fit(first), list(rng.choice(everyone.columns, 10, False))
            yield "one exact copy", first, second, pd.concat([first[:1], fresh[1:]])
            yield "5 exact copies", first, second, pd.concat([first[:5], fresh[5:]])
            yield "0.5% near-copies", first, second, with_near_copies(fresh, first, rng, len(fresh) // 200)
            yield "10 columns copied for a third", first, second, with_copied_columns(fresh, first, columns)
            for count in (100, 1000):
                yield f"SMOTE, {count} rows", first, second, smote.sample(count)
    rhc = data.read_csv(data.TABLES / "rhc.csv").drop(columns="pid")
    honest = {"NHANES": everyone, "Framingham": data.framingham(), "RHC": rhc}
    for seed in range(20):
        made_up = {"six categories": six_categories(6000, rng), "300 flags": sparse_flags(6000, rng)}
        for name, people in (honest | made_up).items():
            yield f"fresh people, {name}", *data.parts(people, _SHARES, seed)
        yield "fresh people, 30 patients", *data.parts(everyone.sample(51, random_state=seed), _SHARES, seed)
    first, second, fresh = data.parts(data.simulated_cohort(425_000, 0)[0], _SHARES, 0)
    yield "100,000 simulated, fresh", first, second, fresh
    yield "100,000 simulated, 100 near-copies", first, second, with_near_copies(fresh, first, rng, 100)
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
