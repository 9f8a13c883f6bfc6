"""Every pandas dtype as plain numbers or plain text, and back."""

from decimal import Decimal
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.censored import Notation, read_censored
from causal_phantom.core.column_plan import PlannedColumn
from causal_phantom.core.errors import InputError
from causal_phantom.core.small_cells import MIN_PEOPLE

_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")
_SECOND = pd.Timedelta(1, "s").as_unit("s")
_LONGEST_IN_A_FLOAT = 2**53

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

    exact: bool = False
    """Whether they are whole numbers too long for a float."""
    notation: Notation | None = None
    """For numbers that are stored as text."""
    missing_codes: list[float] = []
    gap_codes: list[float] = []
    """Missing-value codes that under 11 people hold. They are read as gaps."""

    @classmethod
    def of(cls, column: pd.Series, planned: PlannedColumn | None = None) -> Self:
        kind = cls._as_stored(column)
        if kind.kind == "text" and planned and planned.type == "number" and read_censored(column) is not None:
            dtype = kind.dtype if kind.categories is None else "str"
            kind = cls(kind="number", dtype=dtype, notation=Notation.of(column))
        if kind.kind not in ("number", "integer"):
            return kind
        coded = planned is not None and planned.type == "category"
        # Where many people share a long number it is a code, whatever the plan says, and its last digits matter.
        if not kind.notation and _too_long(column) and (coded or planned is None or _mostly_shared(column)):
            dtype = "object" if kind.kind == "number" and kind.categories is None else kind.dtype
            return kind.model_copy(update={"nominal": True, "exact": True, "dtype": dtype})
        kind.nominal = coded
        if planned and planned.missing_codes and not coded:
            values = kind.plain(column)
            for code in planned.missing_codes:
                (kind.missing_codes if (values == code).sum() >= MIN_PEOPLE else kind.gap_codes).append(code)
        return kind

    @classmethod
    def _as_stored(cls, column: pd.Series) -> Self:
        if not isinstance(column.dtype, pd.CategoricalDtype):
            found = pd.api.types.infer_dtype(column)
            return cls(kind=_KINDS.get(found, "text"), dtype="float64" if found == "decimal" else str(column.dtype))
        # A categorical dtype lists its levels, so it would carry the rare ones out.
        counts = column.value_counts(sort=False)
        levels = column.cat.categories[(counts >= MIN_PEOPLE).to_numpy()]
        kind = _KINDS.get(levels.inferred_type, "text")
        if kind not in ("number", "integer", "boolean"):
            kind, levels = "text", levels.astype(str)
        return cls(kind=kind, dtype="category", categories=levels.tolist(), ordered=bool(column.cat.ordered))

    @property
    def states(self) -> dict[str, float]:
        """The plain values that are no measurement, by how they are written: censored results and missing codes."""
        limits = self.notation.limits if self.notation else {}
        codes = {_label(code): code for code in self.missing_codes}
        return {text: result.stand_in for text, result in limits.items()} | codes

    def labels(self, column: pd.Series) -> pd.Series:
        """As text. A code has one label, whether it is stored as 7 or as 7.0."""
        if not self.nominal:
            return column.astype("str")
        codes, distinct = pd.factorize(column)
        labels = np.array([*map(_label, np.asarray(distinct)), None], object)
        return pd.Series(labels[codes], column.index, dtype="str")

    def plain(self, column: pd.Series) -> np.ndarray:
        """Text and exact codes as objects with None for missing; all else as floats, times in seconds."""
        if self.exact:
            codes, distinct = pd.factorize(column)
            return np.array([*map(int, distinct), None], object)[codes]
        if self.kind == "text":
            return column.astype("str").to_numpy(object, na_value=None)
        if self.kind in ("date", "timestamp"):
            column = (pd.to_datetime(column, utc=True) - _EPOCH) / _SECOND
        elif self.kind == "duration":
            column = pd.to_timedelta(column) / _SECOND
        elif self.notation and column.dtype.kind == "O":
            column = _read(column, self.notation)
        numbers = column if column.dtype.kind in "iufb" else column.astype("Float64")
        values = numbers.to_numpy(float, na_value=np.nan, copy=True)
        if np.isinf(values).any():
            row = int(np.isinf(values).argmax()) + 1
            raise InputError(f"Column '{column.name}' holds an infinite value in row {row}.")
        if self.gap_codes:
            values[np.isin(values, self.gap_codes)] = np.nan
        return values

    def restore(self, values: np.ndarray) -> pd.Series:
        if self.notation:
            values = self.notation.write(values)
        column = pd.Series(values, dtype=values.dtype)
        if self.kind in ("date", "timestamp"):
            return self._restore_times(pd.to_datetime(column.round(), unit="s", utc=True))
        if self.kind == "duration":
            column = pd.to_timedelta(column.round(), unit="s")
        elif self.kind in ("integer", "boolean") and not self.exact:
            column = column.round().astype("Int64" if self.kind == "integer" else "boolean")
        if self.categories is None:
            # Codes that are too rare to show can leave gaps in a column that had none.
            needs_gaps = self.dtype.startswith(("int", "uint")) and column.hasnans
            return column.astype(self.dtype.replace("u", "U").replace("i", "I") if needs_gaps else self.dtype)
        known = set(self.categories)
        extra = [level for level in column.dropna().unique() if level not in known]
        levels = [*self.categories, *extra]
        return column.astype(pd.CategoricalDtype(levels if self.kind == "text" else sorted(levels), self.ordered))

    def _restore_times(self, times: pd.Series) -> pd.Series:
        if self.kind == "date":
            return times.dt.date.astype(self.dtype)
        zoned = isinstance(pd.api.types.pandas_dtype(self.dtype), pd.DatetimeTZDtype)
        return (times if zoned else times.dt.tz_localize(None)).astype(self.dtype)


def _label(value: object) -> str:
    if isinstance(value, float | np.floating | Decimal) and np.isfinite(float(value)):
        return str(int(value)) if value == int(value) else str(float(value) if isinstance(value, Decimal) else value)
    return str(value)


def _read(column: pd.Series, notation: Notation) -> pd.Series:
    numbers = pd.Series(notation.read(column), column.index, name=column.name)
    unread = (numbers.isna() & column.notna()).to_numpy()
    if unread.any():
        raise InputError(f"Column '{column.name}' holds text that is no number in row {int(unread.argmax()) + 1}.")
    return numbers


def _too_long(column: pd.Series) -> bool:
    """Whether the column holds whole numbers of which a float would lose digits."""
    if column.dtype.kind == "f":
        return False
    known = column.dropna().to_numpy()
    if not len(known) or known.dtype.kind == "f" or max(-float(known.min()), float(known.max())) < _LONGEST_IN_A_FLOAT:
        return False
    return all(value % 1 == 0 for value in pd.unique(known))


def _mostly_shared(column: pd.Series) -> bool:
    counts = column.value_counts()
    return bool(2 * counts[counts >= MIN_PEOPLE].sum() >= counts.sum())
