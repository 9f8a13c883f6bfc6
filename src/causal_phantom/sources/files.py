"""Table files, in every format that is read."""

import csv
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa

from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import check_other_columns, check_size
from causal_phantom.sources.cells import typed_column
from causal_phantom.sources.delimited import DELIMITED, read_delimited, under_header
from causal_phantom.sources.flag_columns import flags_in_text, with_byte_flags
from causal_phantom.sources.notes import Notes
from causal_phantom.sources.numerals import UnclearMark, is_censored
from causal_phantom.sources.parquet import read_parquet
from causal_phantom.sources.pressures import split_pressures
from causal_phantom.sources.statistical import EXCEL, STATISTICAL, read_sheet, read_statistical
from causal_phantom.sources.text import NOT_TEXT, as_utf8, read_bytes
from causal_phantom.stats.flags import many_flags

SUFFIXES = (".parquet", *DELIMITED, *EXCEL, *STATISTICAL)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """The readers' own messages can quote a patient's value."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(NOT_TEXT.format(path.name)) from None
    except OSError, EOFError, pa.ArrowException, csv.Error:
        raise InputError(f"'{path.name}' cannot be read, or is damaged.") from None


def read_table(
    path: str | Path,
    text_columns: Collection[str] = (),
    lenient: Collection[str] = (),
    sheet: str | None = None,
    typed: bool = True,
    notes: Notes | None = None,
) -> pd.DataFrame:
    """Rows are numbered from 1, as messages count them.

    `text_columns` are never read as numbers. A column in `lenient` stays text where it is ambiguous.
    `notes` receives the counts of what was changed.
    """
    path = Path(path)
    name = path.name.lower()
    if not path.is_file():
        raise InputError(f"The file '{path}' does not exist.")
    if not name.endswith(SUFFIXES):
        raise InputError(f"Cannot read '{path.name}': save it as one of {', '.join(SUFFIXES)}.")
    as_text, forgiven = ({column.casefold() for column in columns} for columns in (text_columns, lenient))
    notes, separator = notes or Notes(), None
    with reading(path):
        if name.endswith(".parquet"):
            table = read_parquet(path, as_text, forgiven)
        elif name.endswith(STATISTICAL):
            table = read_statistical(path)
        elif name.endswith(EXCEL):
            table = under_header(read_sheet(path, sheet), path.name)
        else:
            table, separator = read_delimited(as_utf8(read_bytes(path), path.name), path.name)
            table = under_header(table, path.name)
    check_size(*table.shape)
    if table.empty:
        raise InputError(f"'{path.name}' has no rows.")
    if not typed:
        as_text = {column.casefold() for column in table}
    if not name.endswith(".parquet"):
        table = with_byte_flags(_typed(table, as_text, forgiven, separator, notes))
        check_other_columns(table.shape[1] - len(many_flags(table)))
    return _with_pressures_split(table, as_text | forgiven, notes).set_axis(pd.RangeIndex(1, len(table) + 1))


def read_alike(paths: Sequence[Path]) -> list[pd.DataFrame]:
    """Tables that are to be compared. A column of codes is text in all of them if it is in the first."""
    first = read_table(paths[0])
    return [first, *(read_like(path, first) for path in paths[1:])]


def read_like(path: str | Path, model: pd.DataFrame) -> pd.DataFrame:
    text = [name for name in model if model[name].dtype == "str"]
    censored = [name for name in text if is_censored(model[name])]  # read as numbers are, for their decimal mark
    table = read_table(path, [name for name in text if name not in censored])
    return table.astype({name: "str" for name in censored if name in table})


def _typed(
    cells: pd.DataFrame, as_text: set[str], forgiven: set[str], separator: str | None, notes: Notes
) -> pd.DataFrame:
    columns, unclear = dict(cells.items()) | flags_in_text(cells, as_text), []
    texts = [name for name, column in columns.items() if column.dtype in ("str", "category")]
    check_other_columns(len(texts))
    cells = cells[texts].astype("str")

    def typed(name: str, marks: Collection[str]) -> pd.Series:
        return typed_column(cells[name], name.casefold() in as_text, marks, notes)

    for name in texts:
        try:
            columns[name] = typed(name, ".,")
        except InputError as error:
            if name.casefold() in forgiven:
                columns[name] = typed_column(cells[name], as_text=True)
            elif isinstance(error, UnclearMark):
                unclear.append(name)
            else:
                raise
    for name in unclear:
        columns[name] = typed(name, _file_marks(notes.decimal_marks, separator))
    return pd.DataFrame(columns)


def _file_marks(shown: set[str], separator: str | None) -> Collection[str]:
    """Only a text file has one way to write numbers. Semicolons hint at decimal commas, but prove nothing."""
    if separator is None:
        return ()
    return shown or (".," if separator == ";" else ())


def _with_pressures_split(table: pd.DataFrame, untouched: set[str], notes: Notes) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for name, column in table.items():
        halves = split_pressures(column) if column.dtype == "str" and name.casefold() not in untouched else {}
        if taken := [half for half in halves if half.casefold() in table.columns.str.casefold()]:
            raise InputError(
                f"Column '{name}' holds blood pressures, and the table also has '{taken[0]}'. List '{name}' under "
                "roles.drop, or rename one of them."
            )
        if halves:
            notes.split[name] = list(halves)
        columns |= halves or {name: column}
    return pd.DataFrame(columns) if notes.split else table


def find_tables(folder: str | Path) -> dict[str, Path]:
    """The table files of a folder, and its folders of Parquet files, by lower-case name without endings."""
    if not Path(folder).is_dir():
        raise InputError(f"The folder '{folder}' does not exist.")
    found: dict[str, Path] = {}
    for path in sorted(Path(folder).glob("[!.~]*")):
        name = path.name.lower().split(".")[0].strip()
        is_table = any(path.rglob("*.parquet")) if path.is_dir() else path.name.lower().endswith(SUFFIXES)
        if is_table and found.setdefault(name, path) != path:
            raise InputError(f"'{folder}' holds two files for the table '{name}'.")
    if not found:
        raise InputError(f"'{folder}' holds no table file ({', '.join(SUFFIXES)}).")
    return found
