"""Estimators on many data sets, in parallel. Each result is kept as it arrives, so a run can resume."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from causal_phantom.core.errors import PhantomError
from causal_phantom.core.seeds import derive
from causal_phantom.core.settings import Settings
from causal_phantom.core.study import Study
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.registry import ESTIMATORS, EstimatorName, run_estimator
from causal_phantom.outcomes.potential_outcomes import SimulatedData
from causal_phantom.runtime.parallel import Job, run_jobs
from causal_phantom.scoring.scores import judge, leaderboard


class EvaluationSettings(Settings):
    estimators: list[EstimatorName] = Field(list(ESTIMATORS))
    custom: dict[str, str] = {}
    """A name for the leaderboard, and module:attribute."""
    sweep: list[float] = [0.05, 0.1, 0.2, 0.5]
    sweep_repeats: NonNegativeInt = 3
    scenarios: list[str] | Literal["all"] = []
    replicates: PositiveInt = 10
    rows: int | None = Field(None, ge=100)
    jobs: PositiveInt | None = None

    @field_validator("sweep")
    @classmethod
    def _shares(cls, shares: list[float]) -> list[float]:
        if not all(0 < share < 1 for share in shares):
            raise ValueError("each must be a share between 0 and 1")
        return shares


class Trial(NamedTuple):
    """One data set with a known truth, and the estimators to run on it."""

    data: Literal["synthetic", "hybrid"]
    scenario: str
    replicate: int
    share: float
    """Of the rows, in the sample-size sweep; otherwise 1."""
    estimators: list[str]
    draw: Callable[[], SimulatedData]
    """Called only if the trial has no result yet."""


def run_trials(
    trials: list[Trial], study: Study, settings: EvaluationSettings, seed: int, folder: Path
) -> pd.DataFrame:
    """One row for each trial, estimator and arm."""
    by_path = {
        folder / f"{trial.data}-{trial.scenario}-{trial.replicate}-{trial.share}.parquet": trial for trial in trials
    }

    def job_for(path: Path) -> Job:
        trial = by_path[path]
        labels = {"data": trial.data, "scenario": trial.scenario, "replicate": trial.replicate, "share": trial.share}
        own_seed = derive(seed, *labels.values()) % 2**31
        return partial(_run_trial, trial.draw(), study, trial.estimators, settings.custom, own_seed, labels)

    if died := run_jobs(list(by_path), job_for, settings.jobs, "Running estimators"):
        raise PhantomError(
            f"An estimator killed its process on '{died[0].stem}', perhaps for lack of memory. Lower evaluation.rows, "
            "or leave the estimator out."
        )
    return pd.concat(map(pd.read_parquet, by_path), ignore_index=True)


def _run_trial(
    draw: SimulatedData, study: Study, names: list[str], custom: dict[str, str], seed: int, labels: dict[str, object]
) -> bytes:
    return score_estimators(draw, study, names, custom, seed).assign(**labels).to_parquet()


def score_estimators(
    draw: SimulatedData, study: Study, names: Iterable[str], custom: dict[str, str], seed: int
) -> pd.DataFrame:
    problem = Problem(draw.patients, study.roles, study.arms, seed, study.plan)  # the truth stays out of it
    rows = []
    for name in names:
        effects, seconds = run_estimator(name, problem, custom.get(name))
        rows += [
            {"estimator": name, **judge(effect, draw.truth, problem.codes, study.arms), "seconds": seconds}
            for effect in effects
        ]
    return (
        pd.DataFrame(rows)
        .astype({"failure": "str"})
        .assign(rows=len(draw.patients), overlap=_overlap(draw.truth, study))
    )


def _overlap(truth: pd.DataFrame, study: Study) -> float:
    """The area shared by each arm's and the control's distribution of patients, averaged. 1 is a trial."""
    if f"propensity_{study.arms[0]}" not in truth:
        return np.nan
    propensities = truth[[f"propensity_{arm}" for arm in study.arms]].to_numpy()
    densities = propensities / propensities.sum(0)
    return float(np.minimum(densities[:, 1:], densities[:, :1]).sum(0).mean())


def ranked(scored: pd.DataFrame) -> pd.DataFrame:
    """The leaderboard: within each data set by RMSE, with the estimators that failed somewhere last."""
    sets = ["scenario", "data", "share"]
    board = leaderboard(scored, [*sets, "estimator"]).join(
        scored.groupby(sets)[["rows", "overlap"]].mean().round(4), on=sets
    )
    order = board.assign(set=board.groupby(sets, sort=False).ngroup(), failing=board["failed"] > 0)
    return board.loc[order.sort_values(["set", "failing", "rmse"]).index].reset_index(drop=True)
