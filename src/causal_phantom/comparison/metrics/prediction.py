"""Utility for predicting the label, with LightGBM."""

from collections.abc import Sequence

import numpy as np

from causal_phantom.audit.tables import Tables
from causal_phantom.comparison.inputs import ComparisonInputs
from causal_phantom.comparison.metrics.base import BuiltInMetric, NotApplicableError
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.stats.boosting import boosted
from causal_phantom.stats.caching import cached_per_tables

_EXPLAINED_ROWS = 500
_RETAINED = 0.9
_FEATURE_COUNTS = (3, 5, 10, 15, 20, 25, 35, 50, 75, 100)


class Predictor:
    """Of the label from `features`, by default all other columns. Rows are those of `Tables.mixed`."""

    def __init__(self, tables: Tables, rows: np.ndarray, label: str, features: Sequence[int] | None = None) -> None:
        self._label = tables.space.columns.index(label)
        self._yes = np.nanmax(tables.mixed.train[:, self._label])
        self._features = np.delete(np.arange(rows.shape[1]), self._label) if features is None else np.array(features)
        text = np.flatnonzero(np.isin(self._features, tables.text_positions)).tolist()
        self._model = boosted(rows[:, self._features], self._classes(rows), "binary", text)

    def _classes(self, rows: np.ndarray) -> np.ndarray:
        classes = rows[:, self._label] == self._yes
        if classes.all() or not classes.any():
            raise ArithmeticError("the label has only one value")
        return classes

    def auroc(self, rows: np.ndarray) -> float:
        from sklearn.metrics import roc_auc_score

        return float(roc_auc_score(self._classes(rows), self._model.predict(rows[:, self._features])))

    def by_importance(self, rows: np.ndarray) -> list[int]:
        """By mean absolute SHAP value, which LightGBM computes exactly."""
        values = self._model.predict(rows[:_EXPLAINED_ROWS, self._features], pred_contrib=True)[:, :-1]
        return self._features[np.argsort(-np.abs(values).mean(0), kind="stable")].tolist()


@cached_per_tables
def _from_real(tables: Tables, label: str) -> Predictor:
    return Predictor(tables, tables.mixed.train, label)


@cached_per_tables
def _from_synthetic(tables: Tables, label: str) -> Predictor:
    return Predictor(tables, tables.mixed.synthetic[: len(tables.train)], label)


class _PredictionMetric(BuiltInMetric):
    higher_is_better = True

    def __init__(self, inputs: ComparisonInputs) -> None:
        counts = inputs.test[inputs.label].value_counts()
        if (counts >= MIN_PEOPLE).sum() < 2:
            raise NotApplicableError(f"under {MIN_PEOPLE} test rows have the label's rarer value")
        self._label = inputs.label


class TrainSyntheticTestReal(_PredictionMetric):
    title = "TSTR"

    def __init__(self, inputs: ComparisonInputs) -> None:
        super().__init__(inputs)
        real = _from_real(inputs.real, inputs.label).auroc(inputs.real.mixed.holdout)
        self.note = f"The AUROC on real test rows. Trained on real rows: {real:.3f}."

    def measure(self, tables: Tables) -> float:
        return _from_synthetic(tables, self._label).auroc(tables.mixed.holdout)


class TrainRealTestSynthetic(_PredictionMetric):
    title = "TRTS"

    def __init__(self, inputs: ComparisonInputs) -> None:
        super().__init__(inputs)
        train, test, _ = inputs.real.mixed
        self._real = Predictor(inputs.real, test, inputs.label)
        self.note = (
            f"Trained on the real test rows. Its AUROC on the real training rows: {self._real.auroc(train):.3f}."
        )

    def measure(self, tables: Tables) -> float:
        return self._real.auroc(tables.mixed.synthetic)


class FeatureSelection(_PredictionMetric):
    title = "Feature selection"

    def __init__(self, inputs: ComparisonInputs) -> None:
        super().__init__(inputs)
        train, test, _ = inputs.real.mixed
        whole = _from_real(inputs.real, inputs.label)
        order = whole.by_importance(test)
        # The top features are the fewest that keep most of the whole model's advantage over guessing.
        wanted = 0.5 + _RETAINED * (whole.auroc(test) - 0.5)
        counts = [count for count in _FEATURE_COUNTS if count <= len(order) / 2]
        if not counts:
            raise NotApplicableError(f"there are under {2 * _FEATURE_COUNTS[0]} features to select from")
        enough = (
            count
            for count in counts
            if Predictor(inputs.real, train, inputs.label, order[:count]).auroc(test) >= wanted
        )
        self._top = set(order[: next(enough, counts[-1])])
        self.note = f"How many of the real model's {len(self._top)} most important features the synthetic one shares."

    def measure(self, tables: Tables) -> float:
        order = _from_synthetic(tables, self._label).by_importance(tables.mixed.holdout)
        return len(self._top.intersection(order[: len(self._top)]))
