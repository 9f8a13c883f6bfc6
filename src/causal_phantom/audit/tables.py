"""The three tables of an audit, checked, shuffled and put on one vocabulary."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from causal_phantom.audit.rare_flags import RareFlags, find_rare_flags
from causal_phantom.columns.planning import plan_or_describe
from causal_phantom.core.censored import has_censored, read_censored
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID, find_column
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.points import Points

_FEWEST_ROWS = 4


class Matrices(NamedTuple):
    train: np.ndarray
    holdout: np.ndarray
    synthetic: np.ndarray


@dataclass(frozen=True, eq=False)
class Tables:
    """Rows are in random order, so the first few of any table are a random sample."""

    train: pd.DataFrame
    holdout: pd.DataFrame
    synthetic: pd.DataFrame
    space: FeatureSpace
    """Of every column but the rare flags of a wide table."""
    rare: RareFlags
    queries: int
    plan: ColumnPlan = field(default_factory=ColumnPlan)

    @classmethod
    def prepare(
        cls,
        train: pd.DataFrame,
        holdout: pd.DataFrame,
        synthetic: pd.DataFrame,
        queries: int,
        rng: np.random.Generator,
        plan: ColumnPlan | None = None,
        dense: Collection[str] = (),
    ) -> Self:
        """The columns named in `dense` are in `space`, even if they are rare flags."""
        offered = {name.strip().casefold() for name in synthetic.columns} - {PATIENT_ID}
        columns = [name for name in train.columns if name.strip().casefold() in offered]
        if not columns:
            raise InputError("The synthetic table has no column in common with the training table.")
        plan = _completed(plan or ColumnPlan(), train)
        named = {"training": train, "holdout": holdout, "synthetic": synthetic}
        named = {label: _with_columns(table, label, columns) for label, table in named.items()}
        wanted = {name.strip().casefold() for name in dense}
        rare = [name for name in find_rare_flags(list(named.values())) if name.strip().casefold() not in wanted]
        space = FeatureSpace.fit(named["training"].drop(columns=rare), plan)
        aligned = [_aligned(table, label, space, rng) for label, table in named.items()]
        return cls(aligned[0], aligned[1], aligned[2], space, RareFlags.of(aligned, rare), queries, plan)

    @property
    def columns(self) -> list[str]:
        """All that are compared."""
        return [*self.space.columns, *self.rare.names]

    def points(self, form: Callable[[pd.DataFrame], np.ndarray], most: int | None = None) -> list[Points]:
        """The first rows of the three tables, in a form such as `space.unit`, and with their rare flags."""
        tables = zip((self.train, self.holdout, self.synthetic), self.rare.matrices, strict=True)
        return [Points(form(table[:most]), flags[:most]) for table, flags in tables]

    @property
    def mixed_points(self) -> list[Points]:
        return [Points(*parts) for parts in zip(self.mixed, self.rare.matrices, strict=True)]

    @cached_property
    def mixed(self) -> Matrices:
        """One column each. Unlike the space's own codes, these also tell apart levels that training never saw."""
        tables = (self.train, self.holdout, self.synthetic)
        matrices = [self.space.mixed(table) for table in tables]
        for position, (name, levels) in enumerate(self.space.levels.items(), start=len(self.space.scales)):
            unseen = [matrix[:, position] == len(levels) for matrix in matrices]
            labels = self.space.types[name].labels
            values = pd.concat([labels(table[name][rows]) for table, rows in zip(tables, unseen, strict=True)])
            codes = len(levels) + pd.factorize(values, use_na_sentinel=False)[0]
            for matrix, rows, part in zip(
                matrices, unseen, np.split(codes, np.cumsum([rows.sum() for rows in unseen])), strict=False
            ):
                matrix[rows, position] = part
        return Matrices(*matrices)

    @property
    def text_positions(self) -> list[int]:
        return list(range(len(self.space.scales), len(self.space.columns)))

    @property
    def equal_size(self) -> int:
        return min(len(self.train), len(self.holdout))


def _completed(plan: ColumnPlan, train: pd.DataFrame) -> ColumnPlan:
    unplanned = [name for name in train if name not in plan.columns]
    if not unplanned:
        return plan
    return plan.model_copy(update={"columns": plan_or_describe(train[unplanned], None).columns | plan.columns})


def _with_columns(table: pd.DataFrame, label: str, columns: list[str]) -> pd.DataFrame:
    if len(table) < _FEWEST_ROWS:
        raise InputError(f"The {label} table has {len(table)} rows; an audit needs at least {_FEWEST_ROWS}.")
    try:
        found = [name if name in table else find_column(name, table.columns) for name in columns]
    except InputError as error:
        raise InputError(error.message.replace("The table", f"The {label} table")) from None
    return table[found].set_axis(columns, axis=1)


def _aligned(table: pd.DataFrame, label: str, space: FeatureSpace, rng: np.random.Generator) -> pd.DataFrame:
    respelt = {}
    for name, kind in space.types.items():
        if name in space.scales:
            if (numbers := _as_in_training(table[name], kind, label)) is not None:
                respelt[name] = numbers
        elif kind.kind == "text":  # a copy in other letter case is still a copy
            spellings = {level.casefold(): level for level in space.levels[name] if level is not None}
            text = table[name].astype("str")
            changes = {
                value: spellings.get(value.casefold(), value)
                for value in set(text.dropna().unique()) - set(space.levels[name])
            }
            respelt[name] = text.map(changes).fillna(text).astype("str") if changes else text
    return table.assign(**respelt).reset_index(drop=True).iloc[rng.permutation(len(table))]


def _as_in_training(column: pd.Series, kind: ColumnType, label: str) -> pd.Series | None:
    """Numbers in the training table's form, or None if they have it. A copy that writes 5 for <5 is still a copy."""
    numbers = None
    if ColumnType.of(column).kind == "text" and column.notna().any():
        numbers = read_censored(column) if kind.kind in ("number", "integer") else None
        if numbers is None:
            raise InputError(f"Column '{column.name}' holds text in the {label} table, but not in the training table.")
    if not kind.notation:
        return numbers
    if numbers is not None and has_censored(column):
        return None
    at_limits = {result.number: result.stand_in for result in kind.notation.limits.values()}
    plain = kind.model_copy(update={"gap_codes": []}).plain(column)
    return kind.restore(pd.Series(plain).replace(at_limits).to_numpy()).set_axis(column.index)
