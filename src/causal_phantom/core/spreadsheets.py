"""CSV output in which users' text stays text when a spreadsheet opens it."""

from pathlib import Path

import pandas as pd

from causal_phantom.core.limits import MANY_FLAGS

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"-\d+(?:\.\d+)?"


def _guarded(text: pd.Series) -> pd.Series:
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    text = {name: _guarded(column.astype("str")) for name, column in table.items() if column.dtype.kind == "O"}
    header = _guarded(table.columns.to_series().astype("str")).tolist()
    if sum(kind in ("int8", "bool") for kind in table.dtypes) > MANY_FLAGS:
        _write_wide(table.assign(**text), header, path)
    else:
        table.assign(**text).to_csv(path, index=False, header=header)


def _write_wide(table: pd.DataFrame, header: list[str], path: Path) -> None:
    """Arrow is many times faster than pandas. It quotes all text, and writes 1.0 as 1."""
    import pyarrow as pa
    from pyarrow import csv

    columns = [column if column.dtype.kind in "iufb" else column.astype("str") for _, column in table.items()]
    csv.write_csv(pa.table(list(map(pa.array, columns)), header), path)
