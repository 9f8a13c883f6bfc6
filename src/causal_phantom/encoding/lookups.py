"""Columns that others fix exactly, as a ZIP code fixes its area's statistics."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.categorical import CategoricalCodec, Level, as_level, take_levels

# Rules of thumb, chosen by trial on the benchmark tables.
_MOST_RARE_KEYS = 0.25
_MOST_GROWTH = 1.5
_SCREENING_ROWS = 2000


class LookupCodec(BaseModel):
    key: str
    levels: list[Level]
    text: bool

    @classmethod
    def fit(cls, values: np.ndarray, key: str, key_values: np.ndarray, key_codec: CategoricalCodec) -> Self:
        firsts = np.flatnonzero(~pd.Index(key_values).duplicated())
        by_key = {as_level(key_values[row]): as_level(values[row]) for row in firsts}
        levels = [by_key.get(level) for level in key_codec.levels]
        return cls(key=key, levels=levels, text=values.dtype == object)

    def decode(self, key_codes: np.ndarray) -> np.ndarray:
        return take_levels(self.levels, key_codes, self.text)


class _Codes:
    """Each column's values as numbered levels."""

    def __init__(self, columns: dict[str, np.ndarray], keep: set[str]) -> None:
        self.names = list(columns)
        self.table = np.array(
            [pd.factorize(values, use_na_sentinel=False)[0] for values in columns.values()], np.int32
        ).T
        counts = [np.bincount(column) for column in self.table.T]
        self.unusual = np.array([len(self.table) - count.max() for count in counts])
        """For each column, the people who do not hold its commonest value."""
        self.free = (self.unusual >= MIN_PEOPLE) & ~np.isin(self.names, list(keep))
        usable = [
            key
            for key in np.flatnonzero(self.unusual >= MIN_PEOPLE)
            if _rare(counts[key]) < _MOST_RARE_KEYS * len(self.table)
        ]
        self.keys = sorted(map(int, usable), key=lambda key: -len(counts[key]))

    def exceptions(self, key: int, candidates: np.ndarray, rows: int | None) -> np.ndarray:
        """For each candidate, the share of people who differ from the first holder of their key."""
        keys = self.table[:rows, key]
        first_holder = np.unique(keys, return_index=True)[1][keys]
        return (self.table[:rows, candidates] != self.table[np.ix_(first_holder, candidates)]).mean(0)


def _rare(counts: np.ndarray) -> int:
    return int(counts[counts < MIN_PEOPLE].sum())


def find_lookups(columns: dict[str, np.ndarray], keep: set[str]) -> dict[str, str]:
    """Each column that another one fixes, with that key. The columns in `keep` are never replaced."""
    codes, found = _Codes(columns, keep), dict[str, str]()
    for key in codes.keys:
        if codes.names[key] in found:
            continue
        candidates = np.setdiff1d(np.flatnonzero(codes.free), [key])
        for rows in (200, _SCREENING_ROWS, None):  # most pairs fail on the first few rows
            if len(candidates):
                candidates = candidates[codes.exceptions(key, candidates, rows) == 0]
        found |= {codes.names[column]: codes.names[key] for column in candidates}
        codes.free[candidates] = False
        codes.free[key] &= not len(candidates)
    return found


def find_joint_keys(columns: dict[str, np.ndarray], keep: set[str]) -> dict[str, list[str]]:
    """Groups of columns that take few values together, though none of them fixes the others: rounded
    statistics of an area that the table does not name. Each group gets a made-up key."""
    codes, found = _Codes(columns, keep), {}
    for key in codes.keys:
        joint = codes.table[:, key].astype(np.int64)
        levels, members = joint.max() + 1, [key]
        if not codes.free[key] or levels < MIN_PEOPLE:
            continue
        candidates = np.setdiff1d(np.flatnonzero(codes.free), [key])
        near = codes.exceptions(key, candidates, _SCREENING_ROWS) <= 0.25 * codes.unusual[candidates] / len(joint)
        for column in candidates[near]:
            finer = pd.factorize(joint * len(joint) + codes.table[:, column])[0]
            newly_rare = _rare(np.bincount(finer)) - _rare(np.bincount(joint))
            if finer.max() < _MOST_GROWTH * levels and newly_rare <= 0.02 * codes.unusual[column]:
                joint, members = finer, [*members, column]
        if joint.max() >= levels:
            names = [codes.names[member] for member in members]
            found["\x1f".join(names)] = names
            codes.free[members] = False
    return found


def with_joint_keys(columns: dict[str, np.ndarray], joint: dict[str, list[str]]) -> dict[str, np.ndarray]:
    hashes = {
        key: pd.util.hash_pandas_object(pd.DataFrame({name: columns[name] for name in names}), index=False)
        for key, names in joint.items()
    }
    return {
        key: (values.to_numpy() >> 12).astype(float) for key, values in hashes.items()
    } | columns  # 52 bits fit a float
