"""Which data sets the estimators are tried on."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.seeds import some_rows, stream
from causal_phantom.estimators.benchmark import EvaluationSettings, Trial
from causal_phantom.estimators.registry import PAPER_ESTIMATORS
from causal_phantom.outcomes.potential_outcomes import SimulatedData
from causal_phantom.outcomes.replicates import Replicator
from causal_phantom.outcomes.scenario import Suite
from causal_phantom.scoring.scores import RELEASE


def plan_trials(
    synthetic: SimulatedData,
    hybrid: SimulatedData,
    replicator: Replicator,
    train: pd.DataFrame,
    suite: Suite,
    settings: EvaluationSettings,
    seed: int,
) -> Iterator[Trial]:
    names = list(dict.fromkeys([*settings.estimators, *settings.custom]))
    if not names:
        raise InputError("No estimator is named in evaluation.estimators or evaluation.custom.")
    yield Trial("synthetic", RELEASE, 1, 1.0, names, lambda: synthetic)
    yield Trial("hybrid", RELEASE, 1, 1.0, names, lambda: hybrid)

    swept = [name for name in names if name in PAPER_ESTIMATORS or name in settings.custom] or names
    for share in sorted(set(settings.sweep), reverse=True):
        for repeat in range(1, settings.sweep_repeats + 1):
            yield Trial("synthetic", RELEASE, repeat, share, swept, partial(_subsample, synthetic, share, repeat, seed))

    rows = min(settings.rows or len(train), len(train))  # alike on both sides, or their errors would not compare
    for name, scenario in suite.select(settings.scenarios).items():
        for number in range(1, settings.replicates + 1):
            yield Trial(
                "synthetic", name, number, 1.0, names, partial(replicator.synthetic, name, scenario, number, rows)
            )
            yield Trial(
                "hybrid", name, number, 1.0, names, partial(replicator.hybrid, train, name, scenario, number, rows)
            )


def _subsample(draw: SimulatedData, share: float, repeat: int, seed: int) -> SimulatedData:
    count = len(draw.patients)
    rows = some_rows(count, max(int(share * count), 1), stream(seed, "sweep", share, repeat))
    return SimulatedData(*(table.iloc[rows].reset_index(drop=True) for table in draw))
