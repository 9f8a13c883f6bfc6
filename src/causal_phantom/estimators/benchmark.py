"""Estimators on many data sets, in parallel. Each result is kept as it arrives, so a run can resume."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt, TypeAdapter, field_validator

from causal_phantom.core.errors import PhantomError
from causal_phantom.core.seeds import derive
from causal_phantom.core.settings import Settings
from causal_phantom.core.study import Study
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.registry import EstimatorName, run_estimator
from causal_phantom.outcomes.simulation import SimulatedData
from causal_phantom.runtime.parallel import Job, run_jobs
from causal_phantom.scoring.ranks import ranks, squared_errors, with_measures
from causal_phantom.scoring.scores import RELEASE, judge, leaderboard

Side = Literal["synthetic", "hybrid"]

logger = logging.getLogger(__name__)


class EvaluationSettings(Settings):
    """estimators/effort.py says what `auto` means."""

    estimators: list[EstimatorName] | Literal["auto"] = "auto"
    custom: dict[str, str] = {}
    """A name for the leaderboard, and module:attribute."""
    sweep: list[float] = [0.05, 0.1, 0.2, 0.5]
    sweep_repeats: NonNegativeInt = 2
    scenarios: list[str] | Literal["auto", "all"] = "auto"
    replicates: PositiveInt | Literal["auto"] = "auto"
    rows: int | None = Field(None, ge=100)
    jobs: PositiveInt | None = None

    @field_validator("estimators", mode="before")
    @classmethod
    def _names(cls, names: object) -> object:
        """Checked apart from `auto`, so that a misspelt name gets one plain message."""
        return names if names == "auto" else TypeAdapter(list[EstimatorName]).validate_python(names)

    @field_validator("sweep")
    @classmethod
    def _shares(cls, shares: list[float]) -> list[float]:
        if not all(0 < share < 1 for share in shares):
            raise ValueError("each must be a share between 0 and 1")
        return shares


class Trial(NamedTuple):
    """One data set with a known truth, and the estimators to run on it."""

    data: Side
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
    logger.info("Running the estimators on %d data sets.", len(trials))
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
    """The leaderboard: within each data set and measure by RMSE, with the estimators that failed somewhere last."""
    parts = []
    sets = ["scenario", "data", "share", "measure"]
    for _, group in with_measures(scored).groupby(sets, sort=False):
        board = leaderboard(group, [*sets, "estimator"]).assign(**group[["rows", "overlap"]].mean().round(4))
        board["coverage"] = board["coverage"].where(board["intervals"] > 1)
        board.insert(len(sets) + 1, "rank", board["estimator"].map(_ranks(group, board)).astype("Int64"))
        parts.append(board.iloc[np.lexsort([board["rmse"], board["failed"] > 0])])
    return pd.concat(parts, ignore_index=True)


def _ranks(scored: pd.DataFrame, board: pd.DataFrame) -> dict[str, int]:
    """The main tables are one draw, and the sweep's samples are parts of it, so neither is ranked."""
    if scored["scenario"].iloc[0] == RELEASE or scored["replicate"].nunique() < 2:
        return {}
    return ranks(squared_errors(scored)[board["estimator"][board["failed"] == 0].tolist()])
