"""De-identification that would remove most of the cohort is a question, not a default."""

from collections.abc import Collection

import pandas as pd

from causal_phantom.columns.finding import declaring
from causal_phantom.columns.planning import plan_cohort
from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core.column_plan import Choice, ColumnPlan, Doubt
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.deidentify import ages
from causal_phantom.deidentify.patients import with_dates_and_ages
from causal_phantom.deidentify.rare import hide_rare_concepts
from causal_phantom.deidentify.settings import DeidentifySettings


def plan_with_doubts(
    cohort: pd.DataFrame,
    study: Study,
    columns: ColumnSettings,
    settings: DeidentifySettings,
    text_columns: Collection[str] = (),
    family: str = "auto",
) -> ColumnPlan:
    """The column plan, with de-identification's own doubt among the others, so that all are listed at once."""
    plan = plan_cohort(cohort, study, columns, settings, text_columns, family)
    plan.doubts += _removal_doubts(cohort, study.roles, plan, settings)
    return plan


def _removal_doubts(cohort: pd.DataFrame, roles: Roles, plan: ColumnPlan, settings: DeidentifySettings) -> list[Doubt]:
    table, plan = with_dates_and_ages(cohort, plan, settings)
    removed: dict[str, tuple[pd.Series, list[Choice]]] = {}
    if age := ages.age_at_time_zero(plan):
        choices = [Choice(when="To keep children", settings={"deidentify": {"youngest": 0}})]
        if age in cohort:
            choices.append(declaring(age, "category", f"If '{age}' holds codes and not years"))
        children = ages.remove_children(table[age], plan.columns[age], settings).touched
        removed[f"under {settings.youngest} by '{age}'"] = children, choices
    if settings.over_89 == "remove":
        pool = Choice(when="To keep the oldest, as aged 90", settings={"deidentify": {"over_89": "pool"}})
        removed["over 89"] = ages.limit_old_ages(table, plan, settings)[1].touched, [pool]
    if settings.rare == "patient":
        spared = {roles.treatment, *roles.outcome_columns(), *plan.meaning("identifier", "zip")}
        code = Choice(when="To hide only the rare values", settings={"deidentify": {"rare": "code"}})
        removed["with a rare value"] = (
            hide_rare_concepts(table, table.index.to_series(), plan, settings, spared)[1].touched,
            [code],
        )

    reasons = {why: found for why, found in removed.items() if found[0].any()}
    gone = pd.DataFrame({why: touched for why, (touched, _) in reasons.items()}, table.index).any(axis=1)
    if gone.mean() <= settings.most_removed:
        return []
    question = f"De-identification would remove {gone.sum():,} of {len(table):,} people: those {' or '.join(reasons)}."
    accept = Choice(when="To go on without them", settings={"deidentify": {"most_removed": 1}})
    return [Doubt(question=question, choices=[*(choice for _, some in reasons.values() for choice in some), accept])]
