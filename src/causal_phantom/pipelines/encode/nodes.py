"""The nodes of the stage `encode`."""

import pandas as pd

from causal_phantom.core.seeds import stream
from causal_phantom.core.study import Study
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.generators.flags.columns import flag_losses, flags_apart, without_flags
from causal_phantom.reports.console import log_values_lost


def fit_encoder(train: pd.DataFrame, study: Study, seed: int) -> TableEncoder:
    roles = study.roles
    rows = train.drop(columns=roles.outcome_columns())
    flags = flags_apart(rows, roles.treatment)
    others = without_flags(rows, flags)
    encoder = TableEncoder.fit(others, stream(seed, "encoder"), [roles.treatment], plan=study.plan)
    for loss, counts in (encoder.not_reproduced(others) | flag_losses(rows, flags)).items():
        log_values_lost(loss.capitalize(), counts)
    return encoder
