"""A disease as configuration. All windows are inclusive calendar days, counted from time zero."""

from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from causal_phantom.schema import Settings


class Exclusion(Settings):
    codes: list[str]
    lookback_days: NonNegativeInt | None = None


class Comorbidity(Settings):
    codes: list[str]
    weight: NonNegativeInt = 1
    superseded_by: str | None = None


class Reading(Settings):
    name: str
    codes: list[str]
    qualifying_from: float | None = None


class CohortSettings(Settings):
    disease: str
    entry: Literal["first_event", "first_reading"] = "first_event"
    history_days: NonNegativeInt = 365
    baseline_days: NonNegativeInt = 90
    treatment_days: NonNegativeInt = 30
    follow_up_days: tuple[PositiveInt, PositiveInt] = (31, 365)
    follow_up_target: PositiveInt = 90
    lookback_days: NonNegativeInt = 365
    ages: tuple[NonNegativeInt, PositiveInt] = (18, 85)
    top_drugs: PositiveInt = 10
    reading: Reading
    diagnoses: list[str]
    exclusions: dict[str, Exclusion | None] = {}
    drugs: dict[str, list[str]]
    labs: dict[str, list[str]] = {}
    comorbidities: dict[str, Comorbidity] = {}

    @model_validator(mode="after")
    def _windows_in_order(self) -> Self:
        if not self.treatment_days < self.follow_up_days[0] <= self.follow_up_days[1]:
            raise ValueError("follow_up_days must start after treatment_days, and end no earlier than it starts")
        return self
