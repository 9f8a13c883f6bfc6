"""The column plan and its doubts, for the console."""

import json
import shlex
import textwrap

import pandas as pd

from causal_phantom.core.column_plan import Choice, ColumnPlan, Doubt, PlannedColumn
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import arm_label

_MOST_PLAIN_LINES, _SHOWN_OF_MANY = 200, 20
_FATES = {
    "identifier": "dropped",
    "birth_date": "dropped, or made an age",
    "birth_year": "dropped, or made an age",
    "zip": "carried",
}


def plan_table(plan: ColumnPlan, roles: Roles) -> pd.DataFrame:
    rows = [
        {
            "column": name,
            "role": _role(name, column, roles),
            "type": "category" if name == roles.treatment else column.type,
            "meaning": column.meaning.replace("_", " "),
            "evidence": "; ".join(filter(None, [column.evidence, _codes_note(column)])),
        }
        for name, column in plan.columns.items()
    ]
    return pd.DataFrame(rows)


def _role(name: str, column: PlannedColumn, roles: Roles) -> str:
    role = roles.role_of(name)
    if role in ("identifier", "dropped"):
        return "dropped"
    if role == "covariate":
        return "post-treatment" if column.after_time_zero else _FATES.get(column.meaning, role)
    return "dropped" if column.meaning == "identifier" else role


def _codes_note(column: PlannedColumn) -> str:
    codes = ", ".join(map(arm_label, column.missing_codes))
    return f"{codes}: a missing-value code, not a quantity" if codes else ""


def plan_text(plan: ColumnPlan, roles: Roles) -> str:
    """A wide table has thousands of lines that say the same, so only the first of those are shown."""
    table = plan_table(plan, roles)
    plain = table.eval("role == 'covariate' and type == 'number' and meaning == 'clinical' and evidence == ''")
    left_out = plain & (plain.cumsum() > _SHOWN_OF_MANY) & (plain.sum() > _MOST_PLAIN_LINES)
    rows = [list(table.columns.str.capitalize()), *table[~left_out].to_numpy().tolist()]
    more = [f"Another {left_out.sum():,} covariates are clinical numbers or flags."] if left_out.any() else []
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "\n".join([*("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows), *more])


def doubts_text(doubts: list[Doubt]) -> str:
    lines = []
    for number, doubt in enumerate(doubts, start=1):
        lines += textwrap.wrap(f"{number}. {doubt.question}", 118, subsequent_indent="   ")
        lines += [f"   - {choice.when}: {as_options(choice)}" for choice in doubt.choices]
    return "\n".join(lines)


def as_options(choice: Choice) -> str:
    """Ready to paste into a shell, whatever the columns are called."""
    return " ".join(_option(path, value) for path, value in _assignments(choice.settings, ""))


def _option(path: str, value: object) -> str:
    if path == "table.roles.drop" and isinstance(value, list) and not any("," in name for name in value):
        return f"--drop {shlex.quote(','.join(value))}"
    if path in ("table.roles.event", "table.roles.event_level"):
        return f"--{path.rpartition('.')[2].replace('_', '-')} {shlex.quote(str(value))}"
    return f"--set {shlex.quote(f'{path}={json.dumps(value, ensure_ascii=False)}')}"


def _assignments(tree: dict[str, object], path: str) -> list[tuple[str, object]]:
    found: list[tuple[str, object]] = []
    for key, value in tree.items():
        # A column's name may hold dots or spaces, so it stays inside the value.
        if isinstance(value, dict) and key not in ("meanings", "missing"):
            found += _assignments(value, f"{path}{key}.")
        else:
            found.append((f"{path}{key}", value))
    return found
