"""The flags of a wide file at one byte for each cell. As text or as 64-bit numbers they would not fit in memory."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from causal_phantom.core.limits import MANY_FLAGS
from causal_phantom.stats.flags import many_flags

_SPELLINGS = (("0", "1", np.int8), ("0.0", "1.0", np.int8), ("false", "true", np.bool_))


def as_bytes(flag: pd.Series) -> pd.Series:
    return flag.astype(bool if flag.dtype.kind == "b" else np.int8)


def with_byte_flags(table: pd.DataFrame) -> pd.DataFrame:
    wider = {name: as_bytes(table[name]) for name in many_flags(table) if table[name].dtype not in (np.int8, bool)}
    return pd.DataFrame(dict(table.items()) | wider) if wider else table


def flags_in_text(cells: pd.DataFrame, as_text: Collection[str]) -> dict[str, pd.Series]:
    """The flags among columns of text, or none if they are few."""
    flags = {}
    for name, column in cells.items() if cells.shape[1] > MANY_FLAGS else ():
        if column.dtype not in ("str", "category") or name.casefold() in as_text or column.hasnans:
            continue
        coded = pd.Categorical(column)
        held = np.bincount(coded.codes, minlength=len(coded.categories)) > 0
        words = np.array([word.lower() for word in coded.categories], object)
        for no, yes, dtype in _SPELLINGS:
            if set(words[held]) <= {no, yes}:
                flags[name] = pd.Series((words == yes).astype(dtype)[coded.codes], cells.index)
    return flags if len(flags) > MANY_FLAGS else {}
