"""`phantom plan`: the column plan and its doubts, without training or saving anything."""

import textwrap
from pathlib import Path

import click
import pandas as pd
import yaml

from causal_phantom.cli.configuration import combined
from causal_phantom.cli.declaration import NOTICE, draft_declaration
from causal_phantom.cohort.from_table import cohort_from_table
from causal_phantom.cohort.row_by_row import cohort_row_by_row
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
from causal_phantom.privacy_budget.forecast import Forecast
from causal_phantom.privacy_budget.settings import PrivacySettings
from causal_phantom.privacy_budget.study_declaration import declare_study
from causal_phantom.reports.plan_text import as_options, doubts_text, plan_text
from causal_phantom.sources.settings import TableSettings
from causal_phantom.sources.snapshot import PATIENT_TABLE, user_table

_HEADER = "# Settings for: phantom synthesize TABLE --config THIS_FILE --out DIR"


def show_plan(settings: Tree, out: Path | None) -> None:
    table = TableSettings.parse(settings["table"], "table")
    columns = ColumnSettings.parse(settings.get("columns") or {}, "columns")
    privacy = DeidentifySettings.parse(settings.get("deidentify") or {}, "deidentify")
    outcome = NetworkSettings.parse(settings.get("outcome") or {}, "outcome")
    budget = PrivacySettings.parse(settings.get("privacy") or {}, "privacy")
    people = user_table(table)[PATIENT_TABLE]
    opted_out, _ = find_opt_outs(privacy.opt_out, lambda: people, table.roles.id if table.roles else None)
    cohort, study = cohort_from_table(people, table, opted_out, columns.missing)
    plan = plan_with_doubts(cohort, study, columns, privacy, table.text_columns, outcome.family)

    click.echo(f"People, before de-identification:\n{study.attrition_text()}\n\n{plan_text(plan, study.roles)}\n")
    if not plan.doubts:  # until then, the outcome may not be what it seems
        click.echo(f"{_outcome_text(cohort, study, outcome)}\n")
    click.echo(f"Doubts, which would stop a run:\n{doubts_text(plan.doubts)}" if plan.doubts else "No doubts.")
    notes = []
    if budget.epsilon is not None:
        draft = draft_declaration(cohort_row_by_row(people, table, opted_out, columns.missing)[0], study.roles, plan)
        if not plan.doubts:
            draft["outcome"] = {"family": _family(cohort, study, outcome)}
        settings, notes = combined(draft, settings), [NOTICE]
        click.echo(f"\n{_forecast(people, settings, opted_out).as_text()}\n\nWith the draft that --out gets. {NOTICE}")
    if out:
        _write_settings(settings, plan.doubts, notes, out)
        answers = " Each doubt has the first of its answers there: check them." if plan.doubts else ""
        click.echo(f"\nWrote {out}, for phantom synthesize --config.{answers}")


def _forecast(people: pd.DataFrame, settings: Tree, opted_out: list[object]) -> Forecast:
    table, columns = (
        TableSettings.parse(settings["table"], "table"),
        ColumnSettings.parse(settings["columns"], "columns"),
    )
    privacy = DeidentifySettings.parse(settings.get("deidentify") or {}, "deidentify")
    budget = PrivacySettings.parse(settings["privacy"], "privacy")
    assert budget.epsilon is not None
    cohort, study = cohort_row_by_row(people, table, opted_out, columns.missing)
    rows, declaration = declare_study(cohort, study, budget.domain, columns, privacy, table.text_columns)
    return Forecast.of(declaration, round(len(rows) * (1 - budget.holdout_share)), budget.epsilon, budget.delta)


def _family(cohort: pd.DataFrame, study: Study, settings: NetworkSettings) -> str:
    """A run decides on its training rows alone, and can differ in a close case."""
    outcome = cohort[study.roles.outcome]
    return settle_family(OutcomeScale.fit(outcome).numbers(outcome), study.roles, settings.family)


def _outcome_text(cohort: pd.DataFrame, study: Study, settings: NetworkSettings) -> str:
    roles, family = study.roles, _family(cohort, study, settings)
    if not roles.event:
        return f"Outcome family: {family}. To choose another, set outcome.family."
    horizon = arm_label(roles.horizon) if roles.horizon else "a round time, chosen on the training rows"
    return f"Outcome family: {family}. The horizon (--horizon) is {horizon}."


def _write_settings(settings: Tree, doubts: list[Doubt], notices: list[str], out: Path) -> None:
    if out.exists() and not out.read_bytes().startswith(_HEADER.encode()):
        raise InputError(f"'{out}' exists, and phantom plan did not write it. Choose another name.")
    lines = [_HEADER, *(f"# {line}" for notice in notices for line in textwrap.wrap(notice, 110))]
    for doubt in doubts:
        first, *others = doubt.choices
        settings = combined(settings, first.settings)
        notes = [doubt.question, f"  Set below. {first.when}: {as_options(first)}"]
        notes += [f"  Or. {choice.when}: {as_options(choice)}" for choice in others]
        lines += ["#", *(f"# {line}" for note in notes for line in note.splitlines())]
    text = "\n".join([*lines, "", yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)])
    out.write_text(text, encoding="utf-8")
