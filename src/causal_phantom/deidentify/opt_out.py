"""People who opted out or have special protection. They leave before anything else is done."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from causal_phantom.columns import names
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import find_column
from causal_phantom.core.study import Decision
from causal_phantom.deidentify.decision import Change, account, groups_of


def find_opt_outs(
    path: str | None, read_people: Callable[[], pd.DataFrame], key: str | None
) -> tuple[list[object], list[Decision]]:
    """The ids to leave out, as the source spells them, and the decision for the report."""
    listed = read_opt_outs(path)
    if not listed:
        return [], []
    if key is None:
        raise InputError("An opt-out list needs the table's id column: set table.roles.id (--id).")
    people = read_people()
    ids = people[find_column(key, people.columns)]
    change = remove_opt_outs(ids, listed)
    demographics = [name for name in people if names.mentions(name, names.SEX | names.DEMOGRAPHIC)]
    return ids[change.touched].tolist(), [account(change, change.touched, groups_of(people, demographics, None))]


def read_opt_outs(path: str | None) -> set[str]:
    """One id on each line. A header or further columns do no harm: they match nobody."""
    if path is None:
        return set()
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):
        raise InputError(f"The opt-out list '{path}' is missing or is not UTF-8 text.") from None
    listed = {_plain(re.split(r"[,;\t]", line)[0]) for line in text.splitlines()} - {""}
    if not listed or "\0" in text:
        raise InputError(f"The opt-out list '{path}' is empty or is not UTF-8 text.")
    return listed


def _plain(value: object) -> str:
    """A spreadsheet drops leading zeros and adds decimals. Missing an opt-out is worse than over-matching."""
    text = str(value).strip().strip("\"'").strip().casefold()
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", text)


def remove_opt_outs(ids: pd.Series, listed: set[str]) -> Change:
    touched = ids.map(_plain).isin(listed)
    if not touched.any():
        raise InputError(f"No id on the opt-out list is in column '{ids.name}'. Is it the right list?")
    return Change(
        name="Opt-outs",
        action="People on the opt-out or special-protection list were removed before anything else.",
        cost="People who opt out may differ from those who stay, so prevalences can be biased.",
        touched=touched,
        removes=True,
    )
