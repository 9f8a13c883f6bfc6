"""A column of text cells as numbers, dates or labels. Where it could be two things, the user decides."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.sources.notes import Notes
from causal_phantom.sources.numerals import first_row, read_numbers

_DASHES = {"-", "\u2013", "\u2014"}
# "None" is not here: it is a common name for the control arm.
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", ".", "?", *_DASHES}
_POSITIVE = r"\++|\+/?-|-/\+|±"
_PARTIAL_DATE = r"\d{4}(?:-\d\d|---\d\d)?|--\d\d-\d\d"
_DATE = (
    r"(?:\d{1,4}[-/. ]+(?:\d{1,2}|[A-Za-z]{3,9})[-/., ]+\d{1,4}"
    r"|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}|\d{2}[A-Za-z]{3}\d{4})(?:[T ].*)?"
)
_DAYS = ["%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d%b%Y"]
_SHORT_DAYS = ["%d %m %y", "%m %d %y", "%d %b %y"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def typed_column(
    cells: pd.Series, as_text: bool = False, file_marks: Collection[str] = (), notes: Notes | None = None
) -> pd.Series:
    """`file_marks` are the decimal marks that the file may use. They settle a column such as 7.200."""
    codes, distinct = pd.factorize(cells)
    values, name, notes = pd.Series(distinct, dtype="str"), str(cells.name), notes or Notes()
    present = ~_gaps(values)
    notes.missing[name] = _rows(codes, ~present & (values != "").to_numpy())
    values = values[present].reset_index(drop=True)
    codes = np.append(np.where(present, present.cumsum() - 1, -1), -1)[codes]
    if values.empty:
        return pd.Series(np.nan, index=cells.index)
    typed = values if as_text or _has_partial_dates(values) else read_numbers(values, codes, name, file_marks, notes)
    if typed is None:
        typed = read_dates(values, name, codes)
    if typed is None:
        typed = _labels(values, codes) if notes.merge_spellings else values
        notes.merged[name] = _rows(codes, (typed != values).to_numpy())
    return pd.Series(typed.array.take(codes, allow_fill=True), cells.index)


def _rows(codes: np.ndarray, chosen: np.ndarray) -> int:
    return int(chosen[codes[codes >= 0]].sum())


def _gaps(values: pd.Series) -> np.ndarray:
    """A dash is a negative result beside + or a dipstick's 2+, and a gap elsewhere."""
    gaps, dashes = values.str.lower().isin(MISSING), values.isin(_DASHES)
    if dashes.any():
        graded = values.str.fullmatch(r"[1-4]\+").any() and not values.str.fullmatch(r"[\d.,]*\d").any()
        if graded or values.str.fullmatch(_POSITIVE).any():
            gaps &= ~dashes
    return gaps.to_numpy()


def _has_partial_dates(values: pd.Series) -> bool:
    """CDISC leaves off a day or month that is not known, and no calendar day can stand for that."""
    full = values.str.match(r"\d{4}-\d\d-\d\d")
    return bool(full.any() and not full.all() and values[~full].str.fullmatch(_PARTIAL_DATE).all())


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
        place = "some value" if codes is None else f"row {first_row(codes, odd)}"
        raise InputError(f"Column '{name}' holds dates, but {place} is not one. Use YYYY-MM-DD.")
    if not all(reading.equals(complete[0]) for reading in complete):
        raise InputError(f"The dates in column '{name}' could have the day or the month first. Use YYYY-MM-DD.")
    if not values.str.contains(r"\d{4}").all():
        raise InputError(f"The dates in column '{name}' have two-digit years, so no century. Use YYYY-MM-DD.")
    return complete[0].astype("datetime64[us]")


def _labels(values: pd.Series, codes: np.ndarray) -> pd.Series:
    """Spellings that differ only in letter case, spacing, a final stop or Unicode form become the commonest of them."""
    by_use = values.iloc[np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")]
    folded = by_use.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True)
    return by_use.groupby(folded.str.replace(r"([a-z]{2})\.$", r"\1", regex=True)).transform("first").sort_index()
