"""The public declaration of a whole study, and its rows as the curator gets them."""

import logging
from collections.abc import Collection, Mapping

import pandas as pd

from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID, find_column
from causal_phantom.core.study import Study
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.privacy_budget.declaration import Declaration
from causal_phantom.privacy_budget.settings import ColumnDomain
from causal_phantom.privacy_budget.values import as_numbers, type_of

logger = logging.getLogger(__name__)

_OLDEST = 90
_PER_YEAR = {"age": 1, "age_in_months": 12, "age_in_weeks": 365.25 / 7, "age_in_days": 365.25}
_NOT_ROW_BY_ROW = ("age_on", "times", "anchor", "rare", "fewest_people", "area_columns", "fewest_zips")


def check_deidentification(settings: DeidentifySettings) -> None:
    if changed := [key for key in _NOT_ROW_BY_ROW if getattr(settings, key) != getattr(DeidentifySettings(), key)]:
        raise InputError(
            f"deidentify.{changed[0]} has no effect under differential privacy, where dates are left out and noisy "
            "thresholds hide what is rare. Remove it."
        )


def declare_study(
    cohort: pd.DataFrame,
    study: Study,
    domain: Mapping[str, ColumnDomain],
    columns: ColumnSettings,
    privacy: DeidentifySettings,
    text_columns: Collection[str] = (),
) -> tuple[pd.DataFrame, Declaration]:
    """Only what the user has said of a column is acted on. `study` gains the people who are left out."""
    meanings = {find_column(name, cohort.columns): meaning for name, meaning in columns.meanings.items()}
    for name, meaning in ((privacy.age_column, "age"), (privacy.zip_column, "zip")):
        if name:
            meanings.setdefault(find_column(name, cohort.columns), meaning)  # type: ignore[arg-type]
    for name, meaning in meanings.items():
        if meaning in _PER_YEAR:
            is_own = not privacy.age_column or name == find_column(privacy.age_column, cohort.columns)
            cohort = _with_ages_limited(cohort, study, name, _PER_YEAR[meaning], privacy, is_own)

    roles = study.roles
    unwanted = {PATIENT_ID, roles.id, *roles.identifiers, *roles.drop}
    unwanted |= {name for name, meaning in meanings.items() if meaning in ("identifier", "birth_date", "zip")}
    unwanted |= {name for name in cohort if type_of(cohort[name]) is None}
    if needed := unwanted & {roles.treatment, roles.baseline, *roles.outcome_columns()} - {None}:
        raise InputError(f"The study needs '{needed.pop()}', but it is a date or has been declared an identifier.")
    if left_out := [name for name in cohort if name in unwanted]:
        logger.info("  Left out, as dates or as declared: %s", ", ".join(left_out))
    rows = cohort.drop(columns=left_out)
    if not roles.covariates(rows.columns):
        raise InputError("No covariate is left: the table needs a column besides its treatment and outcome.")

    lists = {role: [name for name in getattr(roles, role) if name in rows] for role in ("post_treatment", "carried")}
    roles = roles.model_copy(update={"id": None, "identifiers": [], "drop": [], **lists})
    codes = [name for name, meaning in meanings.items() if meaning == "category"]
    codes += [name for name in rows if name.casefold() in {text.casefold() for text in text_columns}]
    domain = {name: given for name, given in domain.items() if find_column(name, cohort.columns) in rows}
    declaration = Declaration.of(rows, domain, roles, codes, with_outcome=True)
    declaration.study = Study(**study.model_dump(include={"origin", "simulated", "planted", "criteria"}), roles=roles)
    return rows, declaration


def _with_ages_limited(
    cohort: pd.DataFrame, study: Study, name: str, per_year: float, settings: DeidentifySettings, is_own: bool
) -> pd.DataFrame:
    if is_own:
        children = as_numbers(cohort[name]) < settings.youngest * per_year
        cohort = study.leave_out(cohort, children, f"Aged {settings.youngest} or over")
    if settings.over_89 == "remove":
        return study.leave_out(cohort, as_numbers(cohort[name]) >= _OLDEST * per_year, f"Aged under {_OLDEST}")
    return cohort.assign(**{name: as_numbers(cohort[name]).clip(max=round(_OLDEST * per_year))})
