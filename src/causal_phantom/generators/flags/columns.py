"""Takes the flags out of a wide table, and puts drawn ones back."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.stats.flags import many_flags

FLAG_COUNT = "(number of flags)"
"""Stands in for the flags among the other columns, so that the generator links it to them as it links any number."""

NEVER_DRAWN = f"flags that under {MIN_PEOPLE} people hold, left at 0"
ALWAYS_DRAWN = f"flags that under {MIN_PEOPLE} people lack, set to 1"


def flags_apart(frame: pd.DataFrame, treatment: str | None) -> list[str]:
    """The columns that bypass the encoder. Only a wide table has any."""
    return [name for name in many_flags(frame) if name != treatment]


def without_flags(frame: pd.DataFrame, flags: Sequence[str]) -> pd.DataFrame:
    """The other columns, and each person's number of flags."""
    if not flags:
        return frame
    count = np.zeros(len(frame), np.int64)
    for name in flags:
        count += frame[name].to_numpy(bool)
    return frame.drop(columns=list(flags)).assign(**{FLAG_COUNT: count})


def with_flags(others: pd.DataFrame, held: np.ndarray, dtypes: dict[str, str], order: Collection[str]) -> pd.DataFrame:
    """`held` is [flag, person], in the order of `dtypes`."""
    names, kinds = np.array(list(dtypes), object), np.array(list(dtypes.values()))
    parts = [
        pd.DataFrame(held[kinds == kind].T, others.index, names[kinds == kind]).astype(str(kind))
        for kind in np.unique(kinds)
    ]
    return pd.concat([others, *parts], axis=1)[list(order)]


def flag_losses(frame: pd.DataFrame, flags: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each kind of loss, the number of values in each flag that no synthetic row can have."""
    holders = {name: int(frame[name].sum()) for name in flags}
    return {
        NEVER_DRAWN: {name: count for name, count in holders.items() if count < MIN_PEOPLE},
        ALWAYS_DRAWN: {name: len(frame) - count for name, count in holders.items() if len(frame) - count < MIN_PEOPLE},
    }
