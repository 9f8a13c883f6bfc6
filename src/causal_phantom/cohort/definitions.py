"""Diseases, measurements and comorbidities as data."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, model_validator

from causal_phantom.core.errors import InputError
from causal_phantom.core.settings import Settings


def _listed(codes: Any) -> Any:
    """Codes may share one string, with spaces between them."""
    if isinstance(codes, str):
        return codes.split()
    return codes if isinstance(codes, list) else [codes]


def _quoted(codes: Any) -> Any:
    if not all(isinstance(code, str) for code in _listed(codes)):
        raise ValueError("put these codes in quotes: YAML reads 042 or 250.10 as another number")
    return _listed(codes)


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"this is no regular expression ({error})") from None
    return pattern


Codes = Annotated[list[str], BeforeValidator(_listed)]
QuotedCodes = Annotated[list[str], BeforeValidator(_quoted)]
Pattern = Annotated[str, AfterValidator(_compiles)]


class CodeSet(Settings):
    """ICD entries are prefixes or ranges, with or without dots. The others take in their known descendants."""

    icd9: QuotedCodes = []
    icd10: Codes = []
    snomed: Codes = []
    rxnorm: Codes = []
    ndc: QuotedCodes = []
    loinc: Codes = []
    omop: Codes = []
    local: QuotedCodes = []
    names: Pattern | None = None
    """Whole words in an event's description. They count for any drug, and otherwise where the codes cannot tell."""


class Exclusion(CodeSet):
    lookback_days: NonNegativeInt | None = None


class Comorbidity(CodeSet):
    weight: NonNegativeInt = 1
    superseded_by: str | None = None


class Measurement(CodeSet):
    possible: tuple[float, float] = (-1e300, 1e300)
    units: dict[str, float | tuple[float, float]] = {}
    """The factor, or factor and offset, into the cohort's unit. Without any, the commonest unit is taken."""
    part: int | None = Field(None, ge=1, le=2)
    """Which side of a result such as 120/80."""


class Disease(Settings):
    reading: str
    """The measurement that is baseline and outcome."""
    qualifying_from: float | None = None
    diagnoses: CodeSet
    exclusions: dict[str, Exclusion | None] = {}
    drugs: dict[str, CodeSet | None]
    not_drugs: Pattern | None = None
    """Words that show a product to be no treatment of this disease, whatever its code, such as "ointment"."""


class Definitions(Settings):
    """An entry that is set to null is switched off."""

    diseases: dict[str, Disease]
    measurements: dict[str, Measurement | None]
    comorbidities: dict[str, Comorbidity | None] = {}
    not_diagnoses: Pattern | None = None
    """Words that stop a description from counting by name, such as "family history"."""

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        for name, disease in self.diseases.items():
            if not self.measurements.get(disease.reading):
                raise ValueError(f"the reading of {name}, '{disease.reading}', is not among the measurements")
        for name, condition in self.comorbidities.items():
            if condition and condition.superseded_by not in (None, *self.comorbidities):
                raise ValueError(f"{name} is superseded by '{condition.superseded_by}', which is no comorbidity")
        if shared := set(self.measurements) & set(self.comorbidities):
            raise ValueError(f"'{shared.pop()}' names both a measurement and a comorbidity")
        return self

    def disease(self, name: str) -> Disease:
        if name not in self.diseases:
            raise InputError(f"Unknown disease '{name}'. Choose from: {', '.join(self.diseases)}.")
        return self.diseases[name]
