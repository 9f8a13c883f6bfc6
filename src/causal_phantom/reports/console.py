"""What a run says about the columns, as it goes."""

import logging
import textwrap
from collections import defaultdict

import pandas as pd

from causal_phantom.core.study import Decision

logger = logging.getLogger(__name__)


def log_decisions(decisions: list[Decision]) -> None:
    by_reason = defaultdict(list)
    for decision in decisions:
        for column, reason in decision.columns.items():
            by_reason[reason].append(column)
    for reason, columns in by_reason.items():
        hint = " (to overrule: deidentify.keep)" if reason.startswith("dropped: its") else ""
        logger.info("  %s: %s%s", _shortened(columns, "the private report"), reason, hint)
    if unnamed := sum(len(decision.unnamed) for decision in decisions):
        logger.info("  Columns dropped for flagging something rare: %d (the private report names them)", unnamed)


def log_columns(columns: pd.DataFrame) -> None:
    for (role, kind), names in columns.groupby(["role", "type"], sort=False)["column"]:
        logger.info("  %s, %s: %s", role, kind, _shortened(names.tolist(), "private/columns.csv"))


def _shortened(columns: list[str], full_list: str) -> str:
    ending = f" ... ({len(columns)} in all; {full_list} lists them)"
    return textwrap.shorten(", ".join(columns), 1000, placeholder=ending)
