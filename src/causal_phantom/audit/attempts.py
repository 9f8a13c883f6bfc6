"""Counts the attempts made on a cohort, since reseeding until the gate passes weakens its evidence."""

import hashlib
from pathlib import Path

import click
import numpy as np
import pandas as pd


def count_attempt(cohort: pd.DataFrame, run_id: str) -> int | None:
    """This run's number among the user's runs on the same rows, or None where that cannot be recorded.

    The ledger is in the user's own folder, so that another output folder does not start the count again.
    It holds one hash of the whole cohort and the runs' ids.
    """
    rows = np.sort(pd.util.hash_pandas_object(cohort, index=False).to_numpy())
    folder = Path(click.get_app_dir("causal-phantom"), "attempts", hashlib.sha256(rows.tobytes()).hexdigest()[:32])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / run_id).touch()
        return len(list(folder.iterdir()))
    except OSError:
        return None
