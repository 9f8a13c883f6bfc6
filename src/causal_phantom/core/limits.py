"""Sizes past which input is refused at once, and not after an hour or a crash."""

from causal_phantom.core.errors import InputError

MOST_COLUMNS = 2000
MOST_LEVELS = 8000
"""Of all categorical columns together."""
MOST_ARMS = 100
MOST_NUMBERED_ARMS = 12
"""A treatment with more numbers than this is taken for a measurement, unless the user says otherwise."""
MOST_RELEASED_ROWS = 5_000_000


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"The table has {columns:,} columns; the limit is {MOST_COLUMNS:,}.")
