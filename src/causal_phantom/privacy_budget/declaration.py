"""All that is public about a table: its columns' names, types and roles, and any declared domains."""

from collections.abc import Collection, Mapping
from typing import Literal, Self

import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MOST_PRIVATE_COLUMNS
from causal_phantom.core.roles import Roles, find_column
from causal_phantom.core.study import Study
from causal_phantom.privacy_budget.settings import ColumnDomain
from causal_phantom.privacy_budget.values import ValueType, type_of


class PublicColumn(BaseModel):
    name: str
    type: ValueType
    nominal: bool
    """Whether its values are labels, which have no order."""
    complete: bool = False
    """Whether the study leaves out everyone who has no value in it."""
    domain: ColumnDomain = ColumnDomain()

    @property
    def is_declared(self) -> bool:
        if self.nominal:
            return self.type == "boolean" or self.domain.levels is not None
        return None not in (self.domain.lower, self.domain.upper, self.domain.decimals)

    @property
    def dtype(self) -> Literal["str", "boolean", "Int64", "float64"]:
        """Never that of the real column, in which one gap or one fraction turns whole numbers into floats."""
        if self.type != "number":
            return "str" if self.type == "text" else "boolean"
        levels = self.domain.levels
        whole = all(float(level).is_integer() for level in levels) if levels else self.domain.decimals == 0
        return "Int64" if whole else "float64"


class Declaration(BaseModel):
    columns: dict[str, PublicColumn]
    roles: Roles | None = None
    outcomes: list[str] = []
    """The outcome and its event column. A generator alone has none."""
    study: Study | None = None
    """Without any count."""
    top_arms: int | None = None
    censored: list[str] | None = None

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        domain: Mapping[str, ColumnDomain],
        roles: Roles | None,
        labels: Collection[str] = (),
        with_outcome: bool = False,
    ) -> Self:
        """`labels` are numeric columns that hold codes."""
        if table.shape[1] > MOST_PRIVATE_COLUMNS:
            raise InputError(
                f"The table has {table.shape[1]:,} columns, and differential privacy takes at most "
                f"{MOST_PRIVATE_COLUMNS}: noise would drown more. Keep those that matter most to the study."
            )
        declared = {find_column(name, table.columns): given for name, given in domain.items()}
        nominal, complete = set(labels), set[str | None]()
        if roles:
            nominal |= {roles.treatment, *filter(None, [roles.event])}
            complete = {roles.treatment, roles.outcome, roles.event, roles.baseline}
            if with_outcome and roles.event_level is not None and not roles.event:
                nominal.add(roles.outcome)
        columns = {
            name: _column(table[name], declared.get(name, ColumnDomain()), name in nominal, name in complete)
            for name in table
        }
        return cls(columns=columns, roles=roles, outcomes=roles.outcome_columns() if roles and with_outcome else [])

    @property
    def treatment(self) -> str | None:
        return self.roles.treatment if self.roles else None

    @property
    def study_columns(self) -> list[str]:
        return [*filter(None, [self.treatment]), *self.outcomes]

    @property
    def others(self) -> list[str]:
        return [name for name in self.columns if name not in self.study_columns]


def _column(values: pd.Series, domain: ColumnDomain, nominal: bool, complete: bool) -> PublicColumn:
    """A declared domain settles the type."""
    kind: ValueType | None
    if domain.levels:
        kind, nominal = type_of(pd.Series(domain.levels, dtype=object), labels=True), True
        if (kind == "boolean") != (type_of(values) == "boolean"):
            raise InputError(
                f"Only one of the column '{values.name}' and its declared levels holds true and false. In YAML, put "
                "levels such as 'yes' and 'no' in quotes."
            )
    elif domain != ColumnDomain():
        if nominal or type_of(values) != "number":
            raise InputError(
                f"The column '{values.name}' holds no measurements, so its domain needs levels, not bounds."
            )
        kind = "number"
    else:
        kind = type_of(values, nominal)
    if kind is None:
        raise InputError(
            f"The column '{values.name}' holds dates or times. Turn them into numbers of days, or drop it."
        )
    name = str(values.name)
    return PublicColumn(name=name, type=kind, nominal=nominal or kind != "number", complete=complete, domain=domain)
