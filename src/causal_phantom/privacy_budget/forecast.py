"""What a budget can keep of a cohort of some size. Nothing that is released depends on it."""

from typing import NamedTuple

from scipy.special import ndtri

from causal_phantom.privacy_budget.allocation import COVARIATES, DOMAINS, HISTOGRAMS, OUTCOME, Allocation
from causal_phantom.privacy_budget.declaration import Declaration, PublicColumn

_POOR, _HOPELESS = 0.04, 0.1  # as noise in a correlation
_GUESSED_LEVELS = 3


class Forecast(NamedTuple):
    people: int
    columns: int
    smallest_group: float
    """The fewest people with a level for it to appear."""
    correlation: float
    effect: float | None
    """The noise in the effect between two arms of equal size, in standard deviations of the outcome."""

    @classmethod
    def of(cls, declaration: Declaration, people: int, epsilon: float, delta: float) -> Forecast:
        budget, people = Allocation(declaration, epsilon, delta), max(people, 1)
        others = [declaration.columns[name] for name in declaration.others]
        features = max(sum(map(_features, others)), 1)

        def noise(purpose: str, column: str = "") -> float:
            rho = budget.of(purpose, column).rho
            return (2 * rho) ** -0.5 if rho else 0.0

        def smallest(column: PublicColumn) -> float:
            threshold = 0 if column.is_declared else -ndtri(budget.of(DOMAINS, column.name).delta)
            return max(3 * noise(HISTOGRAMS, column.name), threshold * noise(DOMAINS, column.name))

        # These follow the radii in questions.py, for features that hardly go together.
        correlation = 1.7 * features / 2**0.5 * noise(COVARIATES) / people
        effect = 1.3 * (2.5 * features) ** 0.5 * (1 + (8 / features) ** 0.5) * noise(OUTCOME) / people
        return cls(people, len(others), max(map(smallest, others), default=0), correlation, effect or None)

    @property
    def is_poor(self) -> bool:
        return self.correlation > _POOR or self.smallest_group > self.people / 5

    def as_text(self) -> str:
        lines = [
            f"What this budget can keep of {self.people:,} people and {self.columns:,} covariates, roughly:",
            f"  Levels and tails that at least {self.smallest_group:,.0f} people have.",
            f"  Correlations to within {min(self.correlation, 1):.2g}.",
        ]
        if self.effect:
            lines.append(f"  An effect between two large arms to within {self.effect:.2g} of the outcome's SD.")
        if self.is_poor:
            fewer = max(int(self.columns * min(_POOR / max(self.correlation, _POOR), 0.5)), 1)
            hopeless = self.correlation > _HOPELESS or self.smallest_group > self.people / 2
            verdict = "That is hopeless: the patients will be mostly noise." if hopeless else "Weak relations will go."
            lines.append(
                f"  {verdict} Keep about {fewer} covariates (--drop), declare their domains (phantom plan --epsilon), "
                "or raise epsilon. The truth stays exact either way."
            )
        return "\n".join(lines)


def _features(column: PublicColumn) -> float:
    if not column.nominal:
        return 1.2  # some have gaps
    return 1 if column.type == "boolean" else max(len(column.domain.levels or range(_GUESSED_LEVELS)) - 1, 1)
