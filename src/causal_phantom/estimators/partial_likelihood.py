"""Cox's proportional hazards model, with weights and Efron's treatment of tied times."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from causal_phantom.estimators.glm import weighted_gram
from causal_phantom.estimators.newton import RIDGE, maximise


class _RiskSets(NamedTuple):
    """The first three have a row for each event, and the others one for each person."""

    totals: np.ndarray
    means: np.ndarray
    """Of the covariates of those at risk, weighted by their hazards."""
    hazards: np.ndarray
    """The steps of the cumulative baseline hazard."""
    multiples: np.ndarray
    cumulative: np.ndarray


class CoxModel:
    """Fitted when it is made. The first `free` columns of the design are not penalised."""

    def __init__(
        self,
        design: np.ndarray,
        times: np.ndarray,
        ended: np.ndarray,
        free: int,
        weights: np.ndarray | None = None,
        ridge: float = RIDGE,
    ) -> None:
        self._design, self._weights = design, np.ones(len(times)) if weights is None else weights
        self._events = np.flatnonzero(ended)[np.argsort(times[ended], kind="stable")]
        event_times, first, self._ties, sizes = np.unique(
            times[self._events], return_index=True, return_inverse=True, return_counts=True
        )
        # Each person is at risk at this many of the distinct event times.
        self._reached = event_times.searchsorted(times, side="right")
        self._by_reach = _summing(self._reached, len(event_times) + 1)
        self._by_tie = _summing(self._ties, len(event_times))
        self._tie_sizes = sizes[self._ties, None]
        # Efron: tied people leave the risk set bit by bit. This share of each has gone at each of their events.
        self._gone = (np.arange(len(self._events)) - first[self._ties])[:, None] / self._tie_sizes
        self._event_weights = self._tie_sums(self._weights[self._events, None]) / self._tie_sizes
        self.coefficients, self.inverse_information = maximise(self._likelihood, design.shape[1], free, ridge)

    def influence(self) -> np.ndarray:
        """[person, coefficient]. Its cross-product is the sandwich variance of Lin and Wei."""
        sets = self._risk_sets(self.coefficients)
        scores = sets.multiples * (self._accumulated(sets.hazards * sets.means) - sets.cumulative * self._design)
        scores[self._events] += self._design[self._events] - self._tie_sums(sets.means) / self._tie_sizes
        return self._weights[:, None] * scores @ self.inverse_information

    def baseline_hazards(self) -> tuple[np.ndarray, np.ndarray]:
        """The people who had an event, and the step that the cumulative baseline hazard takes at each."""
        return self._events, self._risk_sets(self.coefficients).hazards[:, 0]

    def _likelihood(self, coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        sets, event_weights = self._risk_sets(coefficients), self._event_weights[:, 0]
        observed = self._weights[self._events] @ self._design[self._events]
        expected = self._weights * (sets.multiples * sets.cumulative)[:, 0]
        return (
            observed @ coefficients - event_weights @ np.log(sets.totals[:, 0]),
            observed - event_weights @ sets.means,
            weighted_gram(self._design, expected) - weighted_gram(sets.means, event_weights),
        )

    def _risk_sets(self, coefficients: np.ndarray) -> _RiskSets:
        multiples = np.exp(self._design @ coefficients)[:, None]
        weighted = self._weights[:, None] * multiples
        totals = self._sums_at_risk(weighted)
        hazards = self._event_weights / totals
        means = self._sums_at_risk(weighted * self._design) / totals
        return _RiskSets(totals, means, hazards, multiples, self._accumulated(hazards))

    def _sums_at_risk(self, by_person: np.ndarray) -> np.ndarray:
        """For each event, the sum over the people at risk."""
        sums = (self._by_reach @ by_person)[::-1].cumsum(0)[::-1]
        return sums[self._ties + 1] - self._gone * self._tie_sums(by_person[self._events])

    def _accumulated(self, by_event: np.ndarray) -> np.ndarray:
        """For each person, the sum over the events at which they were at risk."""
        sums = np.r_[np.zeros((1, by_event.shape[1])), (self._by_tie @ by_event).cumsum(0)][self._reached]
        sums[self._events] -= self._tie_sums(self._gone * by_event)
        return sums

    def _tie_sums(self, by_event: np.ndarray) -> np.ndarray:
        return (self._by_tie @ by_event)[self._ties]


def _summing(groups: np.ndarray, count: int) -> sparse.csr_array:
    """The matrix that sums rows by group."""
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), shape=(count, len(groups)))
