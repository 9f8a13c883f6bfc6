"""DoWhy's propensity estimators with their default settings, each arm against the control.

One propensity model serves all three. DoWhy gets its score as the only common cause, which gives the
same estimates and spares the graph search that otherwise takes nearly all of its time.
"""

import logging

import numpy as np
import pandas as pd
from dowhy import CausalModel
from sklearn.linear_model import LogisticRegression

from causal_phantom.core.errors import InputError
from causal_phantom.estimators.problem import Problem
from causal_phantom.scoring.scores import Effect

# It announces each graph that it builds, in worker processes too, which conf/logging.yml does not reach.
logging.getLogger("dowhy").setLevel(logging.ERROR)

_SCORE = "propensity_score"
_CLIPPED_BELOW = 0.05
_SMALLEST_STRATUM = 10


def _estimate(problem: Problem, code: int, method: str) -> tuple[Effect, pd.DataFrame, np.ndarray]:
    """The effect, the table as DoWhy left it, and the scores as they were before."""
    rows, treated = problem.pair(code)

    def fit() -> np.ndarray:
        features = problem.features[rows]
        # DoWhy's own default model, given time to converge, so that the estimates are those that its users get.
        return LogisticRegression(max_iter=1000).fit(features, treated).predict_proba(features)[:, 1]

    scores = problem.shared(("pair propensity", code), fit)
    # Always a new table: DoWhy writes into the one that it is given.
    table = pd.DataFrame({"treated": treated, "outcome": problem.outcome[rows], _SCORE: scores})
    model = CausalModel(table, "treated", "outcome", common_causes=[_SCORE], effect_modifiers=[])
    estimand = problem.shared("estimand", lambda: model.identify_effect(proceed_when_unidentifiable=True))
    estimate = model.estimate_effect(estimand, method_name=f"backdoor.propensity_score_{method}", target_units="ate")
    return Effect(problem.arms[code], float(estimate.value), rows=rows), table, scores


def matching(problem: Problem, code: int) -> Effect:
    return _estimate(problem, code, "matching")[0]


def weighting(problem: Problem, code: int) -> Effect:
    effect, _, scores = _estimate(problem, code, "weighting")
    return effect._replace(clipped=int((np.minimum(scores, 1 - scores) < _CLIPPED_BELOW).sum()))


def stratification(problem: Problem, code: int) -> Effect:
    """DoWhy drops the strata with too few of either arm, so the estimate is about those who remain."""
    try:
        effect, table, _ = _estimate(problem, code, "stratification")
    except ValueError as error:
        if "strata" in str(error):
            raise InputError(f"too few strata hold over {_SMALLEST_STRATUM} people of each arm") from None
        raise
    strata = table.groupby("strata")["treated"]
    treated, everyone = strata.transform("sum"), strata.transform("size")
    kept = np.minimum(treated, everyone - treated).to_numpy() > _SMALLEST_STRATUM
    return effect._replace(rows=problem.pair(code)[0][kept])
