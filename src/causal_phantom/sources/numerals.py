"""Numbers as people write them, told apart from codes and from slips of the finger."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from causal_phantom.core.errors import InputError
from causal_phantom.sources.notes import Notes

_PLAIN = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?"
_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_COMMA = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?|,\d+)(?:[eE][+-]?\d+)?"
_GROUPING = "(?P<before>\\d)[ '\u2019](?P<after>\\d{3})"
_CENSORING = r"^(?:[<>]=?|=[<>]|[≤≥]) *| ?\+$"
_DECORATED = r"-?[$€£¥] ?-?[\d.,]+|-?[\d.,]+ ?[$€£¥%]"
_BAND = "[\\d.,]+ ?(?:-|\u2013|to) ?[\\d.,]+"
_MOST_BANDS = 15
# No slip gives these: V27, a ZIP+4, or more digits than a float holds.
_CODE = r"[A-HJ-NP-Z]\d\d[\dA-Za-z.]*|\d{5}-\d{4}|[+-]?\d{16,}"
_CODE_OR_SLIP = r"0\d.*|[A-HJ-NP-Za-km-np-z]\d[\dA-Za-z.]*"  # I, l, O and o stand for digits
_SLIP = r"[\dOoIl.,]+"
_SLIP_SHARE = 0.005


class UnclearMark(InputError):
    """A column such as 7.200 or 1,234, which the rest of its file may settle."""


def first_row(codes: np.ndarray, odd: pd.Series) -> int:
    """`codes` give each row's place among the distinct values."""
    return int(np.isin(codes, np.flatnonzero(odd)).argmax()) + 1


def read_numbers(
    values: pd.Series, codes: np.ndarray, name: str, file_marks: Collection[str], notes: Notes
) -> pd.Series | None:
    """None if these distinct values are no numbers. With a censored result such as <5 they are tidied, but text."""
    if values.str.fullmatch(_PLAIN).all():  # most columns, which need none of the repairs below
        return _parsed(_with_point(values, values, codes, name, file_marks, notes))
    if values.str.fullmatch(_CODE).any():
        return None
    values = values.str.normalize("NFKC").str.replace("\u2212", "-").str.replace(_GROUPING, r"\1\2", regex=True)
    values = values.str.replace(r"^\(([\d.,]+)\)$", r"-\1", regex=True).str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    bare = values.str.replace(_CENSORING, "", regex=True)
    coded, censored = values.str.fullmatch(_CODE_OR_SLIP), bare != values
    number = max(bare.str.fullmatch(_POINT), bare.str.fullmatch(_COMMA), key=lambda fits: fits.sum()) & ~coded
    if number.all():
        values = _with_point(values, bare, codes, name, file_marks, notes)
        return values if censored.any() else _parsed(values)
    if _meant_as_numbers(values, number, coded, np.bincount(codes[codes >= 0])):
        raise InputError(
            f"Column '{name}' holds numbers, but row {first_row(codes, ~number)} does not (a typing slip, a leading "
            "zero or a unit?). Correct it, or list the column under table.text_columns."
        )
    return None


def is_censored(column: pd.Series) -> bool:
    """Whether a text column is one that `read_numbers` tidied."""
    values = column.dropna().drop_duplicates()
    bare = values.str.replace(_CENSORING, "", regex=True)
    return bool((bare != values).any() and bare.str.fullmatch(_POINT).all())


def _with_point(
    values: pd.Series, bare: pd.Series, codes: np.ndarray, name: str, file_marks: Collection[str], notes: Notes
) -> pd.Series:
    """With a decimal point and no grouping. `bare` are the values without their < or >."""
    marked = bare.str.contains("[.,]")
    if not marked.any():
        return values
    marks = {mark for mark, pattern in ((".", _POINT), (",", _COMMA)) if bare.str.fullmatch(pattern).all()}
    if len(marks) == 1:
        notes.decimal_marks |= marks
    else:
        sign = "comma" if bare.str.contains(",", regex=False).any() else "point"
        marks = set(file_marks) or ({"."} if sign == "point" else marks)
        if len(marks) > 1:
            raise UnclearMark(
                f"Column '{name}', row {first_row(codes, marked)}: the {sign} could mark decimals or thousands, and "
                "the other columns do not settle it. Save the file with commas between columns, decimal points and "
                "no thousands separators."
            )
    return values.str.replace(",", "") if marks == {"."} else values.str.replace(".", "").str.replace(",", ".")


def _parsed(values: pd.Series) -> pd.Series:
    whole = values.str.fullmatch(r"[+-]?\d{1,18}").all()
    numbers = pa.array(values.str.removeprefix("+")).cast(pa.int64() if whole else pa.float64())
    return pd.Series(np.asarray(numbers))


def _meant_as_numbers(values: pd.Series, number: pd.Series, coded: pd.Series, rows: np.ndarray) -> bool:
    """Whether the values that are no numbers are mistakes, and no sign of codes or labels."""
    odd = values[~number]
    most_slips = max(1, _SLIP_SHARE * rows.sum())
    # 0389 is at home among codes of three digits or more, however rare it is.
    if coded.any() and (rows[coded].sum() > most_slips or values.str.match(r"\d{3}").all()):
        return False
    if len(values) <= _MOST_BANDS and odd.str.fullmatch(_BAND).all():
        return False
    nearly = number | values.str.fullmatch(_DECORATED)
    if rows[nearly].sum() < 0.8 * rows.sum():
        return False
    return bool(nearly.sum() >= 4 or (rows[~number].sum() <= most_slips and odd.str.fullmatch(_SLIP).all()))
