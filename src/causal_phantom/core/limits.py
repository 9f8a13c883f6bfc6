"""Sizes past which input is refused at once, and not after an hour or a crash."""

from collections.abc import Mapping

from causal_phantom.core.errors import InputError

MOST_COLUMNS = 20_000
MOST_OTHER_COLUMNS = 2000
"""Of those that are not flags. Each is modelled alone, whereas flags share one model."""
MANY_FLAGS = 150
"""A table with more flags than this is wide. In any other table a flag is a column like the rest."""
MOST_CELLS = 2_000_000_000
MOST_LEVELS = 8000
"""Of all categorical columns together, without the flags of a wide table."""
MOST_ARMS = 100
MOST_NUMBERED_ARMS = 12
"""A treatment with more numbers than this is taken for a measurement, unless the user says otherwise."""
MOST_RELEASED_ROWS = 5_000_000
MOST_PRIVATE_COLUMNS, MOST_PRIVATE_ARMS = 200, 30
"""Under differential privacy."""


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"The table has {columns:,} columns; the limit is {MOST_COLUMNS:,}.")


def check_size(rows: int, columns: int) -> None:
    check_width(columns)
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"The table has {rows:,} rows and {columns:,} columns; the limit is {MOST_CELLS:,} cells. "
            "Take a sample of the rows, or leave out the rarest flags."
        )


def check_other_columns(columns: int) -> None:
    if columns > MOST_OTHER_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns that are not flags; the limit is {MOST_OTHER_COLUMNS:,}. "
            "A flag holds only 0 and 1, or true and false, and has no gaps."
        )


def check_levels(levels: Mapping[str, int]) -> None:
    """`levels` are counts, by column."""
    if (total := sum(levels.values())) > MOST_LEVELS:
        raise InputError(
            f"The categorical columns have {total:,} levels in all; the limit is {MOST_LEVELS:,}. "
            f"'{max(levels, key=levels.__getitem__)}' has the most: group its levels or drop it."
        )
