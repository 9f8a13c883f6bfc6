"""Our two metrics: whether treatment assignment, and the ranking of estimators, carry over from the real rows."""

import numpy as np
import pandas as pd

from causal_phantom.audit.tables import Tables
from causal_phantom.comparison.inputs import ComparisonInputs
from causal_phantom.comparison.metrics.base import BuiltInMetric, NotApplicableError
from causal_phantom.core.seeds import stream
from causal_phantom.estimators.benchmark import score_estimators
from causal_phantom.estimators.registry import suited
from causal_phantom.outcomes.model import fit_outcome_model
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.propensity import logistic_propensity

_REPLICATES = 2
_ESTIMATED_ROWS = 5000


class TreatmentAssignment(BuiltInMetric):
    """The mean Jensen-Shannon distance, on the test rows, between propensities learned from real and synthetic rows."""

    title = "Treatment assignment"
    kind = "causal"

    def __init__(self, inputs: ComparisonInputs) -> None:
        self._study = inputs.study
        covariates = inputs.study.roles.covariates(inputs.train.columns)
        self._space = FeatureSpace.fit(inputs.train[covariates], inputs.study.plan)
        self._real = self._propensities(inputs.real.train, inputs.real.holdout)

    def _propensities(self, learned_from: pd.DataFrame, people: pd.DataFrame) -> np.ndarray:
        model = logistic_propensity().fit(self._space.standard(learned_from), self._study.arm_codes(learned_from))
        found = np.zeros((len(people), len(self._study.arms) + 1))  # the last is for a level that is no arm
        found[:, model.classes_] = model.predict_proba(self._space.standard(people))
        return found

    def measure(self, tables: Tables) -> float:
        from scipy.spatial.distance import jensenshannon

        made = self._propensities(tables.synthetic[: len(tables.train)], tables.holdout)
        with np.errstate(invalid="ignore"):  # for equal propensities, rounding can leave SciPy a negative square
            distances = jensenshannon(self._real, made, base=2, axis=1)
        return float(np.nan_to_num(distances).mean())


class EstimatorRanking(BuiltInMetric):
    """Kendall's tau between the estimators' errors on real and on synthetic rows, with one outcome network for both."""

    title = "Estimator ranking"
    kind = "causal"
    higher_is_better = True

    def __init__(self, inputs: ComparisonInputs) -> None:
        self._names, self._seed = suited(dict.fromkeys(inputs.settings.estimators), inputs.study.roles), inputs.seed
        if len(self._names) < 3:
            raise NotApplicableError("compare.estimators names under three estimators for this kind of outcome")
        observed = inputs.train.assign(**inputs.outcomes)
        model = fit_outcome_model(observed, inputs.study, inputs.network, stream(inputs.seed, "outcomes"))
        self._process = DataGeneratingProcess(inputs.study, model, model.propensity, observed)
        self._real = self._errors(inputs.train)
        self.note = f"On the real rows, best first: {', '.join(self._real.sort_values().index)}."

    def _errors(self, patients: pd.DataFrame) -> pd.Series:
        """Each estimator's mean squared error. One that always fails comes last."""
        replicates = []
        for replicate in range(_REPLICATES):
            rng = stream(self._seed, "replicate", replicate)
            draw = self._process.draw(patients[:_ESTIMATED_ROWS], Scenario(), rng)
            replicates.append(score_estimators(draw, self._process.study, self._names, {}, replicate))
        scored = pd.concat(replicates, ignore_index=True)
        squares = (scored["estimate"] - scored["truth"]) ** 2
        return squares.groupby(scored["estimator"]).mean().fillna(np.inf)

    def measure(self, tables: Tables) -> float:
        from scipy.stats import kendalltau

        made = self._errors(tables.synthetic.sort_index()[: len(tables.train)])
        return float(kendalltau(self._real.rank(), made.rank()).statistic)
