"""No age over 89 may follow from an age plus a time span, or from a function of age.

The span is shortened rather than the age pooled: age is a confounder, and must not come to depend on follow-up.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from causal_phantom.columns import names
from causal_phantom.columns.ages import PER_YEAR
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.deidentify import ages
from causal_phantom.deidentify.age_functions import flags_unrelated_to_age, pool_functions_of_age
from causal_phantom.deidentify.ages import POOLED
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.spans import Span, find_spans
from causal_phantom.stats.flags import many_flags

_AT_THE_END = {"death", "died", "last", "end", "exit", "censor", "censoring"}
_DAY = pd.Timedelta(days=1)


def limit_rebuilt_ages(
    table: pd.DataFrame,
    unpooled: pd.DataFrame,
    plan: ColumnPlan,
    anchor: str | None = None,
    spared: Collection[str] = (),
    later: Collection[str] = (),
) -> tuple[pd.DataFrame, Change]:
    """`unpooled` is the table with its true ages. Dates count as spans from `anchor`, if one is given.

    The `spared` columns are never altered. The `later` ones were measured after time zero.
    """
    true = _years(unpooled, plan).loc[table.index]
    flags = [name for name in many_flags(table) if name not in true]
    whole, table = table, table.drop(columns=flags_unrelated_to_age(table, flags, true))
    result = table.copy()
    if len(true.columns):
        numbers, own = _numbers(table, plan), ages.age_at_time_zero(plan)
        gaps = {name: true[name] - true[own] for name in true if own in true and name != own}
        earlier = [
            name
            for name in true
            if name != own and not names.mentions(name, _AT_THE_END) and not (name in gaps and gaps[name].mean() > 0)
        ]
        spans = find_spans(numbers, list(gaps.values()), later)
        _Spans(result, plan, own if own in true else None, earlier, anchor).limit(numbers, spans, spared)
        others = numbers.drop(columns=[*spared, *spans], errors="ignore")
        for name in true.columns.intersection(plan.meaning("age")):
            pooled = _years(result, plan)[name] >= POOLED
            for column, values in pool_functions_of_age(others, true[name], pooled).items() if pooled.any() else ():
                result[column] = _replaced(result[column], pooled & values.notna(), values)
    differs = (result.ne(table) & table.notna()).fillna(False).astype(bool)
    change = Change(
        name="Ages that could be worked out",
        action="Where an age plus a time span passed 90, the span was shortened or, if it is the treatment or the "
        "outcome, the age was set to 90. Columns computed from age were pooled with it.",
        cost="Follow-up and durations are too short for the oldest, so times to events are unreliable near 90.",
        touched=differs.any(axis=1),
        values={name: int(count) for name, count in differs.sum().items() if count},
    )
    return whole.assign(**dict(result.items())), change


def _years(table: pd.DataFrame, plan: ColumnPlan) -> pd.DataFrame:
    held = [name for name in plan.meaning("age", "age_band") if name in table]
    return pd.DataFrame({name: ages.in_years(table[name], plan.columns[name])[0] for name in held}, table.index)


def _numbers(table: pd.DataFrame, plan: ColumnPlan) -> pd.DataFrame:
    held = [name for name in plan.meaning("clinical") if name in table and table[name].dtype.kind in "iuf"]
    columns = {name: table[name].astype(float) for name in held}
    return pd.DataFrame(
        {name: column.mask(column.isin(plan.columns[name].missing_codes)) for name, column in columns.items()},
        table.index,
    )


def _replaced(column: pd.Series, rows: pd.Series, values: pd.Series) -> pd.Series:
    return column.mask(rows, values.where(rows, 0).astype(column.dtype))


def _room(years: pd.Series, per_year: float) -> pd.Series:
    """The longest span that may start at these ages. Less than a year tells nothing more about a pooled age."""
    return np.floor((POOLED - years) * per_year).mask(years >= POOLED, np.floor(per_year) - 1)


class _Spans:
    """Changes `table` in place."""

    def __init__(
        self, table: pd.DataFrame, plan: ColumnPlan, own: str | None, earlier: list[str], anchor: str | None
    ) -> None:
        self.table, self.plan, self.earlier, self.anchor = table, plan, earlier, anchor
        self.own = [own] if own else []
        self.dates = [name for name in plan.meaning("date") if anchor and name != anchor]

    def limit(self, numbers: pd.DataFrame, found: dict[str, Span], spared: Collection[str]) -> None:
        so_far = [numbers[name] / span.per_year for name, span in found.items() if not span.onwards]
        so_far += [self._days(name).mul(-1).clip(lower=0) / PER_YEAR["days"] for name in self.dates]
        longest = pd.DataFrame(dict(enumerate(so_far)), self.table.index).max(axis=1).fillna(0)
        for name in found.keys() & set(spared):
            now, then = self._starts(longest)
            start, pooled = (now, self.own or self.earlier) if found[name].onwards else (then, self.earlier)
            self._pool(pooled, numbers[name] > _room(start, found[name].per_year))
        now, then = self._starts(longest)
        for name in found.keys() - set(spared):
            room = _room(now if found[name].onwards else then, found[name].per_year)
            self.table[name] = _replaced(self.table[name], numbers[name] > room, room)
        for name in self.dates:
            days = self._days(name)
            kept = days.clip(-_room(then, PER_YEAR["days"]), _room(now, PER_YEAR["days"]))
            self.table[name] -= pd.to_timedelta((days - kept).fillna(0), "D").astype("timedelta64[s]")

    def _days(self, date: str) -> pd.Series:
        return np.trunc((self.table[date] - self.table[self.anchor]) / _DAY)

    def _starts(self, longest_so_far: pd.Series) -> tuple[pd.Series, pd.Series]:
        """The age at time zero, and the highest earlier age of those who may be over 89 by then."""
        years = _years(self.table, self.plan)
        own, then = years[self.own].max(axis=1), years[self.earlier].max(axis=1)
        return own.fillna(then + longest_so_far), then.mask(own < POOLED)

    def _pool(self, columns: list[str], rows: pd.Series) -> None:
        for name in columns if rows.any() else ():
            self.table[name] = ages.pooled_at_90(self.table[name], self.plan.columns[name], rows)
