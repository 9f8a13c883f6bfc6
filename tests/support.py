"""Made-up patients, and shortcuts for running the product."""

import io

import numpy as np
import pandas as pd
from click.testing import CliRunner

from causal_phantom.cli import main
from causal_phantom.schema import Roles
from causal_phantom.study import Study

EFFECTS = {"alpha": -4.0, "beta": -9.0}
ROLES = ["--treatment", "drug", "--control", "none", "--outcome", "after", "--baseline", "before", "--id", "person"]
# Tests of the wiring must not hang on the gate's one-in-a-hundred false alarms; its own tests use the real limits.
QUICK = [
    "generator.name=autoregressive",
    "generator.steps=150",
    "outcome.steps=150",
    "audit.limits.significance=0.00001",
]


def toy_patients(count, seed=0):
    """The old and the diabetic are treated more and do worse, so the crude difference misleads."""
    rng = np.random.default_rng(seed)
    age, diabetic = rng.integers(25, 85, count), rng.random(count) < 0.3
    before = rng.normal(150, 12, count).round()
    treated = rng.random(count) < 1 / (1 + np.exp(-(age - 55) / 18 - diabetic + 0.2))
    drug = np.where(treated, rng.choice(list(EFFECTS), count), "none")
    change = 0.25 * (age - 55) + 5 * diabetic + pd.Series(drug).map(EFFECTS).fillna(0) + rng.normal(0, 4, count)
    columns = {
        "person": np.arange(count) + 1000,
        "age": age,
        "sex": rng.choice(["female", "male"], count),
        "diabetic": diabetic.astype(int),
        "hba1c": np.where(
            rng.random(count) < np.where(diabetic, 0.9, 0.1), rng.normal(5.5 + 2 * diabetic, 0.5).round(1), np.nan
        ),
        "weight": rng.normal(80, 14, count).round(1),
        "before": before,
        "drug": drug,
        "after": (before + change).round(),
    }
    return pd.DataFrame(columns)


def toy_study(table, **roles):
    roles = Roles(**{"treatment": "drug", "control": "none", "outcome": "after", "baseline": "before"} | roles)
    return Study(roles=roles, origin="toy", arms=["none", *EFFECTS], columns=list(table))


def text_table(text, dates=()):
    """A table written as it looks, with | between the cells."""
    table = pd.read_csv(
        io.StringIO(text.strip()), sep=r"\s*\|\s*", engine="python", dtype={"code": "str", "zip": "str"}
    )
    return table.assign(**{name: pd.to_datetime(table[name]) for name in dates})


def phantom(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def as_options(*settings):
    return [part for setting in settings for part in ("--set", setting)]


def run_synthesize(table, out, *settings, roles=ROLES, seed=1):
    return phantom("synthesize", table, *roles, "--out", out, "--seed", seed, *as_options(*QUICK, *settings))
