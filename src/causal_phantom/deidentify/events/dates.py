"""The options of `deidentify.times`, as SQL."""

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.events.people import NOBODY, People, rows_left_out
from causal_phantom.deidentify.events.tables import PERSON, Table, any_known, quoted
from causal_phantom.deidentify.times import ACTIONS, DAY_HOURS


def hide_times(people: People, anchors: pd.Series, secret: np.random.Generator) -> None:
    settings, limits = people.settings, people.first_and_last()
    shifts = pd.Series(secret.integers(1, settings.most_shift_days + 1, len(people.ids)), people.ids.index)
    beside = people.beside(anchor=anchors, shift=shifts)
    # Hripcsak's shift and truncate: keep only the dates that any shift could have produced.
    window = limits["first"].min() + pd.Timedelta(days=settings.most_shift_days), limits["last"].max()
    change, hit = Change("Dates", *ACTIONS[settings.times], NOBODY), []
    for table in [table for table in people.tables if table.having("date")]:
        dates, types, columns = table.having("date"), table.types, {}
        hit.append(table.rows_by_person(any_known(dates)).index)
        for name in types:
            if name not in dates:
                columns[name] = f"t.{quoted(name)}"
                continue
            made = _hidden(table, name, settings.times, window)
            if clash := made.keys() & types.keys() - {name}:
                raise InputError(
                    f"The date column '{name}' would become '{clash.pop()}', which exists already. Rename one."
                )
            columns |= made
            endings = ", ".join(new.removeprefix(name) for new in made)
            outcome = f"became columns ending in {endings}" if endings else "shifted"
            change.columns[f"{table.name}.{name}"] = outcome if made else "dropped: a date"
        gone = "false"
        if settings.times == "shift_and_truncate" and table is not people.patients:
            had = ", ".join(f"t.{quoted(name)}" for name in dates)
            has = ", ".join(columns[name] for name in dates)
            gone = f"coalesce({had}) IS NOT NULL AND coalesce({has}) IS NULL"
            if rows := int(table.rows_by_person(gone, beside).sum()):
                change.columns[table.name] = f"{rows_left_out(rows)} near either end of the data"
        values = ", ".join(f"{value} AS {quoted(name)}" for name, value in columns.items())
        table.rewrite(f"SELECT {values}, t.{PERSON} FROM {table.source} t {beside} WHERE NOT ({gone})")
    people.decide(change, hit)


def _hidden(table: Table, name: str, times: str, window: tuple[pd.Timestamp, pd.Timestamp]) -> dict[str, str]:
    """The columns that a date becomes."""
    date = f"t.{quoted(name)}"
    if times == "remove":
        return {}
    if times != "relative":
        shifted = f"{date} + to_days(CAST(p.shift AS INTEGER))"
        if times == "shift" or pd.isna(window[0]):
            return {name: shifted}
        return {name: f"CASE WHEN {shifted} BETWEEN '{window[0]}' AND '{window[1]}' THEN {shifted} END"}
    made = {
        f"{name}_minutes": f"CAST(floor((epoch({date}) - epoch(p.anchor)) / 60) AS BIGINT)",
        f"{name}_weekend": f"CAST(isodow({date}) >= 6 AS TINYINT)",
    }
    if table.work.row(f"SELECT bool_or({date} != date_trunc('day', {date})) FROM {table.source} t")[0]:
        made[f"{name}_night"] = f"CAST(hour({date}) NOT BETWEEN {DAY_HOURS[0]} AND {DAY_HOURS[1]} AS TINYINT)"
    return made
