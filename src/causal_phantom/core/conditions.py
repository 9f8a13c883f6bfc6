"""Criteria, rules and sampling conditions: SQL expressions over the columns of one row."""

from contextlib import suppress

import duckdb
import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError


def holds(frame: pd.DataFrame, condition: str, *, if_unknown: bool) -> np.ndarray:
    """Whether each row meets `condition`; `if_unknown` answers where a missing value leaves it open."""
    # Conditions are stored with models, so they must not be able to touch files or the network.
    with duckdb.connect(config={"enable_external_access": False, "threads": 1}) as connection:
        try:
            result = connection.from_df(frame).select(duckdb.SQLExpression(condition))
            if [str(kind) for kind in result.types] != ["BOOLEAN"]:
                raise InputError(f'The condition "{condition}" is not a true-or-false expression.')
            answers = result.df().iloc[:, 0]
        except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
            raise InputError(f'Cannot read the condition "{condition}": {str(error).splitlines()[0]}') from None
        except duckdb.Error:
            # DuckDB's own message would quote a patient's value.
            raise InputError(f'The condition "{condition}" does not fit the types of its columns.') from None
    if len(answers) != len(frame):
        raise InputError(f'The condition "{condition}" must be about one row at a time.')
    return answers.astype("boolean").fillna(if_unknown).to_numpy(bool)


def columns_in(condition: str) -> set[str]:
    """The names that a valid condition reads, case-folded as SQL compares them."""
    import sqlglot

    tree = sqlglot.parse_one(condition, dialect="duckdb")
    return {column.name.casefold() for column in tree.find_all(sqlglot.exp.Column)}


def is_about_one_row(condition: str) -> bool:
    """A window or a subquery lets other rows decide."""
    import sqlglot

    return sqlglot.parse_one(condition, dialect="duckdb").find(sqlglot.exp.Window, sqlglot.exp.Query) is None


def rules_that_hold(frame: pd.DataFrame, conditions: list[str]) -> list[str]:
    """Those of `conditions` that still make sense for `frame`, whose columns may have been dropped or changed."""
    kept = []
    for condition in conditions:
        with suppress(InputError):
            if holds(frame, condition, if_unknown=True).all():
                kept.append(condition)
    return kept
