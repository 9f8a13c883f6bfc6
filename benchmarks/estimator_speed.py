"""Processor seconds of the adapters and of direct calls, on 20,000 rows and 11 arms, on one thread."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.registry import run_estimator
from tests.support import data, direct


def _timed(call: Callable[[], object]) -> tuple[np.ndarray, float]:
    start = time.process_time()
    return np.array(call()), time.process_time() - start


def run() -> pd.DataFrame:
    train, _, study = data.split(*data.simulated_cohort(52_000, 0), 0)

    def compare(names: list[str], call: Callable[[Problem], object]) -> dict[str, object]:
        problem = Problem(train[:20_000], study.roles, study.arms)  # a new one, so that nothing fitted is reused
        assert len(problem.features) == len(problem.outcome)  # both sides get these ready-made
        ours, seconds = _timed(
            lambda: [[effect.estimate for effect in run_estimator(name, problem)[0]] for name in names]
        )
        theirs, their_seconds = _timed(lambda: call(problem))
        gap = np.abs(ours.ravel() - theirs.ravel()).max()
        return {"estimators": ", ".join(names), "adapter": seconds, "direct": their_seconds, "largest_gap": gap}

    def dowhy(problem: Problem) -> pd.DataFrame:
        return pd.DataFrame(direct.dowhy_estimates(problem, code) for code in range(1, len(study.arms))).T

    with threadpool_limits(1):
        rows = [
            compare([name], lambda problem, name=name: direct.econml_estimates(name, problem)) for name in direct.ECONML
        ]
        rows.append(compare(direct.DOWHY, dowhy))
    return pd.DataFrame(rows).assign(ratio=lambda table: table["adapter"] / table["direct"])
