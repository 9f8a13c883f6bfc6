"""What defines an arm, an outcome or a criterion of a new-user study."""

from typing import Literal, Self

from pydantic import NonNegativeInt, model_validator

from causal_phantom.cohort.definitions import CodeSet
from causal_phantom.core.settings import LocalPath

Domain = Literal["condition", "drug", "procedure"]


class Definition(CodeSet):
    """A code set, the entries of an existing cohort, or the file of an ATLAS definition."""

    cohort_id: int | None = None
    atlas: LocalPath | None = None
    domain: Domain | None = None
    """Which events the codes are looked for in. By default an arm is a drug, and everything else a condition."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.has_codes + (self.cohort_id is not None) + (self.atlas is not None) != 1:
            raise ValueError("give either codes or a cohort_id or an atlas file")
        return self

    @property
    def has_codes(self) -> bool:
        return any(getattr(self, field) for field in CodeSet.model_fields)


class Criterion(Definition):
    lookback_days: NonNegativeInt | None = None
    """Without it, any day up to time zero counts."""
