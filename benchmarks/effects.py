"""How well the outcome network finds known effects, over several seeds."""

import pandas as pd

from tests.support.effects import planted_in_nhanes, planted_in_simulator, quitting_smoking


def run() -> pd.DataFrame:
    counts = {planted_in_nhanes: 5, planted_in_simulator: 5, quitting_smoking: 10}
    return pd.DataFrame({"check": f.__name__, "seed": seed, **f(seed)} for f in counts for seed in range(counts[f]))
