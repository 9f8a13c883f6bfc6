"""Excel, SAS and Stata files."""

import datetime
from pathlib import Path

import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.sources.delimited import SNIFFED_ROWS, header_row
from causal_phantom.sources.display_formats import as_dates, time_unit
from causal_phantom.sources.text import decode

EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
_READERS = {".sas7bdat": "read_sas7bdat", ".xpt": "read_xport", ".dta": "read_dta"}
STATISTICAL = tuple(_READERS)


def read_sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    """Every cell as text, from the header down, so that a sheet is typed by the rules for a CSV file."""
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_path(path)
        names = [name for name in book.sheet_names if sheet is None or name.casefold() == sheet.casefold()]
        sheets = {
            name: found for name in names if (found := book.get_sheet_by_name(name, load_merged_cells=False)).height
        }
    except python_calamine.CalamineError as error:
        raise OSError from error
    if len(sheets) > 1:
        raise InputError(f"'{path.name}' has several sheets ({', '.join(sheets)}). Name one with table.sheet.")
    if not sheets:
        raise InputError(f"'{path.name}' has no rows" + (f" in a sheet '{sheet}'." if sheet else "."))
    rows = [[_as_typed(cell) for cell in row] for row in next(iter(sheets.values())).to_python()]
    return pd.DataFrame(rows[header_row(rows[:SNIFFED_ROWS], len(rows[0])) :], dtype="str")


def _as_typed(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) < 1e15 else f"{cell:.0f}"  # Excel itself keeps 15 digits
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).strip()


def read_statistical(path: Path) -> pd.DataFrame:
    """Value labels replace their codes where every value has one. Text columns stay text."""
    import pyreadstat

    # A transport file does not say its encoding. Latin-1 hands its bytes over unchanged.
    undeclared = path.suffix.lower() == ".xpt"
    try:
        table, about = getattr(pyreadstat, _READERS[path.suffix.lower()])(
            path, disable_datetime_conversion=True, encoding="iso-8859-1" if undeclared else None
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OSError from error
    for name, column in table.items():
        labels = about.variable_value_labels.get(name, {})
        if labels and column.dropna().isin(list(labels)).all():
            table[name] = column.map(labels).astype("str")
        elif pd.api.types.infer_dtype(column) == "string":
            table[name] = (_decoded(column, path.name) if undeclared else column).astype("str").str.strip()
        elif unit := time_unit(about.original_variable_types.get(name)):
            table[name] = as_dates(column, unit)
        elif pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float"):
            table[name] = _whole_if_possible(column.astype(float))
    return table


def _decoded(column: pd.Series, file: str) -> pd.Series:
    """All values at once, so that they get one encoding."""
    values = column.dropna().unique()
    separator = "\x1e"
    decoded = decode(separator.join(values).encode("latin-1"), file).split(separator)
    return column.map(dict(zip(values, decoded, strict=True)))


def _whole_if_possible(numbers: pd.Series) -> pd.Series:
    """SAS has no integers. Long codes become integers even with gaps, since a float would print them rounded."""
    largest = numbers.abs().max()
    if not ((numbers.dropna() % 1 == 0).all() and largest < 2**63):
        return numbers
    if numbers.hasnans:
        return numbers.astype("Int64") if largest >= 2**53 else numbers
    return numbers.astype("int64")
