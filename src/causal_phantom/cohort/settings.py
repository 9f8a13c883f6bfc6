"""The design of a cohort. All windows are inclusive calendar days, counted from time zero."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from causal_phantom.cohort.definitions import CodeSet, Comorbidity, Definitions, Exclusion, Measurement
from causal_phantom.cohort.new_user.settings import Criterion, Definition
from causal_phantom.core.settings import Settings
from causal_phantom.sources.events.mappings import SourceMapping

DISEASE = "disease"
_NEW_USER_ONLY = (
    *("arms", "control", "outcome", "indication", "exclusions", "negative_controls", "not_covariates"),
    *("washout_days", "time_at_risk", "follow", "grace_days", "study_end", "horizon"),
)


class CohortSettings(Settings):
    design: Literal["before_after", "new_user"] = "before_after"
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
    drop: list[str] = []
    """Covariates to leave out, by the name of their column."""

    arms: dict[str, Definition] = {}
    control: str | None = None
    outcome: Definition | None = None
    indication: Criterion | None = None
    exclusions: dict[str, Criterion | None] = {}
    negative_controls: dict[str, Definition] = {}
    not_covariates: dict[str, Definition] = {}
    washout_days: NonNegativeInt | None = None
    """Someone who was exposed to no arm for this long is new again. Without it, only a first-ever exposure is new."""
    time_at_risk: tuple[NonNegativeInt, PositiveInt] = (0, 99_999)
    follow: Literal["intention_to_treat", "on_treatment"] = "intention_to_treat"
    grace_days: NonNegativeInt = 30
    study_end: date | None = None
    horizon: PositiveFloat | None = None

    @model_validator(mode="after")
    def _fits_the_design(self) -> Self:
        if self.design != "new_user":
            for name in _NEW_USER_ONLY:
                if getattr(self, name) != CohortSettings.model_fields[name].default:
                    raise ValueError(f"{name} needs 'design: new_user'")
        elif len(self.arms) < 2 or self.outcome is None:
            raise ValueError("the design new_user needs two or more arms, and an outcome")
        elif self.control not in self.arms:
            raise ValueError(f"control must be one of the arms: {', '.join(self.arms)}")
        elif self.time_at_risk[0] > self.time_at_risk[1]:
            raise ValueError("time_at_risk must end no earlier than it starts")
        elif (self.washout_days or 0) > self.history_days:
            raise ValueError("washout_days cannot exceed history_days, since a washout must be observed")
        return self

    def needed_of(self, mapping: SourceMapping) -> SourceMapping:
        """What the design does not use need not exist, and is not read."""
        unused: dict[str, object] = {"labs": [], "areas": None}
        if self.design != "new_user":
            unused = {"procedures": []}
        if self.follow != "on_treatment" and self.washout_days is None:
            unused["fills"] = [part.model_copy(update={"end": None, "days_supply": None}) for part in mapping.fills]
        if all(definition.cohort_id is None for definition in self.definitions().values()):
            unused["cohorts"] = None
        return mapping.model_copy(update=unused)

    def definitions(self) -> dict[str, Definition]:
        """By the name of their setting. Each has its domain filled in."""
        named = {"outcome": self.outcome, **self.criteria()}
        for group in ("arms", "negative_controls", "not_covariates"):
            named |= {f"{group}.{name}": definition for name, definition in getattr(self, group).items()}
        usual = {name: "drug" if name.startswith("arms.") else "condition" for name in named}
        return {
            name: given.model_copy(update={"domain": given.domain or usual[name]})
            for name, given in named.items()
            if given
        }

    def atlas_files(self) -> list[str]:
        return [definition.atlas for definition in self.definitions().values() if definition.atlas is not None]

    def criteria(self) -> dict[str, Criterion]:
        """The indication and the exclusions, by the name of their setting."""
        exclusions = {f"exclusions.{name}": rule for name, rule in _switched_on(self.exclusions).items()}
        return ({"indication": self.indication} if self.indication else {}) | exclusions

    @model_validator(mode="after")
    def _windows_in_order(self) -> Self:
        if not self.treatment_days < self.follow_up_days[0] <= self.follow_up_days[1]:
            raise ValueError("follow_up_days must start after treatment_days, and end no earlier than it starts")
        return self


def excluding(name: str) -> str:
    return f"excluded_{name}"


def _switched_on[T](entries: dict[str, T | None]) -> dict[str, T]:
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
    not_drugs: str | None = None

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
            disease.not_drugs,
        )

    @property
    def enters_by_reading(self) -> bool:
        return self.settings.entry == "first_reading"
