"""Table files, in every format that is read."""

import csv
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa

from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import check_width
from causal_phantom.sources.cells import typed_column
from causal_phantom.sources.delimited import DELIMITED, NOT_UTF8, read_delimited, under_header
from causal_phantom.sources.statistical import EXCEL, STATISTICAL, read_sheet, read_statistical

SUFFIXES = (".parquet", *DELIMITED, *EXCEL, *STATISTICAL)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """The readers' own messages can quote a patient's value."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(NOT_UTF8.format(path.name)) from None
    except (OSError, EOFError, pa.ArrowException, csv.Error):
        raise InputError(f"'{path.name}' cannot be read, or is damaged.") from None


def read_table(
    path: str | Path,
    text_columns: Collection[str] = (),
    lenient: Collection[str] = (),
    sheet: str | None = None,
    typed: bool = True,
) -> pd.DataFrame:
    """Rows are numbered from 1, as messages count them.

    `text_columns` are never read as numbers. A column in `lenient` stays text where it is ambiguous.
    """
    path = Path(path)
    name = path.name.lower()
    if not path.is_file():
        raise InputError(f"The file '{path}' does not exist.")
    if not name.endswith(SUFFIXES):
        raise InputError(f"Cannot read '{path.name}': save it as one of {', '.join(SUFFIXES)}.")
    with reading(path):
        if name.endswith(".parquet"):
            table = pd.read_parquet(path)
            table = table.reset_index(drop=table.index.names == [None]).rename(columns=str)
        elif name.endswith(STATISTICAL):
            table = read_statistical(path)
        else:
            table = under_header(read_sheet(path, sheet) if name.endswith(EXCEL) else read_delimited(path), path.name)
    check_width(table.shape[1])
    if table.empty:
        raise InputError(f"'{path.name}' has no rows.")
    if not name.endswith(".parquet"):
        table = _typed(table, text_columns if typed else list(table), lenient)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def read_alike(paths: Sequence[Path]) -> list[pd.DataFrame]:
    """Tables that are to be compared. A column of codes is text in all of them if it is in the first."""
    first = read_table(paths[0])
    return [first, *(read_like(path, first) for path in paths[1:])]


def read_like(path: str | Path, model: pd.DataFrame) -> pd.DataFrame:
    return read_table(path, [name for name in model if model[name].dtype == "str"])


def _typed(cells: pd.DataFrame, text_columns: Collection[str], lenient: Collection[str]) -> pd.DataFrame:
    as_text, forgiven = ({name.casefold() for name in names} for names in (text_columns, lenient))
    columns = dict(cells.items())
    for name in cells.select_dtypes("str"):
        try:
            columns[name] = typed_column(cells[name], name.casefold() in as_text)
        except InputError:
            if name.casefold() not in forgiven:
                raise
            columns[name] = typed_column(cells[name], as_text=True)
    return pd.DataFrame(columns)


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
