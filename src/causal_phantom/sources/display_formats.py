"""SAS and Stata store a date as a count from 1960. Only its display format says that it is one, and in which unit."""

import re

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError

_STATA_UNITS = {"c": "ms", "C": "ms", "d": "day", "w": "week", "m": "month", "q": "quarter", "h": "half", "y": "year"}
# By the format's name without its width. The first match counts: DATETIME is no DATE.
_SAS_UNITS = {
    "second": r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|[BE]8601(D[NTXZ]|LX)|IS8601D[NTZ]"
    r"|NLDATM\w*|[A-Z]{3}DFDT",
    "clock": r"TIME|TIMEAMPM|TOD|HHMM|[BE]8601(T[MXZ]|LZ)|IS8601(T[MZ]|LZ)|NLTIM\w*",
    "day": r"DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|NENGO|MINGUO|H(EB)?DATE"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|WEEK(DAT[EX]|DAY|[UVW])|YYWEEK[UVW]|WORDDAT[EX]"
    r"|([BE]|IS)8601DA|NLDATE\w*|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)",
}
_SECONDS = {"ms": 0.001, "second": 1, "clock": 1, "day": 86400}
_MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12}
_EPOCH = pd.Timestamp("1960-01-01").as_unit("us")
_FURTHEST = 8040 * 366 * 86400  # seconds to the year 9999, which databases use for "no end"


def time_unit(display: str | None) -> str | None:
    """None for the format of a plain number."""
    if stata := re.match(r"%-?(?:t(.)|d)", display or ""):
        return _STATA_UNITS.get(stata[1] or "d")
    name = re.sub(r"\d*\.?\d*$", "", (display or "").strip().upper())
    return next((unit for unit, names in _SAS_UNITS.items() if re.fullmatch(names, name)), None)


def as_dates(column: pd.Series, unit: str) -> pd.Series:
    """A week, month or longer period becomes its first day."""
    counts = column.astype(float).fillna(0).to_numpy() - (1960 if unit == "year" else 0)
    rough = _SECONDS.get(unit) or 86400 * (7 if unit == "week" else 30 * _MONTHS[unit])
    if (far := np.abs(counts) * rough > _FURTHEST).any():
        raise InputError(f"Column '{column.name}' has a date format, but row {far.argmax() + 1} is no date.")
    if unit in _SECONDS:
        times = _EPOCH.to_datetime64() + np.round(counts * rough * 1e6).astype("timedelta64[us]")
    else:
        whole = np.floor(counts).astype("int64")
        # Stata starts each year's 52 weeks on 1 January.
        months, days = (whole // 52 * 12, whole % 52 * 7) if unit == "week" else (whole * _MONTHS[unit], whole * 0)
        times = np.datetime64("1960-01") + months.astype("timedelta64[M]") + days.astype("timedelta64[D]")
    dates = pd.Series(times.astype("datetime64[us]"), column.index).where(column.notna())
    return dates.dt.time if unit == "clock" else dates
