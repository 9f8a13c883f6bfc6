"""All that a comparison measured. Weights come later, so that new ones need no training."""

from typing import Any

from pydantic import BaseModel

from causal_phantom.audit.results import Verdict
from causal_phantom.comparison.metrics.base import Kind
from causal_phantom.generators.base import Guarantee


class Candidate(BaseModel):
    """One synthetic table: a run of a generator, or a file."""

    entrant: str
    """The name of the method that made it. Stored comparisons have this spelling."""
    number: int
    failure: str | None = None
    seconds: float | None = None
    """Processor time for training and sampling."""
    guarantee: Guarantee | None = None
    values: dict[str, float] = {}
    failures: dict[str, str] = {}
    """Of single metrics."""
    verdict: Verdict | None = None
    """Only the candidates that were kept have one."""
    unmet: list[str] = []
    measuring_seconds: float = 0


class MetricNote(BaseModel):
    title: str
    kind: Kind
    higher_is_better: bool
    note: str = ""
    applies: bool = True


class GeneratorComparison(BaseModel):
    label: str
    rows: tuple[int, int]
    runs: int
    kept: int
    seed: int
    """It fixes the gate's holdout."""
    entrants: dict[str, dict[str, Any] | None]
    """Each method's settings under `generator`, or None for a file."""
    metrics: dict[str, MetricNote]
    candidates: list[Candidate]
    preparing_seconds: float = 0

    @property
    def measured(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.verdict]
