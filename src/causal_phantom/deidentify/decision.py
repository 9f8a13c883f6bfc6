"""What a decision changed, whom it touched, and which analyses it rules out."""

import re
from dataclasses import dataclass, field

import pandas as pd

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import Decision

_MOST_GROUP_LEVELS = 12


def words(name: str) -> set[str]:
    """The words of a column name: 'PatientID_2' gives patient and id."""
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}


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


def groups_of(people: pd.DataFrame, treatment: str | None, age: str | None) -> pd.DataFrame:
    """The groups in which a decision's bias would matter: arms and demographics."""
    demographic = {"sex", "gender", "race", "ethnicity", "ethnic", "insurance", "insured", "language"}
    names = [name for name in people if name == treatment or words(name) & demographic]
    groups = people[[name for name in names if people[name].nunique() <= _MOST_GROUP_LEVELS]]
    if age:
        bands = pd.cut(
            people[age].astype(float), [-1, 39.99, 64.99, 999], labels=["under 40", "40 to 64", "65 and over"]
        )
        groups = groups.assign(**{age: bands})
    return groups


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
    )
