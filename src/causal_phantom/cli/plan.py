"""`phantom plan`: the column plan and its doubts, without training or saving anything."""

from pathlib import Path

import click
import pandas as pd
import yaml

from causal_phantom.cli.configuration import combined
from causal_phantom.cohort.from_table import cohort_from_table
from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core.column_plan import Doubt
from causal_phantom.core.errors import InputError
from causal_phantom.core.study import Study, arm_label
from causal_phantom.core.trees import Tree
from causal_phantom.deidentify.doubts import plan_with_doubts
from causal_phantom.deidentify.opt_out import find_opt_outs
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.outcomes.families.choice import settle_family
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.reports.plan_text import as_options, doubts_text, plan_text
from causal_phantom.sources.settings import TableSettings
from causal_phantom.sources.snapshot import PATIENT_TABLE, user_table

_HEADER = "# Settings for: phantom synthesize TABLE --config THIS_FILE --out DIR"


def show_plan(settings: Tree, out: Path | None) -> None:
    table = TableSettings.parse(settings["table"], "table")
    columns = ColumnSettings.parse(settings.get("columns") or {}, "columns")
    privacy = DeidentifySettings.parse(settings.get("deidentify") or {}, "deidentify")
    outcome = NetworkSettings.parse(settings.get("outcome") or {}, "outcome")
    people = user_table(table)[PATIENT_TABLE]
    opted_out, _ = find_opt_outs(privacy.opt_out, lambda: people, table.roles.id if table.roles else None)
    cohort, study = cohort_from_table(people, table, opted_out, columns.missing)
    plan = plan_with_doubts(cohort, study, columns, privacy, table.text_columns, outcome.family)

    click.echo(f"People, before de-identification:\n{study.attrition_text()}\n\n{plan_text(plan, study.roles)}\n")
    if not plan.doubts:  # until then, the outcome may not be what it seems
        click.echo(f"{_outcome_text(cohort, study, outcome)}\n")
    click.echo(f"Doubts, which would stop a run:\n{doubts_text(plan.doubts)}" if plan.doubts else "No doubts.")
    if out:
        _write_settings(settings, plan.doubts, out)
        answers = " Each doubt has the first of its answers there: check them." if plan.doubts else ""
        click.echo(f"\nWrote {out}, for phantom synthesize --config.{answers}")


def _outcome_text(cohort: pd.DataFrame, study: Study, settings: NetworkSettings) -> str:
    """A run decides on its training rows alone, and can differ in a close case."""
    roles = study.roles
    values = OutcomeScale.fit(cohort[roles.outcome]).numbers(cohort[roles.outcome])
    family = settle_family(values, roles, settings.family)
    if not roles.event:
        return f"Outcome family: {family}. To choose another, set outcome.family."
    horizon = arm_label(roles.horizon) if roles.horizon else "a round time, chosen on the training rows"
    return f"Outcome family: {family}. The horizon (--horizon) is {horizon}."


def _write_settings(settings: Tree, doubts: list[Doubt], out: Path) -> None:
    if out.exists() and not out.read_bytes().startswith(_HEADER.encode()):
        raise InputError(f"'{out}' exists, and phantom plan did not write it. Choose another name.")
    lines = [_HEADER]
    for doubt in doubts:
        first, *others = doubt.choices
        settings = combined(settings, first.settings)
        notes = [doubt.question, f"  Set below. {first.when}: {as_options(first)}"]
        notes += [f"  Or. {choice.when}: {as_options(choice)}" for choice in others]
        lines += ["#", *(f"# {line}" for note in notes for line in note.splitlines())]
    text = "\n".join([*lines, "", yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)])
    out.write_text(text, encoding="utf-8")
