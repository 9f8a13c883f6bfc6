"""When in the week things happen: a clinic's days, opening hours and slots, by its own clock."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import chdtrc

from causal_phantom.core.small_cells import MIN_PEOPLE

_HOUR, _DAY, _WEEK = 3600, 86_400, 604_800
_STEPS = [_DAY, _HOUR, 1800, 1200, 900, 600, 300, 60, 1]
_SIGNIFICANCE = 1e-3
_HALF_HOURS_FROM = 2000  # people
_EXPECTED_IF_OPEN = 5


class Week(BaseModel):
    """A clock that runs as fast as people arrive, and stands still when nobody does.

    Its readings are in weeks. They have no weekly pattern, so a smooth marginal fits them, and they keep the order.
    """

    zone: str | None
    """The dtype that names the time zone."""
    step: int
    """In seconds."""
    shares: list[float]
    """Of people, in equal periods of the week from Thursday 00:00, as 1970 began."""

    @classmethod
    def find(cls, times: np.ndarray, dtype: str) -> Self | None:
        """None where the times have no weekly pattern."""
        zone = dtype if isinstance(pd.api.types.pandas_dtype(dtype), pd.DatetimeTZDtype) else None
        local = np.rint(_local(times, zone))
        step, days = _step(local), np.unique(local // _DAY)
        if len(days) < max(7, np.ptp(days) / 8) and len(times) >= MIN_PEOPLE * len(days) and step == _DAY:
            return None  # a short list of dates, such as the first of each month, which a marginal keeps as heaps
        half_hours = len(times) >= _HALF_HOURS_FROM and 1800 % step == 0
        period = max(step, 1800 if half_hours else _HOUR)
        counts = np.bincount((local % _WEEK // period).astype(int), minlength=_WEEK // period).reshape(7, -1)
        by_day, by_period = _smoothed(counts.sum(1)), _smoothed(counts.sum(0))
        if not np.ptp(by_day) and not np.ptp(by_period) and step == _step(np.rint(times)):
            return None
        expected = len(times) * np.outer(by_day, by_period)
        shares = np.where((counts == 0) & (expected >= _EXPECTED_IF_OPEN), 0, expected)  # as on Saturday afternoons
        shares *= (by_day / np.maximum(shares.sum(1), 1e-12))[:, None]
        return cls(zone=zone, step=step, shares=(shares / shares.sum()).ravel().tolist())

    @property
    def _period(self) -> int:
        return _WEEK // len(self.shares)

    def _edges(self) -> np.ndarray:
        edges = np.r_[0, np.cumsum(self.shares)]
        return edges / edges[-1]

    def span(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The readings at the start and at the end of each time's slot."""
        weeks, seconds = np.divmod(np.rint(_local(times, self.zone) / self.step) * self.step, _WEEK)
        starts, edges = np.arange(0, _WEEK + 1, self._period), self._edges()
        return weeks + np.interp(seconds, starts, edges), weeks + np.interp(seconds + self.step, starts, edges)

    def readings(self, times: np.ndarray) -> np.ndarray:
        """In rising order, with the people of one slot spread evenly over it."""
        distinct, counts = np.unique(times, return_counts=True)
        start, end = (ends.repeat(counts) for ends in self.span(distinct))
        place = np.arange(len(times)) - (counts.cumsum() - counts).repeat(counts)
        return start + (end - start) * (place + 0.5) / counts.repeat(counts)

    def times(self, readings: np.ndarray) -> np.ndarray:
        weeks, part = np.divmod(readings, 1)
        edges, opened = self._edges(), np.flatnonzero(self.shares)
        period = opened[edges[opened].searchsorted(part, "right") - 1]
        inside = (part - edges[period]) / (edges[period + 1] - edges[period])
        slots = self._period // self.step
        slot = np.minimum(np.floor(inside * slots), slots - 1)
        return _universal(weeks * _WEEK + period * self._period + slot * self.step, self.zone)

    def snap(self, times: np.ndarray) -> np.ndarray:
        """To the nearest slot that is open."""
        weeks, seconds = np.divmod(np.rint(_local(times, self.zone) / self.step) * self.step, _WEEK)
        starts = np.flatnonzero(self.shares) * self._period
        starts = np.r_[starts[-1] - _WEEK, starts, starts[0] + _WEEK]
        following = starts.searchsorted(np.nan_to_num(seconds), "right")
        before, after = np.minimum(seconds, starts[following - 1] + self._period - self.step), starts[following]
        return _universal(weeks * _WEEK + np.where(after - seconds < seconds - before, after, before), self.zone)


def _step(seconds: np.ndarray) -> int:
    tolerated = min(MIN_PEOPLE - 1, len(seconds) // 20)
    whole = seconds.astype(np.int64)
    return next(step for step in _STEPS if np.count_nonzero(whole % step) <= tolerated)


def _smoothed(counts: np.ndarray) -> np.ndarray:
    """Shares that follow the counts only where 11 people show it, and only if they differ beyond chance."""
    if _alike(counts):
        return np.full(len(counts), 1 / len(counts))
    common = counts >= MIN_PEOPLE
    shares = counts.astype(float)
    if common.any() and _alike(counts[common]):
        shares[common] = counts[common].mean()
    if not common.all():
        rare = counts[~common]
        shares[~common] = rare.mean() if rare.sum() >= MIN_PEOPLE or not common.any() else 0
    return shares / shares.sum()


def _alike(counts: np.ndarray) -> bool:
    surprise = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    return len(counts) < 2 or bool(chdtrc(len(counts) - 1, surprise) > _SIGNIFICANCE)


def _local(times: np.ndarray, zone: str | None) -> np.ndarray:
    if zone is None:
        return times
    moments = pd.to_datetime(np.rint(times), unit="s", utc=True)
    return _seconds(moments.tz_convert(pd.api.types.pandas_dtype(zone).tz))


def _universal(local: np.ndarray, zone: str | None) -> np.ndarray:
    if zone is None:
        return local
    moments = pd.to_datetime(local, unit="s").tz_localize(
        pd.api.types.pandas_dtype(zone).tz, ambiguous=np.ones(len(local), bool), nonexistent="shift_forward"
    )
    return _seconds(moments.tz_convert("UTC"))


def _seconds(moments: pd.DatetimeIndex) -> np.ndarray:
    """Since 1970, as the clock on the wall shows them."""
    return (moments.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
