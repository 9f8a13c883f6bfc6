"""Whether the scenarios tell estimators apart, and what one replicate costs beside an estimator."""

import time

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from causal_phantom import make_generator
from causal_phantom.core.study import Study
from causal_phantom.estimators.benchmark import ranked, score_estimators
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.registry import run_estimator
from causal_phantom.estimators.trials import redraw
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.outcomes.simulation import Simulation
from tests.support import data, outcomes, parameters

ESTIMATORS = ["crude", "regression", "g_computation", "doubly_robust_linear", "weighting", "aipw", "tmle"]
ROWS = 10_000
REPLICATES = 10


def _synthetic(table: pd.DataFrame, study: Study) -> tuple[Simulation, Study]:
    train, _, study = data.split(table, study, 0)
    generator = make_generator("autoregressive", 0).fit(train.drop(columns=study.roles.outcome), study.roles)
    return outcomes.fit_process(train, study).simulation(generator.sample(ROWS)), study


def _linear_share(simulation: Simulation, study: Study, scenario: Scenario) -> float:
    patients, truth = simulation.draw(scenario, np.random.default_rng(0))
    features, surface = Problem(patients, study.roles, study.arms).features, truth[f"mu_{study.arms[0]}"]
    return LinearRegression().fit(features, surface).score(features, surface)


def _replicate_over_aipw(simulation: Simulation, study: Study, scenario: Scenario) -> float:
    start = time.process_time()
    draws = [simulation.draw(scenario, np.random.default_rng(seed)) for seed in range(REPLICATES)]
    seconds = (time.process_time() - start) / REPLICATES
    return seconds / run_estimator("aipw", Problem(draws[0].patients, study.roles, study.arms))[1]


def _board(simulation: Simulation, study: Study, name: str, scenario: Scenario, rows: int) -> pd.DataFrame:
    scored = [
        score_estimators(redraw(simulation, 0, name, scenario, number, rows), study, ESTIMATORS, {}, number).assign(
            data="synthetic", scenario=name, replicate=number, share=1.0
        )
        for number in range(REPLICATES)
    ]
    return ranked(pd.concat(scored)).set_index("estimator")


def run() -> pd.DataFrame:
    suite, lines = parameters().scenarios.root, []
    whole = [name for name, scenario in suite.items() if scenario.suits(survival=False)]
    for cohort, names, rows in ((outcomes.rhc, whole, 4000), (data.nhanes_cohort, ["nonlinear"], 7000)):
        simulation, study = _synthetic(*cohort())
        for name in names:
            board = _board(simulation, study, name, suite[name], rows)
            line = {"data": study.origin, "scenario": name, **board["rmse"][ESTIMATORS]}
            line["first"] = " ".join(board.index[board["rank"] == 1])
            line["linear_share"] = _linear_share(simulation, study, suite[name])
            lines.append(line | {"replicate_over_aipw": _replicate_over_aipw(simulation, study, suite[name])})
    return pd.DataFrame(lines)
