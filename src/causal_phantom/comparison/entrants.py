"""Where a candidate's rows come from: a generator, one generator for each class, or a file."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from causal_phantom.comparison.settings import CompareSettings
from causal_phantom.comparison.task import Task
from causal_phantom.core.conditions import rules_that_hold
from causal_phantom.core.roles import find_column
from causal_phantom.core.seeds import derive
from causal_phantom.generators.base import Guarantee
from causal_phantom.generators.registry import GeneratorChoice, generator_class
from causal_phantom.sources.files import read_like


class Generated(NamedTuple):
    name: str
    choice: GeneratorChoice
    separate: bool
    runs: int

    @property
    def settings(self) -> dict[str, Any]:
        return self.choice.model_dump()

    def rows(self, task: Task, number: int) -> tuple[pd.DataFrame, Guarantee | None]:
        choice, steps = self.choice, task.settings.effort.steps
        if steps and "steps" in generator_class(choice.name).settings_model.model_fields:
            choice = GeneratorChoice(**{"steps": steps} | self.settings)
        # With its one value, the label stays a column of each class, and no network has to learn it.
        classes = [rows for _, rows in task.train.groupby(task.label, observed=True)] if self.separate else [task.train]
        rules, tables, guarantees = rules_that_hold(task.train, task.study.criteria), [], list[Guarantee]()
        for position, rows in enumerate(classes):
            generator = choice.make(derive(task.seed, self.name, number, position), rules).fit(rows, task.study.roles)
            tables.append(generator.sample(len(rows)))
            guarantees += filter(None, [generator.state.guarantee])
        shuffled = pd.concat(tables).sample(frac=1, random_state=number, ignore_index=True)
        # Nobody is in two classes, so the weaker guarantee holds for both.
        weakest = {key: max(getattr(its, key) for its in guarantees) for key in ("epsilon", "delta") if guarantees}
        return shuffled, guarantees[0].model_copy(update=weakest) if guarantees else None


class Files(NamedTuple):
    name: str
    paths: list[str]
    settings: None = None

    @property
    def runs(self) -> int:
        return len(self.paths)

    def rows(self, task: Task, number: int) -> tuple[pd.DataFrame, None]:
        table = read_like(self.paths[number - 1], task.train)
        return table[[find_column(name, table.columns) for name in task.train]], None


def entrants(settings: CompareSettings) -> Iterator[Generated | Files]:
    for entrant in settings.generators:
        choice = GeneratorChoice(name=entrant.name, **entrant.settings)
        for way in dict.fromkeys(settings.synthesis):
            name = (entrant.label or entrant.name) + (", separate" if way == "separate" else "")
            yield Generated(name, choice, way == "separate", settings.effort.runs)
    yield from (Files(name, paths) for name, paths in settings.files.items())
