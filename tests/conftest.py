import os
import shutil

import pytest
from hypothesis import HealthCheck, settings
from support import TABLES, needs, run_synthesize, toy_patients

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_attempts_ledger(tmp_path_factory):
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="session")
def real_data():
    needs(TABLES.is_dir(), f"the public test data are not in {TABLES}")
    return TABLES


@pytest.fixture(scope="session")
def toy_run(tmp_path_factory):
    """One finished `phantom synthesize`, with two scenarios in the release. Tests must not change it."""
    folder = tmp_path_factory.mktemp("toy")
    toy_patients(3000).to_csv(folder / "toy.csv", index=False)
    more = ["release.scenarios=[confounded,hidden_confounding]", "release.replicates=2", "release.replicate_rows=300"]
    result = run_synthesize(folder / "toy.csv", folder / "out", *more)
    assert result.exit_code == 0, result.output
    return folder / "out"


@pytest.fixture(scope="session")
def browser_path():
    path = shutil.which("chromium")
    needs(path, "chromium is not on the PATH")
    return path
