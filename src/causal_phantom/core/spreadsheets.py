"""CSV output in which users' text stays text when a spreadsheet opens it."""

from pathlib import Path

import pandas as pd

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"-\d+(?:\.\d+)?"


def _guarded(text: pd.Series) -> pd.Series:
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    text = {name: _guarded(column.astype("str")) for name, column in table.items() if column.dtype.kind == "O"}
    header = _guarded(table.columns.to_series().astype("str")).tolist()
    table.assign(**text).to_csv(path, index=False, header=header)
