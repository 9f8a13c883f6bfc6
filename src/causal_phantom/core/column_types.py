"""Every pandas dtype as plain numbers or plain text, and back."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.column_plan import PlannedColumn
from causal_phantom.core.errors import InputError
from causal_phantom.core.small_cells import MIN_PEOPLE

_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")
_SECOND = pd.Timedelta(1, "s").as_unit("s")

Kind = Literal["text", "number", "integer", "boolean", "date", "timestamp", "duration"]
_KINDS: dict[str, Kind] = {
    "floating": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "integer": "integer",
    "boolean": "boolean",
    "date": "date",
    "datetime": "timestamp",
    "datetime64": "timestamp",
    "timedelta": "duration",
    "timedelta64": "duration",
}


class ColumnType(BaseModel):
    kind: Kind
    dtype: str
    categories: list[str | bool | int | float] | None = None
    ordered: bool = False
    nominal: bool = False
    """Whether numbers are codes, which have no order."""

    @classmethod
    def of(cls, column: pd.Series, planned: PlannedColumn | None = None) -> Self:
        if not isinstance(column.dtype, pd.CategoricalDtype):
            return cls(kind=_KINDS.get(pd.api.types.infer_dtype(column), "text"), dtype=str(column.dtype))
        # A categorical dtype lists its levels, so it would carry the rare ones out.
        counts = column.value_counts(sort=False)
        levels = column.cat.categories[(counts >= MIN_PEOPLE).to_numpy()]
        kind = _KINDS.get(levels.inferred_type, "text")
        if kind not in ("number", "integer", "boolean"):
            kind, levels = "text", levels.astype(str)
        return cls(kind=kind, dtype="category", categories=levels.tolist(), ordered=bool(column.cat.ordered))

    def plain(self, column: pd.Series) -> np.ndarray:
        """Text as objects with None for missing; all else as floats, times in seconds."""
        if self.kind == "text":
            return column.astype("str").to_numpy(object, na_value=None)
        if self.kind in ("date", "timestamp"):
            column = (pd.to_datetime(column, utc=True) - _EPOCH) / _SECOND
        elif self.kind == "duration":
            column = pd.to_timedelta(column) / _SECOND
        numbers = column if column.dtype.kind in "iufb" else column.astype("Float64")
        values = numbers.to_numpy(float, na_value=np.nan, copy=True)
        if np.isinf(values).any():
            row = int(np.isinf(values).argmax()) + 1
            raise InputError(f"Column '{column.name}' holds an infinite value in row {row}.")
        return values

    def restore(self, values: np.ndarray) -> pd.Series:
        column = pd.Series(values, dtype=values.dtype)
        if self.kind in ("date", "timestamp"):
            return self._restore_times(pd.to_datetime(column.round(), unit="s", utc=True))
        if self.kind == "duration":
            column = pd.to_timedelta(column.round(), unit="s")
        elif self.kind in ("integer", "boolean"):
            column = column.round().astype("Int64" if self.kind == "integer" else "boolean")
        if self.categories is None:
            return column.astype(self.dtype)
        known = set(self.categories)
        extra = [level for level in column.dropna().unique() if level not in known]
        levels = [*self.categories, *extra]
        return column.astype(pd.CategoricalDtype(levels if self.kind == "text" else sorted(levels), self.ordered))

    def _restore_times(self, times: pd.Series) -> pd.Series:
        if self.kind == "date":
            return times.dt.date.astype(self.dtype)
        zoned = isinstance(pd.api.types.pandas_dtype(self.dtype), pd.DatetimeTZDtype)
        return (times if zoned else times.dt.tz_localize(None)).astype(self.dtype)
