"""Tables as Stata files, whose variables have short, plain names."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.stats.flags import many_flags

_LONGEST_NAME, _LONGEST_LABEL = 32, 80
_UNICODE_FORMAT = 118  # Stata 14 and later
# Stata's own, and those of Mata, which pandas would rename too.
_RESERVED = re.compile(
    "aggregate|array|boolean|break|byte|case|catch|class|colvector|complex|const|continue|default|delegate|delete|do"
    "|double|else|eltypedef|end|enum|explicit|export|external|float|for|friend|function|global|goto|if|in|inline|int"
    r"|local|long|NULL|pragma|protected|quad|rowvector|short|str\d+|strL|typedef|typename|using|virtual|with"
)
_PLAIN = re.compile(rf"[A-Za-z][A-Za-z0-9_]{{0,{_LONGEST_NAME - 1}}}")


def stata_names(columns: Iterable[str]) -> dict[str, str]:
    """A distinct, valid name for each column. A name that is valid already is kept."""
    columns = list(dict.fromkeys(columns))
    names = {name: name for name in columns if _is_valid(name)}
    taken = set(names)
    for column in (name for name in columns if not _is_valid(name)):
        stem = re.sub(r"[^A-Za-z0-9]+", "_", column).strip("_")[:_LONGEST_NAME]
        stem = stem if _is_valid(stem) else f"v_{stem}"[:_LONGEST_NAME]
        name, count = stem, 1
        while name in taken:
            count += 1
            name = f"{stem[: _LONGEST_NAME - 1 - len(str(count))]}_{count}"
        names[column] = name
        taken.add(name)
    return names


def _is_valid(name: str) -> bool:
    return bool(_PLAIN.fullmatch(name)) and not _RESERVED.fullmatch(name)


def write_stata(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    """One .dta file for each table. Where names had to change, names.csv lists them."""
    names = stata_names(column for table in tables.values() for column in table)
    for title, table in tables.items():
        flags = set(many_flags(table))
        columns = {name: table[name].astype("int8") if name in flags else _storable(table[name]) for name in table}
        pd.DataFrame(columns).rename(columns=names).to_stata(
            folder / f"{title}.dta",
            write_index=False,
            version=_UNICODE_FORMAT,
            variable_labels={names[name]: name[:_LONGEST_LABEL] for name in table},
        )
    if changed := [(column, name) for column, name in names.items() if column != name]:
        write_csv(pd.DataFrame(changed, columns=["column", "stata_name"]), folder / "names.csv")


def _storable(column: pd.Series) -> pd.Series:
    """Stata has numbers, times without a zone, and text, in which an empty string is a missing value."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    kind = pd.api.types.infer_dtype(column)
    if kind == "datetime64":
        return column.dt.tz_localize(None)
    is_number = kind in ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
    if is_number and not (kind == "integer" and column.dropna().abs().max() > 2**53):  # a float would lose digits
        return column.astype("Float64").astype(float)
    return column.astype("str").fillna("").astype(object)
