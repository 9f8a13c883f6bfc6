"""Whether estimators rank on synthetic data as they do on hybrid data, in the paper's scenario."""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from causal_phantom import make_generator
from causal_phantom.estimators.benchmark import EvaluationSettings, Trial, run_trials
from causal_phantom.estimators.effort import chosen_estimators
from causal_phantom.estimators.transfer import transfer
from causal_phantom.estimators.trials import redraw
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.model import fit_outcome_model
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Scenario
from tests.support import data

ROWS = 7000
REPLICATES = 12


def run() -> pd.DataFrame:
    settings, lines = EvaluationSettings(jobs=os.environ.get("JOBS")), []
    cohorts = {"NHANES": data.nhanes_cohort, "simulator": partial(data.simulated_cohort, 40_000, 0)}
    for name in os.environ.get("DATA", ",".join(cohorts)).split(","):
        train, _, study = data.split(*cohorts[name](), 0)
        model = fit_outcome_model(train, study, NetworkSettings(), np.random.default_rng(0))
        hybrid, names = None, chosen_estimators(settings, study.roles)
        for kind in ("adsgan", "autoregressive"):
            generator = make_generator(kind, 0).fit(train.drop(columns=study.roles.outcome), study.roles)
            replicator = Replicator(generator, DataGeneratingProcess(study, model, model.propensity, train), 0)
            real = partial(redraw, replicator.process.simulation(train), 0)
            draws = {"synthetic": replicator.synthetic, "hybrid": real}
            trials = [
                Trial(side, "paper", number, 1.0, names, partial(draw, "paper", Scenario(), number, ROWS))
                for side, draw in draws.items()
                for number in range(1, REPLICATES + 1)
                if side == "synthetic" or hybrid is None  # the hybrid side does not depend on the generator
            ]
            with tempfile.TemporaryDirectory() as folder:
                scored = pd.concat([run_trials(trials, study, settings, 0, Path(folder)), hybrid])
            hybrid = scored[scored["data"] == "hybrid"]
            lines.append(transfer(scored).assign(data=name, generator=kind))
            print(lines[-1].to_string(), flush=True)
    return pd.concat(lines)
