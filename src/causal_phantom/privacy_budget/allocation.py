"""How the budget is divided. That depends on the declaration alone."""

from causal_phantom.privacy_budget.accounting import THRESHOLD_SHARE, Charge, rho_for
from causal_phantom.privacy_budget.declaration import Declaration

PEOPLE = "The number of people"
DOMAINS = "Bounds and levels that were not declared"
HISTOGRAMS = "Each column's distribution"
COVARIATES = "How the covariates go together"
TREATMENT = "Who gets which treatment"
OUTCOME = "The outcome, by covariates and treatment"

_SHARES = {PEOPLE: 1, DOMAINS: 14, HISTOGRAMS: 26, COVARIATES: 43, TREATMENT: 14, OUTCOME: 20}
_STUDY_WEIGHT = 4  # of the treatment and the outcome, against another column
_LEVELS_WEIGHT = 0.6  # of a histogram of levels, against one of numbers, which has more cells and is asked twice


class Allocation:
    def __init__(self, declaration: Declaration, epsilon: float, delta: float) -> None:
        self.rho, self.delta = rho_for(epsilon, delta), THRESHOLD_SHARE * delta
        others, columns = declaration.others, declaration.columns
        weights = {name: 1 if name in others else _STUDY_WEIGHT for name in columns}
        self._weights: dict[str, dict[str, float]] = {
            DOMAINS: {name: weight for name, weight in weights.items() if not columns[name].is_declared},
            HISTOGRAMS: {name: weights[name] * (_LEVELS_WEIGHT if columns[name].nominal else 1) for name in columns},
        }
        needed = {
            DOMAINS: sum(self._weights[DOMAINS].values()) / sum(weights.values()),
            COVARIATES: len(others) > 1,
            TREATMENT: bool(declaration.treatment and others),
            OUTCOME: bool(declaration.outcomes),
        }
        self._shares = {purpose: share * needed.get(purpose, 1) for purpose, share in _SHARES.items()}

    def of(self, purpose: str, column: str = "", part: float = 1.0) -> Charge:
        if column:
            part *= self._weights[purpose].get(column, 0) / (sum(self._weights[purpose].values()) or 1)
        rho = self.rho * part * self._shares[purpose] / sum(self._shares.values())
        return Charge(purpose, column, rho, 0.999 * part * self.delta if purpose == DOMAINS else 0.0)
