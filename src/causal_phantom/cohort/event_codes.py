"""Which level of a column is the event. What is neither plain nor declared is left for the column plan to ask."""

import logging
import re
from collections.abc import Collection

import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.study import arm_label, arm_labels

logger = logging.getLogger(__name__)

CENSORED, EVENT, COMPETING = 0, 1, 2
_MOST_ENDINGS = 10
# Under such a name a 1 often means that nothing happened, as in CDISC's CNSR.
_NAMES_NO_EVENT = re.compile("(?<![a-z])cens(?!us)|censor|cnsr|alive|surviv|free", re.IGNORECASE)
_PLAIN = dict.fromkeys(["0", "no", "n", "false", "f"], CENSORED) | dict.fromkeys(["1", "yes", "y", "true", "t"], EVENT)


def is_yes_or_no(levels: Collection[str]) -> bool:
    return all(level.strip().casefold() in _PLAIN for level in levels)


def code_outcome(column: pd.Series, event_level: str, quiet: bool = False) -> pd.Series:
    """A two-level outcome as 1 for the event, and 0 for the other level."""
    labels = arm_labels(column)
    if (levels := labels.nunique()) != 2:
        raise InputError(
            f"--event-level needs an outcome with two levels, and '{column.name}' has {levels:,}. If it is a follow-up "
            "time, also give --event. If a number in it stands for a missing value, name that in columns.missing."
        )
    event = _find_level(event_level, labels.unique().tolist(), column)
    if not quiet:
        logger.info("  %s: recoded, to 1 for '%s' and 0 for the other level", column.name, event)
    return (labels == event).astype("int64")


def code_endings(
    column: pd.Series, event_level: str | None, censored: list[str] | None, quiet: bool = False
) -> pd.Series:
    """How each follow-up ended, as whole numbers; or as text, if that cannot be told."""
    labels = arm_labels(column)
    levels = sorted(labels.unique())
    if len(levels) > _MOST_ENDINGS:
        raise InputError(
            f"The event column '{column.name}' has {len(levels):,} different values. It must say how follow-up ended, "
            "such as 0 for censored and 1 for the event. The time itself is --outcome."
        )
    if event_level is None:
        codes = None if censored is not None or _NAMES_NO_EVENT.search(str(column.name)) else _plain_codes(levels)
    else:
        declared = None if censored is None else [_find_level(level, levels, column) for level in censored]
        codes = _declared_codes(levels, _find_level(event_level, levels, column), declared)
    if codes is None:
        return labels
    coded = labels.map(codes).astype("int64")
    if quiet:
        return coded
    counts = [f"{(coded == code).sum():,}" for code in (CENSORED, EVENT, COMPETING)]
    logger.info("  %s: %s censored (now 0), %s with the event (1), %s with a competing event (2)", column.name, *counts)
    return coded


def _plain_codes(levels: list[str]) -> dict[str, int] | None:
    if levels == ["0", "1", "2"]:
        return {level: int(level) for level in levels}
    return {level: _PLAIN[level.strip().casefold()] for level in levels} if is_yes_or_no(levels) else None


def _declared_codes(levels: list[str], event: str, censored: list[str] | None) -> dict[str, int] | None:
    """Every level that is neither the event nor censoring is a competing event."""
    others = [level for level in levels if level != event]
    if censored is None:
        if len(others) > 1 and (levels != ["0", "1", "2"] or event == "0"):
            return None
        censored = others[:1]
    if event in censored:
        raise InputError(f"The level '{event}' cannot be both --event-level and one of table.censored.")
    return {event: EVENT} | {level: CENSORED if level in censored else COMPETING for level in others}


def _find_level(given: str, levels: list[str], column: pd.Series) -> str:
    """The level that a user means, whatever its letter case, and whether it is written 1 or 1.0."""
    number = pd.to_numeric(given, errors="coerce")
    spellings = {given.strip().casefold(), *([] if pd.isna(number) else [arm_label(float(number))])}
    matches = [level for level in levels if level.strip().casefold() in spellings]
    if len(matches) > 1:
        raise InputError(f"Column '{column.name}' spells the level '{given}' in several ways. Make them one.")
    if not matches:
        raise InputError(f"Nobody has the level '{given}' in column '{column.name}'.")
    return matches[0]
