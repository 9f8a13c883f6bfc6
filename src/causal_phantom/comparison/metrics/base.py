"""What the built-in metrics have beyond a user's own."""

from typing import ClassVar, Literal

from causal_phantom.audit.measuring import Metric
from causal_phantom.comparison.task import Task

Kind = Literal["utility", "privacy", "causal", "own"]


class NotApplicableError(Exception):
    """The table lacks what the metric is about."""


class TaskMetric(Metric):
    title: ClassVar[str]
    kind: ClassVar[Kind] = "utility"
    note: str = ""
    """What the values are to be read against."""

    def __init__(self, task: Task) -> None:
        """Raises NotApplicableError if there is nothing to measure."""
