"""The ids on an opt-out list. Missing one, or taking a row number for one, would keep someone who said no."""

import csv
import re
from collections.abc import Sequence, Set
from itertools import zip_longest
from pathlib import Path

from causal_phantom.columns import names
from causal_phantom.core.errors import InputError
from causal_phantom.sources.delimited import find_header
from causal_phantom.sources.files import read_table, reading
from causal_phantom.sources.statistical import EXCEL, STATISTICAL
from causal_phantom.sources.text import decode, read_bytes

_ROW_NUMBERS = re.compile(r"|unnamed: \d+|index|level_0|\.\.\.1|#|obs|_n_|row[ ._]?(names?|num|number|no|id)?")
_SETTLE = "Keep only the column of ids, under the heading '{}'."


def plain_id(value: object) -> str:
    """A spreadsheet drops leading zeros, and adds decimals or thousands separators. R writes 100000 as 1e+05."""
    text = str(value).strip().strip("\"'").strip().casefold()
    if re.fullmatch(r"\d{1,3}([,'\s]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    if short := re.fullmatch(r"(\d)e\+(\d\d)", text):
        text = short[1] + "0" * int(short[2])
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", text)


def read_opt_outs(path: Path, key: str, known: Set[str]) -> set[str]:
    """`key` names the cohort's id column, and `known` holds its plain ids."""
    if not path.is_file():
        raise InputError(f"The opt-out list '{path}' does not exist.")
    with reading(path):
        rows = [cells for row in _rows(path, known) if any(cells := [plain_id(cell) for cell in row])]
    if not rows:
        raise InputError(f"The opt-out list '{path}' is empty.")
    forms = {_form(value) for value in known}
    header, body = _split_header(rows, key, forms)
    columns = {
        position: cells
        for position, column in enumerate(zip_longest(*body, fillvalue=""))
        if (cells := [cell for cell in column if cell and cell not in header[position : position + 1]])
    }
    listed = columns[_id_column(columns, header, key, known, forms)] if columns else []
    if any(re.fullmatch(r"\d[.,]\d+e\+\d+", cell) for cell in listed):
        raise InputError("The opt-out list has ids that were rounded to a form such as 1.2E+11. Save them as text.")
    return set(listed)


def _rows(path: Path, known: Set[str]) -> Sequence[Sequence[object]]:
    """Every row. A table's reader would take the first id for a name, and skip sparse rows above it as a title."""
    if path.name.lower().endswith(EXCEL):
        return _sheet_rows(path)
    if path.name.lower().endswith((".parquet", *STATISTICAL)):
        table = read_table(path, typed=False)
        return [list(table), *table.astype("str").fillna("").to_numpy().tolist()]
    lines = [line for line in decode(read_bytes(path), path.name).splitlines() if line.strip()]
    if not lines:
        return []
    rows = list(csv.reader(lines, delimiter=find_header(lines, path.name).separator, skipinitialspace=True))
    if any(len(row) > 1 or plain_id(row[0]) in known for row in rows):
        return rows
    return [line.split() for line in lines]


def _sheet_rows(path: Path) -> Sequence[Sequence[object]]:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_path(path)
        every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheets = [sheet.to_python() for sheet in every if sheet.height]
    except python_calamine.CalamineError as error:
        raise OSError from error
    if len(sheets) > 1:
        raise InputError(f"The opt-out list '{path.name}' has several sheets. Keep only the one with the ids.")
    return sheets[0] if sheets else []


def _form(cell: str) -> tuple[bool, ...]:
    """Enough to tell an id that matches nobody from a title, a date or a remark."""
    return tuple(bool(re.search(kind, cell)) for kind in (r"\d", r"[^\W\d]", r"\s", r"[^\w\s]"))


def _names_ids(cell: str, key: str) -> bool:
    return cell in (plain_id(key), "id") or (names.names_a_person(cell) and not re.search(r"\d", cell))


def _split_header(rows: list[list[str]], key: str, forms: Set[tuple[bool, ...]]) -> tuple[list[str], list[list[str]]]:
    """The header is the row above the first that holds anything like an id. There may be none."""

    def is_data(row: list[str]) -> bool:
        numbered_columns = row == ["", *map(str, range(len(row) - 1))]  # pandas, for columns without names
        named = any(_names_ids(cell, key) for cell in row)
        return not numbered_columns and not named and any(_form(cell) in forms for cell in row if cell)

    first = next((position for position, row in enumerate(rows) if is_data(row)), len(rows))
    header, body = rows[first - 1] if first else [], rows[first:]
    one_short = all(len(row) == len(header) + 1 and row[0].isdigit() and row[-1] for row in body)
    if header and one_short and (len(header) > 1 or all(_form(row[1]) in forms for row in body)):
        header = ["", *header]  # R gives its row names no heading
    return header, body


def _id_column(
    columns: dict[int, list[str]], header: list[str], key: str, known: Set[str], forms: Set[tuple[bool, ...]]
) -> int:
    heading = dict(enumerate(header))
    indexes = {place for place in columns if place in heading and _ROW_NUMBERS.fullmatch(heading[place])}
    if len(columns) == 1 and not (indexes and any(header)):
        return next(iter(columns))
    named = {place for place in columns if heading.get(place) == plain_id(key)}
    named = named or {place for place in columns if _names_ids(heading.get(place, ""), key)}
    counting = {place for place, cells in columns.items() if _counts_rows(cells)}
    possible = {
        place
        for place, cells in columns.items()
        if not known.isdisjoint(cells) or all(_form(cell) in forms for cell in cells)
    }
    possible -= (indexes | counting) - named
    # Under a heading such as "id", 1, 2, 3 can be the list's own numbering.
    found = named if named - counting else named | possible
    if len(found) > 1:
        places = " and ".join(str(place + 1) for place in sorted(found))
        raise InputError(f"Columns {places} of the opt-out list could each hold the ids. {_SETTLE.format(key)}")
    if not found:
        beside = ", but for one that looks like row numbers" if indexes | counting else ""
        raise InputError(f"No column of the opt-out list holds ids{beside}. {_SETTLE.format(key)}")
    return found.pop()


def _counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(number) for number in range(start, start + len(cells))] for start in (0, 1))
