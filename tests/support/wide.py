"""Made-up patients in the shape of a claims extract: a few demographics, and many flags that are mostly 0."""

import numpy as np
import pandas as pd
from scipy.special import expit

EFFECT = -2.0
"""Of `drug` = "new" against "usual" on `outcome`, for everyone."""
CONFOUNDERS = [f"dx_{number:05}" for number in (0, 1, 2, 3, 5, 8, 13, 21, 34, 55)]
"""The flags that raise both the chance of the new drug and the outcome."""

_CONDITIONS = 20
_COMMONEST = 0.3


def wide_patients(rows, flags, seed=0, rarest=0.0005):
    """Each flag belongs to one of twenty hidden conditions, and is eight times as common in people who have it."""
    rng = np.random.default_rng(seed)
    age = rng.normal(60, 12, rows).clip(20, 88).round().astype(int)
    frailty = 0.04 * (age - 60) + rng.normal(0, 0.6, rows)
    ill = rng.random((_CONDITIONS, rows)) < expit(frailty - 1.5)
    shares = _COMMONEST * np.arange(1, flags + 1) ** (np.log(rarest / _COMMONEST) / np.log(flags))
    risks = (1 + 7 * ill) / (1 + 7 * ill).mean(axis=1, keepdims=True)
    held = np.empty((flags, rows), np.int8)
    for number, share in enumerate(shares):
        held[number] = rng.random(rows, np.float32) < share * risks[number % _CONDITIONS]
    codes = pd.DataFrame(held.T, columns=[f"dx_{number:05}" for number in range(flags)], copy=False)
    burden = codes.filter(CONFOUNDERS).sum(axis=1).to_numpy()
    treated = rng.random(rows) < expit(-1 + 0.7 * burden + 0.02 * (age - 60))
    people = {
        "age": age,
        "sex": rng.choice(["F", "M"], rows),
        "plan": rng.choice(["HMO", "PPO", "POS", "HDHP"], rows, p=[0.4, 0.3, 0.2, 0.1]),
        "visits": rng.poisson(2 + ill.sum(axis=0)),
        "drug": np.where(treated, "new", "usual"),
        "outcome": (50 + 0.1 * (age - 60) + 3 * burden + EFFECT * treated + rng.normal(0, 4, rows)).round(1),
    }
    return pd.concat([pd.DataFrame(people), codes], axis=1)
