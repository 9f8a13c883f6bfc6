"""What a decision changed, whom it touched, and which analyses it rules out."""

from dataclasses import dataclass, field

import pandas as pd

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import Decision

_MOST_GROUP_LEVELS = 12


@dataclass
class Change:
    name: str
    action: str
    cost: str
    touched: pd.Series
    """For each row of the table that the decision was given."""
    columns: dict[str, str] = field(default_factory=dict)
    """What became of each column, and why."""
    unnamed: list[str] = field(default_factory=list)
    """Dropped columns whose very name is a rare fact about somebody."""
    removes: bool = False
    """Whether the touched people must leave the data."""
    values: dict[str, int] = field(default_factory=dict)
    """How many values of each column were replaced."""

    def count_changes(self, table: pd.DataFrame, changed: dict[str, pd.Series]) -> None:
        for name, column in changed.items():
            same = (column == table[name].astype(column.dtype)).fillna(False) | table[name].isna()
            self.values |= {name: int((~same).sum())} if not same.all() else {}


def groups_of(people: pd.DataFrame, columns: list[str], years: pd.Series | None) -> pd.DataFrame:
    """The groups in which a decision's bias would matter: arms, demographics and ages."""
    groups = people[[name for name in dict.fromkeys(columns) if people[name].nunique() <= _MOST_GROUP_LEVELS]]
    if years is None:
        return groups
    return groups.assign(age=pd.cut(years, [-1, 39.99, 64.99, 999], labels=["under 40", "40 to 64", "65 and over"]))


def account(change: Change, touched: pd.Series, groups: pd.DataFrame) -> Decision:
    """`touched` and `groups` have one row for each person."""
    overall, shares = float(touched.mean()), {}
    for name in groups:
        counts = touched.groupby(groups[name].reindex(touched.index), observed=True).agg(["sum", "size"])
        for level, (hit, size) in counts.iterrows():
            if hit >= MIN_PEOPLE and not 0 < size - hit < MIN_PEOPLE and hit / size > overall:
                shares[f"{name} {level}"] = hit / size
    return Decision(
        name=change.name,
        action=change.action,
        cost=change.cost,
        people=int(touched.sum()),
        share=overall,
        groups=sorted(shares.items(), key=lambda item: -item[1])[:3],
        columns=change.columns,
        unnamed=change.unnamed,
        values=change.values,
    )
