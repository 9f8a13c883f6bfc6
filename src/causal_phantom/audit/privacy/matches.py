"""Attacks that need values to match exactly: copies and singling out."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.audit.tables import Tables
from causal_phantom.core.seeds import some_rows
from causal_phantom.stats.intervals import TrainVersusHoldout

_PREDICATE_SETS = 60
_PREDICATES_EACH = 50


class SinglingOut(BaseModel):
    attempted: int
    completed: int
    isolated: TrainVersusHoldout


def row_keys(matrix: np.ndarray) -> np.ndarray:
    # Single precision, so that a value saved with fewer digits still matches.
    values = np.where(np.isnan(matrix), np.inf, matrix + 0.0).astype(np.float32)
    return pd.util.hash_pandas_object(pd.DataFrame(values), index=False).to_numpy()


def count_among(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    return pd.Series(among).value_counts(sort=False).reindex(keys, fill_value=0).to_numpy()


def exact_copies(tables: Tables, ignored: Collection[str]) -> TrainVersusHoldout:
    """The share of people whose row is in the synthetic table. A fresh outcome (`ignored`) hides no copy."""
    columns = [position for position, name in enumerate(tables.space.columns) if name not in ignored]
    train, holdout, synthetic = (
        row_keys(matrix[:, columns]) ^ flags
        for matrix, flags in zip(tables.mixed, tables.rare.keys(ignored), strict=True)
    )
    return TrainVersusHoldout.of_shares(count_among(train, synthetic) > 0, count_among(holdout, synthetic) > 0)


def singling_out(tables: Tables, rng: np.random.Generator) -> SinglingOut:
    """Does a combination of values that one synthetic row alone has pick out exactly one real person?"""
    mixed, size, width = tables.mixed, tables.equal_size, len(tables.space.columns)
    train, holdout = [], []
    for _ in range(_PREDICATE_SETS):
        columns = some_rows(width, int(rng.integers(3, 9)), rng)
        keys = pd.Series(row_keys(mixed.synthetic[:, columns])).drop_duplicates(keep=False).to_numpy()
        predicates = keys[some_rows(len(keys), _PREDICATES_EACH, rng)]
        train.append(count_among(predicates, row_keys(mixed.train[:size, columns])) == 1)
        holdout.append(count_among(predicates, row_keys(mixed.holdout[:size, columns])) == 1)
    hits = np.concatenate(train), np.concatenate(holdout)
    if not len(hits[0]):
        raise ArithmeticError("no synthetic row is unique, so no predicate could be built")
    return SinglingOut(
        attempted=_PREDICATE_SETS * _PREDICATES_EACH,
        completed=len(hits[0]),
        isolated=TrainVersusHoldout.of_shares(*hits),
    )
