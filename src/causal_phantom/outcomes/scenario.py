"""A scenario: the settings that turn the learned model into one data-generating process with an exact truth."""

import re
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, RootModel, model_validator

from causal_phantom.core.errors import InputError
from causal_phantom.core.settings import Settings


class Modifier(Settings):
    when: str
    """A SQL condition on covariates."""
    add: float
    arms: list[str] | None = None


class Scenario(Settings):
    """The defaults are the paper's process. Effects on a binary outcome are in log-odds."""

    effects: Literal["learned"] | dict[str, float] | None = "learned"
    """None is the null: no treatment does anything."""
    effect_scale: float = 1.0
    modifiers: Literal["learned"] | list[Modifier] = []
    modifier_strength: NonNegativeFloat = 1.0
    """Multiplies declared modifiers. For learned ones, the SD of the effects in SDs of the noise."""
    assignment: Literal["observed", "model"] = "observed"
    confounding: NonNegativeFloat = 1.0
    """Multiplies the propensity model's log-odds: 0 is a randomised trial."""
    overlap: float = Field(0.0, ge=0, le=1)
    """The share of each patient's propensity that is replaced by the arms' overall shares."""
    hidden: list[str] | NonNegativeInt = []
    """Covariates that act but are withheld: by name, or that many of the strongest confounders."""
    noise: PositiveFloat = 1.0
    outcome: Literal["observed", "binary"] = "observed"
    threshold: float | None = None

    @model_validator(mode="after")
    def _settings_take_effect(self) -> Self:
        if self.assignment == "observed" and (self.confounding != 1 or self.overlap != 0):
            raise ValueError("confounding and overlap need assignment: model")
        if self.threshold is not None and self.outcome != "binary":
            raise ValueError("threshold needs outcome: binary")
        return self


class Suite(RootModel[dict[str, Scenario]]):
    @model_validator(mode="after")
    def _names_are_folders(self) -> Self:
        if odd := [name for name in self.root if not re.fullmatch(r"[\w-]+", name) or name in ("all", "release")]:
            raise ValueError(
                f"'{odd[0]}' cannot name a scenario: use letters, digits, - and _, but not 'all' or 'release'"
            )
        return self

    def select(self, names: list[str] | Literal["all"]) -> dict[str, Scenario]:
        if names == "all":
            return self.root
        if unknown := [name for name in names if name not in self.root]:
            raise InputError(f"Unknown scenario '{unknown[0]}'. Choose from: {', '.join(self.root)}.")
        return {name: self.root[name] for name in names}
