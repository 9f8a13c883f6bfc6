"""What the built-in metrics have beyond a user's own."""

from typing import ClassVar, Literal

from causal_phantom.audit.measuring import Metric
from causal_phantom.comparison.inputs import ComparisonInputs

Kind = Literal["utility", "privacy", "causal", "own"]


class NotApplicableError(Exception):
    """The table lacks what the metric is about."""


class BuiltInMetric(Metric):
    title: ClassVar[str]
    kind: ClassVar[Kind] = "utility"
    note: str = ""
    """What the values are to be read against."""

    def __init__(self, inputs: ComparisonInputs) -> None:
        """Raises NotApplicableError if there is nothing to measure."""
