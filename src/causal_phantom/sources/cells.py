"""A column of text cells as numbers, dates or labels. Where it could be two things, the user decides."""

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError

# "None" is not here: it is a common name for the control arm.
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", ".", "?", "-"}
_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_COMMA = r"[+-]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?(?:[eE][+-]?\d+)?"
_GROUPING = "(?P<before>\\d)[ '\u2019](?P<after>\\d{3})"
_DECORATED = r"-?[$€£¥] ?-?[\d.,]+|-?[\d.,]+ ?[$€£¥%]"
_CODE = r"0\d.*|[A-Za-z]\d[\dA-Za-z.]*|\d{16,}|\d{5}-\d{4}"
_DATE = (
    r"(?:\d{1,4}[-/. ]+(?:\d{1,2}|[A-Za-z]{3,9})[-/., ]+\d{1,4}"
    r"|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}|\d{2}[A-Za-z]{3}\d{4})(?:[T ].*)?"
)
_DAYS = ["%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d%b%Y"]
_SHORT_DAYS = ["%d %m %y", "%m %d %y", "%d %b %y"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def typed_column(cells: pd.Series, as_text: bool = False) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    values, name = pd.Series(distinct, dtype="str"), str(cells.name)
    present = ~values.str.casefold().isin(MISSING).to_numpy()
    values = values[present].reset_index(drop=True)
    codes = np.append(np.where(present, present.cumsum() - 1, -1), -1)[codes]
    if values.empty:
        return pd.Series(np.nan, index=cells.index)
    typed = values if as_text else _numbers(values, codes, name)
    if typed is None:
        typed = read_dates(values, name, codes)
    if typed is None:
        typed = _labels(values, codes)
    return pd.Series(typed.array.take(codes, allow_fill=True), cells.index)


def _first_row(codes: np.ndarray, odd: pd.Series) -> int:
    return int(np.isin(codes, np.flatnonzero(odd)).argmax()) + 1


def _numbers(values: pd.Series, codes: np.ndarray, name: str) -> pd.Series | None:
    if values.str.fullmatch(_CODE).any():  # leading zeros and letters mean a code, such as 0389 or V27
        return None
    values = values.str.normalize("NFKC").str.replace("\u2212", "-").str.replace(_GROUPING, r"\1\2", regex=True)
    values = values.str.replace(r"^\(([\d.,]+)\)$", r"-\1", regex=True).str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    point, comma = values.str.fullmatch(_POINT), values.str.fullmatch(_COMMA)
    if point.all() and comma.all() and values.str.contains(",").any():
        raise InputError(
            f"Column '{name}', row {_first_row(codes, values.str.contains(','))}: the comma could mark decimals or "
            "thousands. Save numbers without thousands separators and with a decimal point."
        )
    if point.all():
        return pd.to_numeric(values.str.replace(",", ""))
    if comma.all():
        return pd.to_numeric(values.str.replace(".", "").str.replace(",", "."))
    number = max(point, comma, key=lambda fits: fits.sum())
    nearly = number | values.str.fullmatch(_DECORATED)
    if nearly.sum() >= 4 and nearly.to_numpy()[codes[codes >= 0]].mean() >= 0.8:
        raise InputError(
            f"Column '{name}' holds numbers, but row {_first_row(codes, ~number)} does not (a unit, or a limit such "
            "as <5?). Correct it, or list the column under table.text_columns."
        )
    return None


def read_dates(values: pd.Series, name: str, codes: np.ndarray | None = None) -> pd.Series | None:
    """None if these distinct values are no dates. `codes` give each row's value, so that a message can name a row."""
    datelike = values.str.fullmatch(_DATE)
    if datelike.mean() < 0.8:
        return None
    if values.str.match(r"\d{4}-").all():
        # The clock time as written is what night and weekend flags need, so an offset is left off.
        local = values.str.replace(r"(?P<time>:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d:?\d\d)$", r"\1", regex=True)
        readings = [pd.to_datetime(local, format="ISO8601", errors="coerce")]
    else:
        spaced = values.str.replace(r"[-/., ]+", " ", regex=True)
        readings = []
        for day in (*_DAYS, *_SHORT_DAYS):
            if any(pd.to_datetime(spaced[:20], format=day + time, errors="coerce").notna().any() for time in _TIMES):
                options = [pd.to_datetime(spaced, format=day + time, errors="coerce") for time in _TIMES]
                readings.append(pd.concat(options, axis=1).max(axis=1))
    complete = [reading for reading in readings if reading.notna().all()]
    if not complete:
        odd = min((reading.isna() for reading in readings), key=lambda gaps: gaps.sum(), default=datelike)
        place = "some value" if codes is None else f"row {_first_row(codes, odd)}"
        raise InputError(f"Column '{name}' holds dates, but {place} is not one. Use YYYY-MM-DD.")
    if not all(reading.equals(complete[0]) for reading in complete):
        raise InputError(f"The dates in column '{name}' could have the day or the month first. Use YYYY-MM-DD.")
    if not values.str.contains(r"\d{4}").all():
        raise InputError(f"The dates in column '{name}' have two-digit years, so no century. Use YYYY-MM-DD.")
    return complete[0].astype("datetime64[us]")


def _labels(values: pd.Series, codes: np.ndarray) -> pd.Series:
    """Spellings that differ only in letter case or spacing become the commonest of them."""
    by_use = values.iloc[np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")]
    return by_use.groupby(by_use.str.casefold().str.replace(r"\s+", " ", regex=True)).transform("first").sort_index()
