"""Parquet files, with a warehouse's types as those that a table of patients can hold."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MANY_FLAGS, check_other_columns, check_size
from causal_phantom.sources.flag_columns import as_bytes
from causal_phantom.stats.flags import is_flag

_COLUMNS_AT_ONCE = 64
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
_BINARY = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_binary_view, pa.types.is_fixed_size_binary)


def read_parquet(path: Path, as_text: Collection[str], unused: Collection[str]) -> pd.DataFrame:
    """Both collections hold names in lower case."""
    with pq.ParquetFile(path) as file:
        names = file.schema_arrow.names
        check_size(file.metadata.num_rows, len(names))
        changed = _flags(file)
    check_other_columns(len(names) - len(changed))
    stored = pq.read_table(path, columns=[name for name in names if name not in changed] if changed else None)
    for name, column in zip(stored.column_names, stored.columns, strict=True):
        kind = getattr(column.type, "storage_type", column.type)
        binary = any(test(kind) for test in _BINARY)
        if pa.types.is_decimal(kind):
            changed[name] = _from_decimals(column)
        elif pa.types.is_integer(column.type) and _rounded_by_floats(column):
            changed[name] = _from_integers(column)
        elif binary and name.casefold() in as_text:  # such as a UUID that is the patient's id
            changed[name] = column.cast(kind).to_pandas().map(bytes.hex, na_action="ignore").astype("str")
        elif (binary or pa.types.is_nested(kind)) and not _is_pandas_type(column.type):
            if name.casefold() not in {*as_text, *unused}:
                raise InputError(
                    f"Column '{name}' holds {'bytes' if binary else 'lists or records'}, not one value for each row. "
                    "List it under roles.drop, or save the file without it."
                )
            changed[name] = pd.Series(float("nan"), range(len(column)))
    table = stored.drop_columns([name for name in stored.column_names if name in changed]).to_pandas()
    table = table.reset_index(drop=table.index.names == [None]).rename(columns=str)
    if changed:
        table = pd.concat([table, pd.DataFrame(changed)], axis=1)
        places = {name: place for place, name in enumerate(names)}
        table = table[sorted(table, key=lambda name: places.get(name, -1))]
    return table.rename(columns={"": "column_1"})


def _flags(file: pq.ParquetFile) -> dict[str, pd.Series]:
    """Those of a wide table. Each takes one byte for each row before the next few are read."""
    numeric = [field.name for field in file.schema_arrow if any(test(field.type) for test in _NUMERIC)]
    flags: dict[str, pd.Series] = {}
    for start in range(0, len(numeric) if len(numeric) > MANY_FLAGS else 0, _COLUMNS_AT_ONCE):
        some = file.read(numeric[start : start + _COLUMNS_AT_ONCE])
        columns = (pd.Series(column.to_numpy(), copy=False) for column in some.columns)
        flags |= {name: as_bytes(one) for name, one in zip(some.column_names, columns, strict=True) if is_flag(one)}
    return flags if len(flags) > MANY_FLAGS else {}


def _is_pandas_type(kind: pa.DataType) -> bool:
    """The bands of pandas.cut are stored as records."""
    return getattr(kind, "extension_name", "").startswith("pandas.")


def _from_decimals(column: pa.ChunkedArray) -> pd.Series:
    text = column.cast(pa.string())  # from its digits, 0.1 becomes the float that a CSV file would give
    if column.type.scale != 0:
        return text.cast(pa.float64()).to_pandas()
    try:
        return _from_integers(text.cast(pa.int64()))
    except pa.ArrowInvalid:  # too long for any integer type
        return text.to_pandas()


def _rounded_by_floats(column: pa.ChunkedArray) -> bool:
    """pandas reads integers with gaps as floats."""
    return column.null_count > 0 and any(abs(end or 0) > 2**53 for end in pc.min_max(column).as_py().values())


def _from_integers(column: pa.ChunkedArray) -> pd.Series:
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return column.to_pandas(types_mapper=exact.get if _rounded_by_floats(column) else None)
