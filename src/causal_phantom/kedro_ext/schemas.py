"""Schemas of the tables that cross node boundaries. The cohort's columns are the user's, and follow its roles."""

import pandas as pd
import pandera.pandas as pa


class PatientsSchema(pa.DataFrameModel):
    patient_id: int = pa.Field(unique=True, ge=1)


class TruthSchema(PatientsSchema):
    outcomes: float = pa.Field(alias="^(mu|y)_.+", regex=True)

    @pa.dataframe_check
    @classmethod
    def propensities_sum_to_one(cls, truth: pd.DataFrame) -> bool:
        propensities = truth.filter(regex="^propensity_")
        return propensities.empty or bool((propensities.sum(axis=1) - 1).abs().max() < 1e-9)


class EstimatesSchema(pa.DataFrameModel):
    data: str = pa.Field(isin=["synthetic", "hybrid"])
    scenario: str
    replicate: int = pa.Field(ge=1)
    estimator: str
    arm: str
    truth: float = pa.Field(nullable=True)
    estimate: float = pa.Field(nullable=True)
