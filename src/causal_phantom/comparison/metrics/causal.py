"""Our two metrics: whether treatment assignment, and the ranking of estimators, carry over from the real rows."""

import numpy as np
import pandas as pd

from causal_phantom.audit.fidelity.assignment import propensity_model
from causal_phantom.audit.tables import Tables
from causal_phantom.comparison.metrics.base import NotApplicableError, TaskMetric
from causal_phantom.comparison.task import Task
from causal_phantom.core.seeds import stream
from causal_phantom.estimators.benchmark import score_estimators
from causal_phantom.outcomes.model import fit_outcome_model
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.stats.features import FeatureSpace

_REPLICATES = 2
_ESTIMATED_ROWS = 5000


class TreatmentAssignment(TaskMetric):
    """The mean Jensen-Shannon distance, on the test rows, between propensities learned from real and synthetic rows."""

    title = "Treatment assignment"
    kind = "causal"

    def __init__(self, task: Task) -> None:
        self._study = task.study
        self._space = FeatureSpace.fit(task.train[task.study.roles.covariates(task.train.columns)])
        self._real = self._propensities(task.real.train, task.real.holdout)

    def _propensities(self, learned_from: pd.DataFrame, people: pd.DataFrame) -> np.ndarray:
        model = propensity_model(self._space.standard(learned_from), self._study.arm_codes(learned_from))
        found = np.zeros((len(people), len(self._study.arms) + 1))  # the last is for a level that is no arm
        found[:, model.classes_] = model.predict_proba(self._space.standard(people))
        return found

    def measure(self, tables: Tables) -> float:
        from scipy.special import rel_entr

        real, made = self._real, self._propensities(tables.synthetic[: len(tables.train)], tables.holdout)
        bits = (rel_entr(real, (real + made) / 2) + rel_entr(made, (real + made) / 2)).sum(1) / np.log(4)
        return float(np.sqrt(bits.clip(min=0)).mean())


class EstimatorRanking(TaskMetric):
    """Kendall's tau between the estimators' errors on real and on synthetic rows, with one outcome network for both."""

    title = "Estimator ranking"
    kind = "causal"
    higher_is_better = True

    def __init__(self, task: Task) -> None:
        self._names, self._seed = list(dict.fromkeys(task.settings.estimators)), task.seed
        if len(self._names) < 3:
            raise NotApplicableError("compare.estimators names under three estimators")
        observed = task.train.assign(**{task.study.roles.outcome: task.outcomes})
        model = fit_outcome_model(observed, task.study, task.network, stream(task.seed, "outcomes"))
        self._world = DataGeneratingProcess(task.study, model, model.propensity, observed)
        self._real = self._errors(task.train)
        self.note = f"On the real rows, best first: {', '.join(self._real.sort_values().index)}."

    def _errors(self, patients: pd.DataFrame) -> pd.Series:
        judged = []
        for replicate in range(_REPLICATES):
            draw = self._world.draw(patients[:_ESTIMATED_ROWS], Scenario(), stream(self._seed, "luck", replicate))
            judged.append(score_estimators(draw, self._world.study, self._names, {}, replicate))
        every = pd.concat(judged)
        return ((every["estimate"] - every["truth"]) ** 2).groupby(every["estimator"].to_numpy()).mean().fillna(np.inf)

    def measure(self, tables: Tables) -> float:
        from scipy.stats import kendalltau

        made = self._errors(tables.synthetic.sort_index()[: len(tables.train)])
        return float(kendalltau(self._real.rank(), made.rank()).statistic)
