"""Made-up patients, and shortcuts for running the product.

The benchmarks import this package too, as `tests.support`, so its modules import each other relatively.
"""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

from causal_phantom.cli import main
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.core.trees import merged

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("PHANTOM_SHARED", ROOT.parent / "shared"))
TABLES, EVENTS = SHARED / "data" / "tables", SHARED / "data" / "events"

EFFECTS = {"alpha": -4.0, "beta": -9.0}
ROLES = ["--treatment", "drug", "--control", "none", "--outcome", "after", "--baseline", "before", "--id", "person"]
# Tests of the wiring must not hang on the gate's one-in-a-hundred false alarms; its own tests use the real limits.
QUICK = [
    "generator.name=autoregressive",
    "generator.steps=150",
    "outcome.steps=150",
    "audit.limits.significance=0.00001",
]


def parameters(**overrides):
    """The shipped configuration, as a project merges it."""
    from causal_phantom.kedro_ext.config_loader import packaged
    from causal_phantom.kedro_ext.parameters import Parameters

    return Parameters.parse(merged(packaged("parameters"), overrides))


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


def coded_patients(count, seed=0):
    """With diagnosis flags: five that go together, and one for each sex."""
    people, rng = toy_patients(count, seed).drop(columns="person"), np.random.default_rng([seed, 1])
    frail = rng.random(count) < 0.25
    flags = {f"code_{n}": rng.random(count) < np.where(frail, 0.5, 0.03) for n in range(5)}
    for name, sex in (("prostate", "male"), ("ovary", "female")):
        flags[name] = (people["sex"] == sex) & (rng.random(count) < 0.2)
    return people.assign(**{name: flag.astype(int) for name, flag in flags.items()})


def toy_study(table, **roles):
    roles = Roles(**{"treatment": "drug", "control": "none", "outcome": "after", "baseline": "before"} | roles)
    return Study(roles=roles, origin="toy", arms=["none", *EFFECTS], columns=list(table))


def text_table(text, dates=(), dtype=None):
    """A table written as it looks, with | between the cells."""
    table = pd.read_csv(
        io.StringIO(text.strip()), sep=r"\s*\|\s*", engine="python", dtype=dtype or {"code": "str", "zip": "str"}
    )
    return table.assign(**{name: pd.to_datetime(table[name]) for name in dates})


def needs(found, reason):
    """CI must have everything; a user's clone need not."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def phantom(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def as_options(*settings):
    return [part for setting in settings for part in ("--set", setting)]


def run_synthesize(table, out, *settings, roles=ROLES, seed=1):
    return phantom("synthesize", table, *roles, "--out", out, "--seed", seed, *as_options(*QUICK, *settings))


class Project:
    """What `phantom init` makes, driven as a data engineer would."""

    def __init__(self, folder, source="demo"):
        self.folder = folder
        assert phantom("init", folder, "--source", source).exit_code == 0

    def configure(self, settings, name="parameters"):
        path = self.folder / f"conf/local/{name}.yml"
        path.write_text(yaml.safe_dump((yaml.safe_load(path.read_text()) or {}) | settings))

    def kedro(self, *arguments, status=0):
        command, environment = [Path(sys.executable).with_name("kedro"), *arguments], os.environ | {"DO_NOT_TRACK": "1"}
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, env=environment)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    @property
    def runs(self):
        return [json.loads(path.read_text()) for path in sorted(self.folder.glob("data/runs/*/run.json"))]

    @property
    def private(self):
        """Of the latest run."""
        return Path(self.runs[-1]["folder"], "private")
