"""The gate's limits, and what the attacker is taken to know."""

from pydantic import Field

from causal_phantom.core.settings import LocalPath, Settings


class Limits(Settings):
    membership_auc: float = Field(0.55, gt=0.5, le=1)
    informed_auc: float = Field(0.60, gt=0.5, le=1)
    true_positive_rate: float = Field(0.04, gt=0.01, le=1)
    identifiability_excess: float = Field(0.03, gt=0, le=1)
    significance: float = Field(0.01, gt=0, lt=1)
    inconclusive_auc: float = Field(0.60, gt=0.5, le=1)
    population_risk: float = Field(0.09, gt=0, le=1)


class AuditSettings(Settings):
    limits: Limits = Limits()
    quasi_identifiers: list[str] | None = None
    """By default demographics, by name, and the seven commonest yes-or-no columns."""
    population: LocalPath | None = None
    """A table of the whole population's quasi-identifiers."""
    most_queries: int = Field(6000, ge=1000)
    """People attacked from each of the training rows and the holdout. The set searched is never thinned."""
    metrics: dict[str, str] = {}
    """The user's own: a name, and module:Class. They are reported in private, and never gated."""
