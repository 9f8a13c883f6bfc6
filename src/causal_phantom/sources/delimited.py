"""Delimited text and sheets as people save them: any separator, a title above the header, empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MANY_FLAGS, check_size

DELIMITED = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz")
SNIFFED_ROWS = 200
_FEW_VALUES = 127
_SHORT_CODES, _LONG_CODES = (pa.dictionary(codes, pa.large_string()) for codes in (pa.int8(), pa.int32()))
_SEPARATORS = ",;\t|"
_WRITE_TABLE = re.compile(r'"[^"]*"( "[^"]*")*\n"[^"]*" ')  # R's default: quoted names, with spaces between


class Header(NamedTuple):
    separator: str
    lines_before: int
    names: list[str]
    lines_through: int


def header_row(rows: Sequence[Sequence[str]], width: int) -> int:
    """The first row that is about as full as the data, or that lacks only a name for the row names."""
    fullest = max((sum(map(bool, row)) for row in rows if len(row) == width), default=0)
    for position, row in enumerate(rows):
        if sum(map(bool, row)) > 0.7 * fullest or _heads_row_names(row, rows[position + 1 :], width):
            return position
    return 0


def _heads_row_names(row: Sequence[str], below: Sequence[Sequence[str]], width: int) -> bool:
    """pandas and R leave the first name blank, or out. Under a title come names, and under a header numbers."""
    names = row[1:] if row and not row[0] else row
    first = next(filter(any, below), [])
    numbers = any(re.fullmatch(r"-?[\d.,]+", cell) for cell in first)
    return len(names) == width - 1 > 0 and all(names) and numbers and _have_row_names(below, width)


def _have_row_names(rows: Sequence[Sequence[str]], width: int) -> bool:
    """Row names can repeat in pandas, where tables were stacked, but then they are numbers."""
    filled = list(filter(any, rows))
    names = [row[0] for row in filled if len(row) == width and row[0]]
    return len(names) == len(filled) and (len(set(names)) == len(names) or all(map(str.isdigit, names)))


def _all_names(names: list[str], below: Sequence[Sequence[str]], width: int) -> list[str]:
    """A header that is one short of every row leaves out the row names, unless the rows end in a separator."""
    if len(names) != width - 1:
        return names
    if not any(row[-1] for row in below if len(row) == width):
        return [*names, ""]
    return ["", *names] if _have_row_names(below, width) else names


def find_header(lines: Iterable[str], file: str) -> Header:
    """Under the separator that cuts the rows most evenly."""
    head = list(islice(lines, SNIFFED_ROWS))
    if not "".join(head).strip():
        raise InputError(f"'{file}' has no rows.")
    options = []
    for separator in " " if _WRITE_TABLE.match("".join(head[:2])) else _SEPARATORS:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        ends, rows = zip(*((reader.line_num, [cell.strip() for cell in row]) for row in reader), strict=True)
        widths = Counter(len(row) for row in rows if any(row))
        agreeing, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        row = header_row(rows, width)
        names = _all_names(rows[row], rows[row + 1 :], width)
        header = Header(separator, ends[row - 1] if row else 0, names, ends[row])
        options.append(((width > 1, len(names) > 1, agreeing, width), header))
    return max(options)[1]


def read_delimited(data: bytes, file: str) -> tuple[pd.DataFrame, str]:
    """Every cell as text, from the header down, and the separator."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    header = find_header(map(bytes.decode, io.BytesIO(data)), file)
    check_size(data.count(b"\n") - header.lines_through, sum(map(bool, header.names)))
    names = io.StringIO()
    csv.writer(names, delimiter=header.separator, lineterminator="\n").writerow(header.names)
    start = sum(map(len, islice(io.BytesIO(data), header.lines_through)))
    # Blank lines stand in for a title, so that the parser counts lines as an editor does.
    data = b"".join([b"\n" * header.lines_before, names.getvalue().encode(), memoryview(data)[start:]])
    return _cells(data, header, file), header.separator


def _cells(data: bytes, header: Header, file: str) -> pd.DataFrame:
    # Arrow is several times faster, but only pandas reads short rows and spaces before quotes, and sees an open quote.
    if b' "' not in data and data.count(b'"') % 2 == 0:
        columns = [str(position) for position in range(len(header.names))]
        with suppress(pa.ArrowInvalid):
            batches = arrow_csv.open_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(column_names=columns, block_size=2**24),
                arrow_csv.ParseOptions(delimiter=header.separator, newlines_in_values=True),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
            )
            return _as_categories(batches) if len(columns) > MANY_FLAGS else batches.read_pandas()
    try:
        return pd.read_csv(
            io.BytesIO(data),
            sep=header.separator,
            header=None,
            dtype="str",
            keep_default_na=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"'{file}' has a malformed row: {str(error).split(': ')[-1].strip()}.") from None


def _as_categories(batches: pa.RecordBatchReader) -> pd.DataFrame:
    """For a table that may be wide. A column with few distinct values takes one byte for each cell, and not nine."""
    chunks: dict[str, list[pa.DictionaryArray]] = {name: [] for name in batches.schema.names}
    for batch in batches:
        for parts, cells in zip(chunks.values(), batch.columns, strict=True):
            coded = cells.dictionary_encode()
            parts.append(coded.cast(_SHORT_CODES) if len(coded.dictionary) <= _FEW_VALUES else coded)
    return pd.DataFrame({name: _joined(chunks.pop(name)) for name in list(chunks)}, copy=False)


def _joined(parts: list[pa.DictionaryArray]) -> pd.Series:
    coded = pa.chunked_array([part.cast(_LONG_CODES) for part in parts]).combine_chunks()
    stripped = pc.utf8_trim_whitespace(coded.dictionary).dictionary_encode()
    codes = stripped.indices.to_numpy()[coded.indices.to_numpy()]
    return pd.Series(pd.Categorical.from_codes(codes, stripped.dictionary.to_pylist(), validate=False))


def under_header(cells: pd.DataFrame, file: str) -> pd.DataFrame:
    """The first row as names, without empty rows and columns or repeats of the header."""
    columns, filled_rows = {}, np.zeros(len(cells), bool)
    for name, column in cells.items():
        stripped = column if column.dtype == "category" else column.fillna("").str.strip()
        if (filled := np.asarray(stripped.array != "")).any():
            columns[name] = stripped
            filled_rows |= filled
    cells = pd.DataFrame(columns, cells.index, copy=False)[filled_rows]
    if cells.empty:
        return cells
    names = [name or f"column_{position}" for position, name in enumerate(cells.iloc[0], start=1)]
    repeated = pd.Index(names).str.casefold().duplicated()
    if repeated.any():
        raise InputError(f"Two columns of '{file}' have the same name, in column {repeated.argmax() + 1}.")
    body = cells.iloc[1:]
    suspects = body[body.iloc[:, 0] == cells.iat[0, 0]]
    if len(suspects):
        body = body.drop(suspects.index[(suspects.to_numpy(object) == cells.iloc[0].to_numpy(object)).all(axis=1)])
    return body.set_axis(names, axis=1).reset_index(drop=True)
