"""The nodes of the stage `split`."""

import logging

import pandas as pd

from causal_phantom.cohort.split import SplitSettings, split_cohort
from causal_phantom.core.seeds import stream
from causal_phantom.core.study import Study
from causal_phantom.reports.console import log_columns

logger = logging.getLogger(__name__)

_TYPE_NAMES = {"O": "category", "b": "category", "M": "date"}


def split(
    table: pd.DataFrame, study: Study, settings: SplitSettings, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, Study, pd.DataFrame]:
    train, holdout, study = split_cohort(table, study, settings, stream(seed, "split"))
    logger.info("%s training rows in %d arms; %s held out.", f"{len(train):,}", len(study.arms), f"{len(holdout):,}")
    columns = pd.DataFrame(
        {
            "column": train.columns,
            "role": [study.roles.role_of(name) for name in train.columns],
            "type": [_TYPE_NAMES.get(dtype.kind, "number") for dtype in train.dtypes],
        }
    )
    log_columns(columns)
    return train, holdout, study, columns
