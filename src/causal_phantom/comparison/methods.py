"""The methods that are compared: a generator, one generator for each class, or another tool's files."""

from typing import Any, NamedTuple

import pandas as pd

from causal_phantom.comparison.inputs import ComparisonInputs
from causal_phantom.comparison.settings import CompareSettings
from causal_phantom.core.conditions import rules_that_hold
from causal_phantom.core.roles import find_column
from causal_phantom.core.seeds import derive
from causal_phantom.generators.base import Guarantee
from causal_phantom.generators.registry import GeneratorChoice, generator_class
from causal_phantom.sources.files import read_like


class GeneratorMethod(NamedTuple):
    name: str
    choice: GeneratorChoice
    separate: bool
    """Whether each class of the label gets a generator of its own."""
    runs: int

    @property
    def settings(self) -> dict[str, Any]:
        return self.choice.model_dump()

    def rows(self, inputs: ComparisonInputs, number: int) -> tuple[pd.DataFrame, Guarantee | None]:
        """Trains run `number`, and samples as many rows as it learned from."""
        choice = self._with_default_steps(inputs.settings.effort.steps)
        rules = rules_that_hold(inputs.train, inputs.study.criteria)
        tables, guarantees = [], []
        for position, real in enumerate(self._training_sets(inputs)):
            seed = derive(inputs.seed, self.name, number, position)
            generator = choice.make(seed, rules).fit(real, inputs.study.roles, plan=inputs.study.plan)
            tables.append(generator.sample(len(real)))
            if generator.state.guarantee:
                guarantees.append(generator.state.guarantee)
        shuffled = pd.concat(tables).sample(frac=1, random_state=number, ignore_index=True)
        return shuffled, _weakest(guarantees)

    def _with_default_steps(self, steps: int | None) -> GeneratorChoice:
        if steps and "steps" in generator_class(self.choice.name).settings_model.model_fields:
            return GeneratorChoice(**{"steps": steps} | self.settings)
        return self.choice

    def _training_sets(self, inputs: ComparisonInputs) -> list[pd.DataFrame]:
        if not self.separate:
            return [inputs.train]
        # With its one value, the label stays a column of each class, and no network has to learn it.
        return [rows for _, rows in inputs.train.groupby(inputs.label, observed=True)]


def _weakest(guarantees: list[Guarantee]) -> Guarantee | None:
    """Nobody is in two classes, so the weaker of their guarantees holds for both."""
    if not guarantees:
        return None
    epsilon = max(guarantee.epsilon for guarantee in guarantees)
    delta = max(guarantee.delta for guarantee in guarantees)
    return guarantees[0].model_copy(update={"epsilon": epsilon, "delta": delta})


class FileMethod(NamedTuple):
    """Tables that another tool made. Each file counts as a run."""

    name: str
    paths: list[str]
    settings: None = None

    @property
    def runs(self) -> int:
        return len(self.paths)

    def rows(self, inputs: ComparisonInputs, number: int) -> tuple[pd.DataFrame, None]:
        table = read_like(self.paths[number - 1], inputs.train)
        return table[[find_column(name, table.columns) for name in inputs.train]], None


Method = GeneratorMethod | FileMethod


def methods_to_compare(settings: CompareSettings) -> list[Method]:
    methods: list[Method] = []
    for generator in settings.generators:
        choice = GeneratorChoice(name=generator.name, **generator.settings)
        for synthesis in dict.fromkeys(settings.synthesis):
            separate = synthesis == "separate"
            name = (generator.label or generator.name) + (", separate" if separate else "")
            methods.append(GeneratorMethod(name, choice, separate, settings.effort.runs))
    return methods + [FileMethod(name, paths) for name, paths in settings.files.items()]
