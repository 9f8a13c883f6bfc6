"""A scenario: the settings that turn the learned model into one data-generating process with an exact truth."""

import re
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, RootModel, model_validator

from causal_phantom.core.errors import InputError
from causal_phantom.core.settings import Settings

Surface = Literal["smooth", "steps", "interactions", "mixed"]


class Modifier(Settings):
    when: str
    """A SQL condition on covariates."""
    add: float
    arms: list[str] | None = None


class Scenario(Settings):
    """The defaults are the paper's process."""

    effects: Literal["learned"] | dict[str, float] | None = "learned"
    """None is the null: no treatment does anything."""
    effect_scale: float = 1.0
    scale: Literal["difference", "ratio", "link"] | None = None
    """Of declared effects and modifiers. By default log-odds for a yes or no, log hazard ratios for a time to an
    event, and otherwise differences."""
    modifiers: Literal["learned"] | list[Modifier] = []
    modifier_strength: NonNegativeFloat = 1.0
    """Multiplies declared modifiers. For learned ones, the SD of the effects in SDs of the noise."""
    surface: Surface | None = None
    surface_share: float = Field(0.7, ge=0, le=1)
    """The added surface's share of the variance of the location."""
    assignment: Literal["observed", "model"] = "observed"
    confounding: NonNegativeFloat = 1.0
    """Multiplies the propensity model's log-odds: 0 is a randomised trial."""
    overlap: float = Field(0.0, ge=0, le=1)
    """The share of each patient's propensity that is replaced by the arms' overall shares."""
    alignment: float = 0.0
    """What one SD of the added surface adds to the log-odds of treatment."""
    bias: float | None = None
    """The error of a crude comparison, in the units of mu."""
    bias_sd: float | None = None
    """The same, in SDs of the control's mu."""
    hidden: list[str] | NonNegativeInt = []
    """Covariates that act but are withheld: by name, or that many of the strongest confounders."""
    noise: PositiveFloat = 1.0
    outcome: Literal["observed", "binary", "negative_control"] = "observed"
    threshold: float | None = None
    injected_ratio: PositiveFloat = 1.0
    """The risk ratio of every treatment on a negative control."""
    censoring: NonNegativeFloat = 1.0
    """Multiplies the learned hazard of censoring. At 0, only the end of follow-up censors."""
    censoring_by_risk: float = 0.0
    """What one SD of the event's log hazard adds to that of censoring. Weights can undo it."""
    censoring_by_frailty: float = Field(0.0, ge=-1, le=1)
    """Ties censoring to the event beyond the covariates. Nothing can undo it."""

    @model_validator(mode="after")
    def _settings_take_effect(self) -> Self:
        needs = [
            (
                ("confounding", "overlap", "alignment", "bias", "bias_sd"),
                self.assignment == "model",
                "assignment: model",
            ),
            (("surface_share", "alignment"), self.surface is not None, "a surface"),
            (("threshold",), self.outcome == "binary", "outcome: binary"),
            (("injected_ratio",), self.outcome == "negative_control", "outcome: negative_control"),
            (("effects", "effect_scale", "modifiers"), self.outcome != "negative_control", "another outcome"),
            (("bias_sd",), self.bias is None, "bias: null"),
        ]
        for keys, is_met, what in needs:
            if not is_met and (changed := self._changed(*keys)):
                raise ValueError(f"{changed[0]} needs {what}")
        if self.scale == "ratio" and isinstance(self.effects, dict) and min(self.effects.values(), default=1) <= 0:
            raise ValueError("a ratio must be above 0")
        return self

    def _changed(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) != type(self).model_fields[key].default]

    def _unsuited(self, survival: bool) -> list[str]:
        return self._changed(*(["outcome"] if survival else ["censoring", "censoring_by_risk", "censoring_by_frailty"]))

    def suits(self, survival: bool) -> bool:
        return not self._unsuited(survival)

    def check(self, survival: bool) -> None:
        if keys := self._unsuited(survival):
            raise InputError(f"The scenario's '{keys[0]}' is {'not' if survival else 'only'} for a time to an event.")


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
