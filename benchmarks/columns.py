"""The column plan: its errors on the model-written examples, and its time."""

import time

import numpy as np
import pandas as pd

from causal_phantom.columns.planning import plan_or_describe
from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.deidentify.doubts import plan_with_doubts
from causal_phantom.deidentify.settings import DeidentifySettings
from tests.support import toy_patients
from tests.support.column_examples import CLINICAL, IDENTIFYING

_REMOVED = ("identifier", "birth_date", "birth_year", "date", "zip")


def _examples(makers: dict, rows: int) -> pd.DataFrame:
    return pd.DataFrame({name: make(np.random.default_rng(1), rows) for name, make in makers.items()})


def run() -> pd.DataFrame:
    lost = plan_or_describe(_examples(CLINICAL, 3000), None).meaning(*_REMOVED)
    caught = plan_or_describe(_examples(IDENTIFYING, 3000), None).meaning(*_REMOVED, "age", "age_band")
    figures = {
        f"Clinical columns lost, of {len(CLINICAL)}": float(len(lost)),
        f"Identifying columns missed, of {len(IDENTIFYING)}": len(IDENTIFYING) - len(caught),
    }
    study = Study(roles=Roles(treatment="toy_drug", control="none", outcome="toy_after"), origin="made up")
    for rows in (100_000, 400_000):
        table = toy_patients(rows).add_prefix("toy_").join(_examples(dict(list(CLINICAL.items())[:191]), rows))
        start = time.perf_counter()
        plan_with_doubts(table, study, ColumnSettings(), DeidentifySettings())
        figures[f"Seconds for {rows:,} rows by {table.shape[1]} columns"] = time.perf_counter() - start
    return pd.Series(figures).rename_axis("measure").reset_index(name="value")
