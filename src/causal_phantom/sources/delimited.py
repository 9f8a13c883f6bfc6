"""Delimited text and sheets as people save them: any separator, a title above the header, empty rows."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import fsspec
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import check_width

DELIMITED = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz")
NOT_UTF8 = "'{}' is not UTF-8 text. Save it as 'CSV UTF-8'."
SNIFFED_ROWS = 200
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    separator: str
    lines_before: int
    names: list[str]


def _open(path: Path) -> TextIO:
    compression = "gzip" if path.suffix.lower() == ".gz" else None
    return fsspec.filesystem("file").open(path, "rt", compression=compression, encoding="utf-8-sig")


def header_row(rows: Sequence[Sequence[str]], width: int) -> int:
    """The first row that is about as full as the data."""
    fullest = max((sum(map(bool, row)) for row in rows if len(row) == width), default=0)
    return next((position for position, row in enumerate(rows) if sum(map(bool, row)) > 0.7 * fullest), 0)


def find_header(path: Path) -> Header:
    """Under the separator that cuts the rows most evenly."""
    with _open(path) as file:
        head = list(islice(file, SNIFFED_ROWS))
    if any("\0" in line for line in head):
        raise InputError(NOT_UTF8.format(path.name))
    if not "".join(head).strip():
        raise InputError(f"'{path.name}' has no rows.")
    options = []
    for separator in _SEPARATORS:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        ends, rows = zip(*((reader.line_num, [cell.strip() for cell in row]) for row in reader), strict=True)
        widths = Counter(len(row) for row in rows if any(row))
        width, agreeing = widths.most_common(1)[0] if widths else (0, 0)
        row = header_row(rows, width)
        options.append(((width > 1, agreeing, width), Header(separator, ends[row - 1] if row else 0, rows[row])))
    return max(options)[1]


def read_delimited(path: Path) -> pd.DataFrame:
    """Every cell as text, from the header down."""
    header = find_header(path)
    check_width(sum(map(bool, header.names)))
    with _open(path) as file:
        lines = io.StringIO("".join(islice(file, header.lines_before, None)))
    try:
        return pd.read_csv(
            lines, sep=header.separator, header=None, dtype="str", keep_default_na=False, skipinitialspace=True
        )
    except pd.errors.ParserError as error:
        raise InputError(f"'{path.name}' has a malformed row: {str(error).split(': ')[-1].strip()}.") from None


def under_header(cells: pd.DataFrame, file: str) -> pd.DataFrame:
    """The first row as names, without empty rows and columns or repeats of the header."""
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if cells.empty:
        return cells
    names = [name or f"column_{position}" for position, name in enumerate(cells.iloc[0], start=1)]
    repeated = pd.Index(names).str.casefold().duplicated()
    if repeated.any():
        raise InputError(f"Two columns of '{file}' have the same name, in column {repeated.argmax() + 1}.")
    body = cells.iloc[1:]
    suspects = body[body.iloc[:, 0] == cells.iat[0, 0]]
    body = body.drop(suspects.index[(suspects == cells.iloc[0]).all(axis=1)])
    return body.set_axis(names, axis=1).reset_index(drop=True)
