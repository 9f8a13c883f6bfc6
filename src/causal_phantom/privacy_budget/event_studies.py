"""What an event study needs for each person's row to depend on that person's events alone."""

import logging
from collections.abc import Mapping

import numpy as np
import pandas as pd

from causal_phantom.cohort.definitions import Definitions
from causal_phantom.cohort.settings import CohortSettings, Protocol
from causal_phantom.core.errors import InputError
from causal_phantom.core.study import Study
from causal_phantom.privacy_budget.settings import ColumnDomain
from causal_phantom.sources.events.mappings import SourceMapping
from causal_phantom.sources.settings import EventSettings

logger = logging.getLogger(__name__)

_FLAG = ColumnDomain(levels=[0, 1])


def check_event_settings(events: EventSettings, mapping: SourceMapping, settings: CohortSettings) -> None:
    """Each of these is otherwise worked out from everybody's records."""
    if mapping.local_diagnosis_dates and not events.time_zone:
        raise InputError("Under differential privacy, this source needs events.time_zone, such as America/New_York.")
    if settings.design == "new_user" and not settings.study_end:
        raise InputError("Under differential privacy, a new-user study needs cohort.study_end, its last day.")


def with_public_columns(
    cohort: pd.DataFrame, study: Study, settings: CohortSettings, codes: Definitions
) -> tuple[pd.DataFrame, dict[str, ColumnDomain]]:
    """The columns that the settings name, whether anybody has them or not, and the domains that the design fixes."""
    domain = {"age": ColumnDomain(lower=settings.ages[0], upper=min(settings.ages[1], 90), decimals=0)}
    # ZIP codes cannot be coarsened by how many people share them. Their areas' statistics would give them back.
    places = [name for name in cohort if name == "zip" or name.startswith("area_")]
    study.roles = study.roles.model_copy(update={"drop": [*study.roles.drop, *places]})
    if settings.design == "new_user":
        domain[study.roles.treatment] = ColumnDomain(levels=list(settings.arms))
        domain["event"] = ColumnDomain(levels=[0, 1, 2])
        return cohort, domain | {name: _FLAG for name in cohort if cohort[name].dtype == "int8"}
    protocol = Protocol.of(settings.model_copy(update={"entry": settings.entry or "first_event"}), codes)
    absent = [name for name in list(protocol.measurements)[1:] if name not in cohort]
    flags = [*protocol.comorbidities, "regimen_changed"]
    own = [name for name in cohort if name not in protocol.measurements]
    cohort = cohort.assign(**dict.fromkeys(absent, np.nan))[[*own, *list(protocol.measurements)[1:]]]
    return cohort, domain | dict.fromkeys(flags, _FLAG)


def merged_domains(fixed: Mapping[str, ColumnDomain], declared: Mapping[str, ColumnDomain]) -> dict[str, ColumnDomain]:
    """An empty entry of the user's only names its column."""
    given = {name: domain for name, domain in declared.items() if domain != ColumnDomain()}
    return {**declared, **fixed, **given}
