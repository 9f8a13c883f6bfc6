"""The nodes of the stage `split`."""

import logging

import pandas as pd

from causal_phantom.cohort.horizon import with_horizon
from causal_phantom.cohort.split import SplitSettings, split_cohort
from causal_phantom.columns.planning import plan_or_describe
from causal_phantom.core.seeds import stream
from causal_phantom.core.study import Study
from causal_phantom.reports.console import log_columns, log_people_left_out
from causal_phantom.reports.plan_text import plan_table

logger = logging.getLogger(__name__)


def split(
    table: pd.DataFrame, study: Study, settings: SplitSettings, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, Study, pd.DataFrame]:
    train, holdout, divided = split_cohort(table, study, settings, stream(seed, "split"))
    log_people_left_out(divided.attrition[len(study.attrition) :])
    columns = plan_table(plan_or_describe(train, divided.plan), divided.roles)
    log_columns(columns)
    counts = (len(train) + len(holdout), divided.attrition[0].remaining, len(divided.arms), len(train), len(holdout))
    logger.info(
        "Cohort: {:,} of {:,} people, in {} arms. {:,} are for training, and {:,} are held out.".format(*counts)
    )
    return train, holdout, with_horizon(train, divided), columns
