"""Measurements that may fail, and the class from which a user's own derives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import ClassVar

from causal_phantom.audit.tables import Tables
from causal_phantom.core.errors import safe_reason
from causal_phantom.runtime.plugins import load_class


class Metric(ABC):
    """One number about a synthetic table."""

    higher_is_better: ClassVar[bool] = False

    @abstractmethod
    def measure(self, tables: Tables) -> float:
        """`tables` has three DataFrames with the same columns: train, holdout and synthetic."""


def load_metrics(targets: Mapping[str, str]) -> dict[str, Metric]:
    return {name: load_class(target, Metric)() for name, target in targets.items()}  # type: ignore[type-abstract]


class Measurements:
    """One failed measurement costs none of the others, and is never mistaken for a good result."""

    def __init__(self) -> None:
        self.failures: dict[str, str] = {}

    def __call__[T](self, name: str, measure: Callable[[], T]) -> T | None:
        try:
            return measure()
        except Exception as error:
            self.failures[name] = safe_reason(error)
            return None

    def of(self, metrics: Mapping[str, Metric], tables: Tables) -> dict[str, float]:
        def finite(metric: Metric) -> float:
            if not math.isfinite(value := float(metric.measure(tables))):
                raise ArithmeticError("the result is not finite")
            return value

        found = {name: self(name, partial(finite, metric)) for name, metric in metrics.items()}
        return {name: value for name, value in found.items() if value is not None}
