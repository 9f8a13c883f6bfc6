"""The budget, and what the user declares to be public."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from causal_phantom.core.settings import LocalPath, Settings

MOST_DECIMALS = 6


class ColumnDomain(Settings):
    """The values that a column can take. It is published without noise, so it must not come from the patients."""

    lower: float | None = None
    upper: float | None = None
    decimals: int | None = Field(None, ge=0, le=MOST_DECIMALS)
    levels: list[bool | int | float | str] | None = Field(None, min_length=1)

    @field_validator("levels", mode="before")
    @classmethod
    def _without_gaps(cls, levels: Any) -> Any:
        """Every column may have gaps anyway."""
        if not pd.api.types.is_list_like(levels):
            return levels
        return [level.item() if isinstance(level, np.generic) else level for level in levels if pd.notna(level)]

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.levels and (self.lower, self.upper, self.decimals) != (None, None, None):
            raise ValueError("give either levels, or lower, upper and decimals")
        if self.lower is not None and self.upper is not None and self.lower > self.upper:
            raise ValueError("lower is above upper")
        return self


class SpendingSettings(Settings):
    epsilon: float | None = Field(None, ge=0.01, le=1e6)
    delta: float = Field(1e-6, ge=1e-12, le=1e-3)
    domain: dict[str, ColumnDomain] = {}
    ledger: LocalPath | None = None
    """A file that adds up what has been spent on one cohort."""
    lifetime_epsilon: float | None = Field(None, gt=0)
    """The most that the ledger may ever come to. The ledger remembers it."""

    @field_validator("ledger")
    @classmethod
    def _the_same_from_any_folder(cls, ledger: str | None) -> str | None:
        return ledger and str(Path(ledger).expanduser().resolve())

    @model_validator(mode="after")
    def _a_limit_has_a_ledger(self) -> Self:
        if self.lifetime_epsilon and not self.ledger:
            raise ValueError("lifetime_epsilon needs a ledger, the file that adds up this cohort's releases")
        return self


class PrivacySettings(SpendingSettings):
    holdout_share: float = Field(0.1, ge=0, le=0.5)
    """Each person's chance of being kept back for the gate, which only advises."""
