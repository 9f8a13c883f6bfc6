"""People who opted out or have special protection. They leave before anything else is done."""

import logging
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from causal_phantom.columns import names
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import find_column
from causal_phantom.core.study import Decision
from causal_phantom.deidentify.decision import Change, account, groups_of
from causal_phantom.deidentify.opt_out_list import plain_id, read_opt_outs

logger = logging.getLogger(__name__)


def find_opt_outs(
    path: str | None, read_people: Callable[[], pd.DataFrame], key: str | None
) -> tuple[list[object], list[Decision]]:
    """The ids to leave out, as the source spells them, and the decision for the report."""
    if path is None:
        return [], []
    if key is None:
        raise InputError("An opt-out list needs the table's id column: set table.roles.id (--id).")
    people = read_people()
    ids = people[find_column(key, people.columns)]
    change = remove_opt_outs(ids, path)
    demographics = [name for name in people if names.mentions(name, names.SEX | names.DEMOGRAPHIC)]
    return ids[change.touched].tolist(), [account(change, change.touched, groups_of(people, demographics, None))]


def remove_opt_outs(ids: pd.Series, path: str) -> Change:
    plain = ids.astype(object).map(plain_id, na_action="ignore")
    known = set(plain.dropna())
    listed = read_opt_outs(Path(path), str(ids.name), known)
    if listed.isdisjoint(known):
        raise InputError(f"No id on the opt-out list is in column '{ids.name}'. Is it the right list?")
    unmatched = len(listed - known)
    level = logging.WARNING if unmatched else logging.INFO
    logger.log(level, "  Opt-out list: %s ids, of which %s matched nobody", f"{len(listed):,}", f"{unmatched:,}")
    return Change(
        name="Opt-outs",
        action="People on the opt-out or special-protection list were removed before anything else.",
        cost="People who opt out may differ from those who stay, so prevalences can be biased.",
        touched=plain.isin(listed),
        removes=True,
    )
