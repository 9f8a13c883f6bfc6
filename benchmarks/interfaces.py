"""Wall time and peak memory of every command, on tables of four shapes, and the default run's overhead."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

SHAPES = {  # rows, numbers, flags, arms
    "300 rows": (300, 12, 8, 2),
    "100,000 rows": (100_000, 12, 8, 3),
    "1,000 sparse columns": (10_000, 4, 1000, 3),
    "30 arms": (10_000, 12, 8, 30),
}
_BIN = Path(sys.executable).parent
_ROLES = "--treatment drug --control d0 --outcome after"
_PYTHON = "import causal_phantom as cp, pandas as pd; cp.make_generator().fit(pd.read_csv('table.csv')).sample(10_000)"


def table_of(rows: int, numbers: int, flags: int, arms: int) -> pd.DataFrame:
    """Five hidden factors drive every column."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(rows, 5))

    def mixed(width: int) -> np.ndarray:
        return factors @ rng.normal(0, 0.4, (5, width))

    drug = (mixed(arms) + rng.gumbel(size=(rows, arms))).argmax(1)
    labs = np.exp(3 + 0.2 * (mixed(numbers) + rng.normal(size=(rows, numbers)))).round(1)
    labs[rng.random(labs.shape) < np.linspace(0, 0.3, numbers)] = np.nan
    codes = mixed(flags) + rng.logistic(size=(rows, flags)) > np.log(4 * np.arange(2, flags + 2) ** 0.7)
    columns = {f"lab_{n}": values for n, values in enumerate(labs.T)}
    columns |= {f"code_{n}": values.astype(int) for n, values in enumerate(codes.T)}
    after = (140 + 5 * mixed(1)[:, 0] - drug % 7 + rng.normal(0, 6, rows)).round()
    return pd.DataFrame(
        columns | {"age": rng.integers(20, 85, rows), "drug": [f"d{arm}" for arm in drug], "after": after}
    )


def timed(folder: Path, program: str, *arguments: str) -> dict[str, float]:
    start, environment = time.perf_counter(), os.environ | {"XDG_CONFIG_HOME": str(folder), "DO_NOT_TRACK": "1"}
    child = subprocess.Popen([_BIN / program, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "peak_gib": usage.ru_maxrss / 2**20, "status": os.waitstatus_to_exitcode(status)}


def _commands(folder: Path, shape: str) -> list[dict[str, object]]:
    table = table_of(*SHAPES[shape])
    table.to_csv(folder / "table.csv", index=False)
    for part, name in enumerate("abc"):
        table[part::3].to_csv(folder / f"{name}.csv", index=False)
    pd.DataFrame({"arm": table["drug"].unique(), "estimate": 0}).to_csv(folder / "estimates.csv", index=False)
    commands = {
        "synthesize": f"table.csv {_ROLES} --seed 0 --out out",
        "evaluate": "out",
        "compare": "out --set compare.preset=quick",
        "audit": "a.csv b.csv c.csv",
        "score": "out estimates.csv",
    }
    wanted = os.environ.get("COMMANDS", " ".join([*commands, "python"])).split()
    found = {name: timed(folder, "phantom", name, *commands[name].split()) for name in commands if name in wanted}
    if not (folder / "out/release").exists():
        found.pop("score", None)
    if "python" in wanted:
        found["python"] = timed(folder, "python", "-c", _PYTHON)
    return [{"input": shape, "command": name, **used} for name, used in found.items()]


def _default_run(folder: Path) -> list[dict[str, object]]:
    found = {"--help": timed(folder, "phantom", "--help"), "init": timed(folder, "phantom", "init", "project")}
    project, kedro = folder / "project", str(Path(__file__).with_name("clocked_kedro.py"))
    for name in ("synthesize", "evaluate", "deidentify_events"):
        used = timed(project, "python", kedro, "run", f"--pipeline={name}", "--params=seed=0")
        found[f"kedro {name}"] = used | {"overhead": 1 - float((project / "work.txt").read_text()) / used["seconds"]}
    return [{"input": "default", "command": name, **used} for name, used in found.items()]


def run() -> pd.DataFrame:
    rows = []
    for shape in os.environ.get("DATA", ";".join([*SHAPES, "default"])).split(";"):
        with tempfile.TemporaryDirectory() as folder:
            rows += _default_run(Path(folder)) if shape == "default" else _commands(Path(folder), shape)
    return pd.DataFrame(rows)
