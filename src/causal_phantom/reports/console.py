"""What a run says, as it goes, about the people, columns and values that it loses."""

import logging
import textwrap
from collections import defaultdict

import pandas as pd

from causal_phantom.core.limits import MANY_FLAGS
from causal_phantom.core.study import Decision, Step

logger = logging.getLogger(__name__)

_MOST_NAMED = 8
_SHORT_LINE, _LONG_LINE = 160, 1000


def log_people_left_out(steps: list[Step]) -> None:
    for step in steps:
        if step.removed:
            logger.info("  %s left out, %s remain: %s", f"{step.removed:,}", f"{step.remaining:,}", step.step)


def log_values_lost(what: str, counts: dict[str, int]) -> None:
    if largest := sorted((item for item in counts.items() if item[1]), key=lambda item: -item[1]):
        named = ", ".join(f"{name} ({count:,})" for name, count in largest[:_MOST_NAMED])
        others = f" and {len(largest) - _MOST_NAMED} more columns" if len(largest) > _MOST_NAMED else ""
        logger.info("  %s: %s values, in %s%s", what, f"{sum(counts.values()):,}", named, others)


def log_decisions(decisions: list[Decision]) -> None:
    by_reason = defaultdict(list)
    for decision in decisions:
        for column, reason in decision.columns.items():
            if column not in decision.values:
                by_reason[reason].append(column)
        log_values_lost(f"{decision.name} pooled", decision.values)
    for reason, columns in by_reason.items():
        hint = " (to overrule: deidentify.keep)" if reason.startswith("dropped: its") else ""
        logger.info("  %s: %s%s", _shortened(columns, "the private report"), reason, hint)
    if unnamed := sum(len(decision.unnamed) for decision in decisions):
        logger.info("  Columns dropped for flagging something rare: %d (the private report names them)", unnamed)


def log_columns(columns: pd.DataFrame) -> None:
    for evidence, names in columns[columns["evidence"].str.contains("code|order")].groupby("evidence")["column"]:
        logger.info("  %s: %s", _shortened(names.tolist(), "private/columns.csv"), evidence)
    for (role, kind), names in columns.groupby(["role", "type"], sort=False)["column"]:
        logger.info("  %s, %s: %s", role, kind, _shortened(names.tolist(), "private/columns.csv"))


def _shortened(columns: list[str], full_list: str) -> str:
    ending = f" ... ({len(columns)} in all; {full_list} lists them)"
    width = _SHORT_LINE if len(columns) > MANY_FLAGS else _LONG_LINE
    return textwrap.shorten(", ".join(columns), width, placeholder=ending)
