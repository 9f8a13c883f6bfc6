"""The design of a cohort. All windows are inclusive calendar days, counted from time zero."""

from dataclasses import dataclass
from typing import Literal, Self, TypeVar

from pydantic import NonNegativeInt, PositiveInt, model_validator

from causal_phantom.cohort.definitions import CodeSet, Comorbidity, Definitions, Exclusion, Measurement
from causal_phantom.core.settings import Settings

DISEASE = "disease"
T = TypeVar("T")


class CohortSettings(Settings):
    disease: str = "hypertension"
    entry: Literal["first_event", "first_reading"] | None = None
    history_days: NonNegativeInt = 365
    enrolment_gap_days: NonNegativeInt = 0
    baseline_days: NonNegativeInt = 90
    treatment_days: NonNegativeInt = 30
    follow_up_days: tuple[PositiveInt, PositiveInt] = (31, 365)
    follow_up_target: PositiveInt = 90
    lookback_days: NonNegativeInt = 365
    ages: tuple[NonNegativeInt, PositiveInt] = (18, 85)
    top_drugs: PositiveInt = 10

    @model_validator(mode="after")
    def _windows_in_order(self) -> Self:
        if not self.treatment_days < self.follow_up_days[0] <= self.follow_up_days[1]:
            raise ValueError("follow_up_days must start after treatment_days, and end no earlier than it starts")
        return self


def excluding(name: str) -> str:
    return f"excluded_{name}"


def _switched_on(entries: dict[str, T | None]) -> dict[str, T]:
    return {name: entry for name, entry in entries.items() if entry is not None}


@dataclass(frozen=True)
class Protocol:
    """The settings with one disease's code sets. In queries, a code set is its position in one of the dicts here."""

    settings: CohortSettings
    reading: str
    qualifying_from: float | None
    diagnoses: dict[str, CodeSet]
    """The disease, then its exclusions and the comorbidities."""
    exclusions: dict[str, Exclusion]
    comorbidities: dict[str, Comorbidity]
    drugs: dict[str, CodeSet]
    measurements: dict[str, Measurement]
    """The reading comes first."""
    not_diagnoses: str | None

    @classmethod
    def of(cls, settings: CohortSettings, definitions: Definitions) -> Self:
        disease = definitions.disease(settings.disease)
        exclusions, comorbidities = _switched_on(disease.exclusions), _switched_on(definitions.comorbidities)
        measurements = _switched_on(definitions.measurements)
        return cls(
            settings,
            disease.reading,
            disease.qualifying_from,
            {
                DISEASE: disease.diagnoses,
                **{excluding(name): rule for name, rule in exclusions.items()},
                **comorbidities,
            },
            exclusions,
            comorbidities,
            dict(sorted(_switched_on(disease.drugs).items())),
            {disease.reading: measurements[disease.reading]} | measurements,
            definitions.not_diagnoses,
        )

    @property
    def enters_by_reading(self) -> bool:
        return self.settings.entry == "first_reading"
