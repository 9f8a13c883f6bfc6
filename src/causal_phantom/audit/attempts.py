"""Counts the attempts made on a cohort, since reseeding until the gate passes weakens its evidence."""

import hashlib
from pathlib import Path
from typing import NamedTuple, Self

import click
import numpy as np
import pandas as pd

from causal_phantom.audit.results import Audit


class Attempt(NamedTuple):
    """One audit of one cohort, each known only by a hash."""

    cohort: str
    audit: str

    @classmethod
    def of(cls, cohort: pd.DataFrame, audit: Audit) -> Self:
        rows = np.sort(pd.util.hash_pandas_object(cohort, index=False).to_numpy())
        return cls(_hash(rows.tobytes()), _hash(audit.model_dump_json(exclude={"judged_on"}).encode()))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def ledger_folder() -> Path:
    return Path(click.get_app_dir("causal-phantom"), "attempts")


def count_attempt(attempt: Attempt) -> int | None:
    """Enters it in the ledger, and returns how many the cohort now has, or None where that cannot be recorded.

    The ledger is in the user's own folder, so that another output folder does not start the count again.
    """
    folder = ledger_folder() / attempt.cohort
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / attempt.audit).touch()
        return len(list(folder.iterdir()))
    except OSError:
        return None
