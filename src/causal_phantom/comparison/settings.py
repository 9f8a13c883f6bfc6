"""Which generators are compared, how often, and what each use case cares about."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt, RootModel, model_validator

from causal_phantom.core.errors import InputError
from causal_phantom.core.settings import LocalPath, Settings
from causal_phantom.estimators.registry import EstimatorName
from causal_phantom.generators.registry import GENERATORS, GeneratorChoice


class Effort(NamedTuple):
    """How much work a comparison does."""

    rows: int
    runs: int
    """Of each generator."""
    kept: int
    """How many of a generator's runs, the best ones, are measured in full."""
    steps: int | None = None
    """Training steps, for the generators that have such a setting and were given none."""


_PRESETS = {"full": Effort(rows=20_000, runs=5, kept=3), "quick": Effort(rows=5000, runs=2, kept=1, steps=500)}


class LabelledGenerator(GeneratorChoice):
    label: str | None = None


def _as_mapping(generator: Any) -> Any:
    return {"name": generator} if isinstance(generator, str) else generator


def _as_list(paths: Any) -> Any:
    return [paths] if isinstance(paths, str) else paths


class CompareSettings(Settings):
    preset: Literal["full", "quick"] = "full"
    generators: list[Annotated[LabelledGenerator, BeforeValidator(_as_mapping)]] = [
        LabelledGenerator(name=name) for name in GENERATORS
    ]
    files: dict[str, Annotated[list[LocalPath], BeforeValidator(_as_list), Field(min_length=1)]] = {}
    label: str | None = None
    synthesis: list[Literal["combined", "separate"]] = Field(["combined"], min_length=1)
    rows: int | None = Field(None, ge=200)
    runs: PositiveInt | None = None
    kept: PositiveInt | None = None
    estimators: list[EstimatorName] = [
        "crude",
        "regression",
        "weighting",
        "matching",
        "linear_dml",
        "doubly_robust_linear",
        "kaplan_meier",
        "weighted_kaplan_meier",
        "pooled_logistic",
    ]
    """Only those that suit the outcome run. The last three all estimate a difference in risk, so errors compare."""
    jobs: PositiveInt | None = None

    @model_validator(mode="after")
    def _each_has_a_name(self) -> Self:
        names = [*(generator.label or generator.name for generator in self.generators), *self.files]
        if len(set(names)) < len(names):
            raise ValueError("two generators or files have the same name; give one of them a label")
        if len(self.generators) * len(set(self.synthesis)) + len(self.files) < 2:
            raise ValueError("a comparison needs at least two generators or files")
        return self

    @property
    def effort(self) -> Effort:
        return _PRESETS[self.preset]._replace(**self.model_dump(include={"rows", "runs", "kept"}, exclude_none=True))


class UseCases(RootModel[dict[str, dict[str, NonNegativeFloat] | None]]):
    """For each, the weight of each metric. Null switches one off."""

    def checked(self, metrics: list[str]) -> dict[str, dict[str, float]]:
        cases = {name: weights for name, weights in self.root.items() if weights is not None}
        for name, weights in cases.items():
            if unknown := set(weights) - set(metrics):
                raise InputError(f"use_cases.{name} weighs '{unknown.pop()}'. The metrics are: {', '.join(metrics)}.")
            if not any(weights.values()):
                raise InputError(f"use_cases.{name} gives no metric a weight.")
        return cases
