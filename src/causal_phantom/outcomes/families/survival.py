"""The time to an event, with a competing event and censoring, each with proportional hazards.

Parameters: the log hazards of the event, of the competing event and of censoring. The mean is the risk of the event
by the horizon, with competing events left to happen and nobody censored.
"""

import logging
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr

from causal_phantom.core.errors import InputError
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.grid import Grid
from causal_phantom.outcomes.families.base import Family, Likelihood, Observed
from causal_phantom.outcomes.families.hazard import Hazard
from causal_phantom.stats.features import shared_range

if TYPE_CHECKING:
    from torch import Tensor

logger = logging.getLogger(__name__)

CENSORING = 2
"""Its position among the parameters."""
_LARGEST_LOG_HAZARD = 20.0
_RATIO_SLICES = 40


class FollowUp(NamedTuple):
    """[patient, arm]."""

    times: np.ndarray
    events: np.ndarray
    """0 for censored, 1 for the event and 2 for a competing one."""
    by_horizon: np.ndarray
    """Whether the event came by the horizon, seen or not."""


class _Period(NamedTuple):
    length: float
    at_risk: np.ndarray
    """The chance of being free of both events at its start."""
    hazard: np.ndarray
    """Of both events together."""
    risk: np.ndarray
    """The chance that the event falls in it."""


class Survival(Family):
    name: Literal["survival"] = "survival"
    hazards: list[Hazard]
    horizon: float
    end: float
    """Everybody is censored here at the latest."""
    grid: Grid

    @classmethod
    def of(cls, observed: Observed) -> Self:
        if observed.events is None or observed.horizon is None:
            raise InputError("The family 'survival' needs the column that says how follow-up ended: give --event.")
        grid = observed.grid
        end = max(_end_of_follow_up(observed.values, grid), observed.horizon)
        times, endings = _endings(observed, end)
        if endings[0].sum() < MIN_PEOPLE:
            raise InputError(f"Under {MIN_PEOPLE} training rows have the event.")
        if 0 < endings[1].sum() < MIN_PEOPLE:
            logger.info("  %d competing events are too few to reproduce, and count as censored.", endings[1].sum())
        # Recorded times are rounded up to the grid, so a horizon between two of its points acts as the lower one.
        horizon = np.floor(observed.horizon / grid.step + 1e-9) * grid.step if grid.step else observed.horizon
        hazards = [Hazard.fit(times, ended, end, grid) for ended in endings]
        return cls(hazards=hazards, horizon=max(horizon, grid.step), end=end, grid=grid)

    def likelihood(self, observed: Observed) -> Likelihood:
        import torch

        times, endings = _endings(observed, self.end)
        # For each cause: the endings that each person would have in each period at the typical rate, and really had.
        expected, counts = [], []
        for hazard, ended in zip(self.hazards, endings, strict=True):
            expected.append(torch.tensor(hazard.exposure(times, ended, self.grid) * hazard.rates).float())
            in_period = np.eye(len(hazard.rates))[hazard.period_of(times)] * ended[:, None]
            counts.append(torch.tensor(in_period * np.sign(hazard.rates)).float())
        sizes = [len(hazard.rates) for hazard in self.hazards]

        def loss(parameters: Tensor, weights: Tensor, rows: Tensor) -> Tensor:
            total = torch.zeros(rows.shape)
            for cause, by_period in enumerate(weights.split(sizes, 1)):
                logs = parameters[..., cause, None].clamp(max=_LARGEST_LOG_HAZARD) + by_period[:, None]
                total = total + (expected[cause][rows] * logs.exp() - counts[cause][rows] * logs).sum(2)
            return total

        return Likelihood(np.zeros(len(sizes)), loss, sum(sizes))

    def with_shape(self, weights: np.ndarray) -> Self:
        parts = np.split(weights, np.cumsum([len(hazard.rates) for hazard in self.hazards])[:-1])
        hazards = [
            Hazard(edges=hazard.edges, rates=(np.exp(part) * hazard.rates).tolist())
            for hazard, part in zip(self.hazards, parts, strict=True)
        ]
        return self.model_copy(update={"hazards": hazards})

    def moment(self, observed: Observed) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """Events against the cumulative hazard: the martingale residual."""
        times, (ended, *_) = _endings(observed, self.end)
        cumulative = self.hazards[0].exposure(times, ended, self.grid) @ self.hazards[0].rates
        return ended.astype(float), lambda parameters: cumulative * _multiples(parameters)[..., 0]

    def with_noise(self, parameters: np.ndarray, factor: float) -> np.ndarray:
        return parameters / [factor, factor, 1]

    def mean(self, parameters: np.ndarray) -> np.ndarray:
        return np.sum([period.risk for period in self._periods(parameters)], axis=0)

    def restricted_mean(self, parameters: np.ndarray) -> np.ndarray:
        """The time free of both events up to the horizon, for times rounded up as they are released."""
        total, step = np.zeros(parameters.shape[:-1]), self.grid.step
        for period in self._periods(parameters):
            per_time = -np.expm1(-period.hazard * step) / step if step else period.hazard
            total += period.at_risk * -np.expm1(-period.hazard * period.length) / per_time
        return total

    def marginal_hazard_ratios(self, parameters: np.ndarray) -> np.ndarray:
        """For each arm, what a Cox model would find in an endless trial with equal arms that stops at the horizon."""
        from scipy.optimize import brentq

        events, at_risk = [], []
        for period in self._periods(parameters, _RATIO_SLICES):
            events.append(period.risk.mean(0))
            at_risk.append((period.at_risk * np.exp(-period.hazard * period.length / 2)).mean(0))
        risks, shares = np.array(events), np.array(at_risk) + 1e-300

        def score(log_ratio: float, arm: int) -> float:
            weighted = shares[:, arm] * np.exp(log_ratio)
            return (risks[:, arm] - (risks[:, 0] + risks[:, arm]) * weighted / (shares[:, 0] + weighted)).sum()

        return np.exp([brentq(score, -50, 50, args=(arm,)) for arm in range(parameters.shape[1])])

    def draw(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.follow(parameters, rng).by_horizon

    def follow(self, parameters: np.ndarray, rng: np.random.Generator, frailty: float = 0.0) -> FollowUp:
        """`frailty` is the correlation between a patient's luck with the event and with censoring. It changes
        neither distribution, so the truth stays, but censoring then tells of the event beyond any covariate."""
        scores = rng.standard_normal((len(self.hazards), len(parameters), 1))
        scores[CENSORING] = frailty * scores[0] + (1 - frailty**2) ** 0.5 * scores[CENSORING]
        multiples = _multiples(parameters)
        event, competing, censoring = (
            hazard.time_to_reach(-log_ndtr(scores[cause]) / multiples[..., cause])
            for cause, hazard in enumerate(self.hazards)
        )
        first, last_seen = np.minimum(event, competing), np.minimum(self._rounded_up(censoring), self.end)
        causes = np.where(event <= competing, 1, 2)
        return FollowUp(
            times=self.grid.snap(np.minimum(self._rounded_up(first), last_seen)),
            events=np.where(first <= last_seen, causes, 0),
            by_horizon=((first <= self.horizon) & (causes == 1)).astype(float),
        )

    def _rounded_up(self, times: np.ndarray) -> np.ndarray:
        return np.ceil(times / self.grid.step) * self.grid.step if self.grid.step else times

    def _periods(self, parameters: np.ndarray, slices: int = 1) -> Iterator[_Period]:
        """Stretches of time up to the horizon, within which both hazards are constant."""
        event, competing, _ = self.hazards
        edges = np.r_[event.edges, competing.edges, np.linspace(0, self.horizon, slices + 1)]
        multiples, at_risk = _multiples(parameters), np.ones(parameters.shape[:-1])
        for start, stop in pairwise(np.unique(edges[edges <= self.horizon])):
            own = multiples[..., 0] * event.rates[event.period_of(stop)]
            both = own + multiples[..., 1] * competing.rates[competing.period_of(stop)]
            leaving = -np.expm1(-both * (stop - start))
            yield _Period(stop - start, at_risk, both, at_risk * leaving * own / both)
            at_risk = at_risk * (1 - leaving)


def _multiples(parameters: np.ndarray) -> np.ndarray:
    return np.exp(parameters.clip(-_LARGEST_LOG_HAZARD, _LARGEST_LOG_HAZARD))


def _end_of_follow_up(times: np.ndarray, grid: Grid) -> float:
    """A time that 11 people reach, and that is not one person's own."""
    longest = shared_range(times)[1]
    if (times == longest).sum() >= MIN_PEOPLE:
        return longest
    return float(grid.snap(np.sort(times)[-2 * MIN_PEOPLE + 1 : -MIN_PEOPLE + 1].mean()))


def _endings(observed: Observed, end: float) -> tuple[np.ndarray, list[np.ndarray]]:
    """Times cut at `end`, and who ended by each cause. A time of zero counts as within the first step."""
    times = observed.values.clip(min=observed.grid.step or 1e-9 * end)
    within = times <= end
    endings = [(observed.events == 1) & within, (observed.events == 2) & within, (observed.events == 0) & (times < end)]
    return times.clip(max=end), endings
