"""Table files as people save them."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

import fsspec
import pandas as pd
import pyarrow as pa

from causal_phantom.errors import InputError
from causal_phantom.sources.cells import typed_column

SUFFIXES = (".parquet", ".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz")
_SEPARATORS = ",;\t|"
_SNIFFED_ROWS = 200


def read_table(path: str | Path, text_columns: Collection[str] = (), lenient: Collection[str] = ()) -> pd.DataFrame:
    """Rows are numbered from 1, as messages count them.

    `text_columns` are never read as numbers. A column in `lenient` stays text where it is ambiguous.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"The file '{path}' does not exist.")
    if not path.name.lower().endswith(SUFFIXES):
        raise InputError(f"Cannot read '{path.name}': save it as one of {', '.join(SUFFIXES)}.")
    try:
        table = (
            _read_parquet(path)
            if path.suffix.lower() == ".parquet"
            else _typed(_read_cells(path), text_columns, lenient)
        )
    except UnicodeDecodeError:
        raise InputError(f"'{path.name}' is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except (OSError, EOFError, pa.ArrowException, csv.Error) as error:
        raise InputError(f"'{path.name}' cannot be read, or is damaged ({type(error).__name__}).") from None
    if table.empty:
        raise InputError(f"'{path.name}' has no rows.")
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def read_alike(paths: Sequence[Path]) -> list[pd.DataFrame]:
    """Tables that are to be compared. A column of codes is text in all of them if it is in the first."""
    first = read_table(paths[0])
    text = [name for name in first if first[name].dtype == "str"]
    return [first, *(read_table(path, text) for path in paths[1:])]


def _read_parquet(path: Path) -> pd.DataFrame:
    table = pd.read_parquet(path)
    return table.reset_index(drop=table.index.names == [None]).rename(columns=str)


def _read_cells(path: Path) -> pd.DataFrame:
    compression = "gzip" if path.suffix.lower() == ".gz" else None
    with fsspec.filesystem("file").open(path, "rt", compression=compression, encoding="utf-8-sig") as file:
        text = file.read()
    if "\0" in text:
        raise InputError(f"'{path.name}' is not UTF-8 text. Save it as 'CSV UTF-8'.")
    separator, header_line = _find_header(text)
    lines = io.StringIO(text)
    for _ in range(header_line):
        lines.readline()
    try:
        cells = pd.read_csv(
            lines, sep=separator, header=None, dtype="str", keep_default_na=False, skipinitialspace=True
        )
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    except pd.errors.ParserError as error:
        raise InputError(f"'{path.name}' has a malformed row: {str(error).split(': ')[-1].strip()}.") from None
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if cells.empty:
        return cells
    names = [name or f"column_{position}" for position, name in enumerate(cells.iloc[0], start=1)]
    if repeated := [name for name, count in Counter(name.casefold() for name in names).items() if count > 1]:
        raise InputError(f"Two columns of '{path.name}' have the same name, in column {_last(names, repeated[0])}.")
    body = cells.iloc[1:]
    return body[(body != cells.iloc[0]).any(axis=1)].set_axis(names, axis=1).reset_index(drop=True)


def _typed(cells: pd.DataFrame, text_columns: Collection[str], lenient: Collection[str]) -> pd.DataFrame:
    as_text, forgiven = ({name.casefold() for name in names} for names in (text_columns, lenient))
    columns = {}
    for name in cells:
        try:
            columns[name] = typed_column(cells[name], name.casefold() in as_text)
        except InputError:
            if name.casefold() not in forgiven:
                raise
            columns[name] = typed_column(cells[name], as_text=True)
    return pd.DataFrame(columns)


def _last(names: list[str], folded: str) -> int:
    return max(position for position, name in enumerate(names, start=1) if name.casefold() == folded)


def _find_header(text: str) -> tuple[str, int]:
    """The separator that cuts the rows most evenly, and the first line that is as wide as the data."""
    head = list(islice(io.StringIO(text), _SNIFFED_ROWS))
    options = []
    for separator in _SEPARATORS:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        widths = Counter(len(row) for _, row in rows if any(row))
        width, agreeing = widths.most_common(1)[0] if widths else (0, 0)
        fullest = max((sum(map(bool, row)) for _, row in rows if len(row) == width), default=0)
        header = next((i for i, (_, row) in enumerate(rows) if sum(map(bool, row)) > 0.7 * fullest), 0)
        options.append(((width > 1, agreeing, width), separator, rows[header - 1][0] if header else 0))
    return max(options)[1:]


def find_tables(folder: str | Path) -> dict[str, Path]:
    """The table files of a folder, by lower-case name without endings."""
    if not Path(folder).is_dir():
        raise InputError(f"The folder '{folder}' does not exist.")
    found: dict[str, Path] = {}
    for path in sorted(Path(folder).iterdir()):
        name = path.name.lower().split(".")[0]
        if path.name.lower().endswith(SUFFIXES) and found.setdefault(name, path) != path:
            raise InputError(f"'{folder}' holds two files for the table '{name}'.")
    if not found:
        raise InputError(f"'{folder}' holds no table file ({', '.join(SUFFIXES)}).")
    return found
