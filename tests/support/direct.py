"""Each estimator as a researcher would call it in DoWhy or EconML, with the adapters' models."""

import numpy as np
import pandas as pd
from dowhy import CausalModel
from econml.dml import CausalForestDML, LinearDML
from econml.dr import LinearDRLearner
from econml.metalearners import TLearner, XLearner
from sklearn.linear_model import LogisticRegression, Ridge

from causal_phantom.estimators.econml_adapters import booster, forest, forest_modifiers
from causal_phantom.estimators.problem import Problem
from causal_phantom.stats.propensity import logistic_propensity

DOWHY = ["stratification", "matching", "weighting"]
ECONML = ["doubly_robust_forest", "doubly_robust_linear", "linear_dml", "causal_forest", "t_learner", "x_learner"]


def dowhy_estimates(problem: Problem, code: int) -> dict[str, float]:
    """The effect is identified once for the three methods, as a careful user would."""
    rows = np.isin(problem.codes, [0, code])
    covariates = pd.DataFrame(problem.features[rows]).add_prefix("x")
    table = covariates.assign(t=problem.codes[rows] == code, y=problem.outcome[rows])
    estimand = CausalModel(table, "t", "y", common_causes=list(covariates)).identify_effect(
        proceed_when_unidentifiable=True
    )
    estimates = {}
    for name in DOWHY:
        model = CausalModel(table.copy(), "t", "y", common_causes=list(covariates))
        settings = {"propensity_score_model": LogisticRegression(max_iter=1000)}
        estimates[name] = model.estimate_effect(
            estimand, f"backdoor.propensity_score_{name}", method_params=settings
        ).value
    return estimates


def econml_estimates(name: str, problem: Problem) -> np.ndarray:
    y, t, x, seed = problem.outcome, problem.codes, problem.features, problem.seed
    if name.startswith("doubly_robust"):
        regression = forest(seed) if name.endswith("forest") else Ridge()
        model = LinearDRLearner(
            model_propensity=logistic_propensity(), model_regression=regression, min_propensity=0.01, random_state=seed
        )
        return model.fit(y, t, W=x).const_marginal_ate().ravel()
    if name == "linear_dml":
        model = LinearDML(model_y=Ridge(), model_t=logistic_propensity(), discrete_treatment=True, random_state=seed)
        return model.fit(y, t, W=x).const_marginal_ate().ravel()
    if name == "causal_forest":
        chosen, estimates = forest_modifiers(problem), []
        for code in range(1, len(problem.arms)):
            rows = np.isin(t, [0, code])
            trees = {"n_estimators": 48, "min_samples_leaf": 20, "criterion": "het", "n_jobs": 1, "random_state": seed}
            model = CausalForestDML(model_y=Ridge(), model_t=logistic_propensity(), discrete_treatment=True, **trees)
            model.fit(
                y[rows],
                t[rows] == code,
                X=x[rows][:, chosen],
                W=np.delete(x[rows], chosen, 1) if len(chosen) < x.shape[1] else None,
            )
            model.effect(x[rows][:, chosen])
            estimates.append(model.ate_.item())
        return np.array(estimates)
    model = (
        TLearner(models=booster(seed))
        if name == "t_learner"
        else XLearner(models=booster(seed), propensity_model=logistic_propensity())
    )
    model.fit(y, t, X=x)
    return model.const_marginal_effect(x).mean(0).ravel()
