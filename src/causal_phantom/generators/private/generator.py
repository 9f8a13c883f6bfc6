"""The generator `private`. It touches real rows only to hand them to the curator."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.conditions import holds
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.core.seeds import stream
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.generators.base import (
    FittedState,
    Generator,
    GeneratorSettings,
    Guarantee,
)
from causal_phantom.generators.private.model import NoisyModel
from causal_phantom.generators.rules import InferredRules
from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.privacy_budget.declaration import Declaration
from causal_phantom.privacy_budget.settings import ColumnDomain, SpendingSettings

_COVERS = "the generator and every row that it makes, with one row for each person"
_EXCLUDES = (
    "the columns' names and types, the arms, a declared domain, or what is done with the real rows before and beside "
    "it: de-identification, the outcome network with its truth file, and the reports"
)
_NO_ENCODING = TableEncoder(
    types={}, gaps=[], categorical={}, numeric={}, lookups={}, joint_keys={}, relations={}, variable_order=[]
)


class PrivateSettings(GeneratorSettings, SpendingSettings):
    epsilon: float = Field(3.0, ge=0.01, le=1e6)


class Private(Generator[PrivateSettings]):
    """The shared encoding is fitted on real rows without noise, so this generator works on tables instead."""

    name = "private"
    settings_model = PrivateSettings

    def fit(
        self,
        frame: pd.DataFrame,
        roles: Roles | None = None,
        encoder: TableEncoder | None = None,
        plan: ColumnPlan | None = None,
    ) -> Self:
        """Spends the budget. With `roles`, the arms count as public and the treatment gets a share of its own."""
        from causal_phantom.privacy_budget.measuring import measure

        labels, frame = frame.columns.tolist(), frame.rename(columns=str)
        if not labels or frame.columns.has_duplicates:
            raise InputError("The table needs at least one column, and a different name for each.")
        for rule in self.settings.rules:
            holds(frame.head(), rule, if_unknown=True)  # a misspelt rule must not cost any budget
        domain = dict(self.settings.domain)
        if roles:
            domain[roles.treatment] = ColumnDomain(levels=sorted(frame[roles.treatment].dropna().unique(), key=str))
        codes = [name for name, column in (plan.columns if plan else {}).items() if column.type == "category"]
        answers = measure(frame, Declaration.of(frame, domain, roles, codes), self.settings, "generator")
        self.adopt(NoisyModel.fit(answers, stream(self.seed, "learn")), answers)
        self.state.labels = labels
        return self

    def adopt(self, model: NoisyModel, answers: NoisyAnswers) -> Self:
        """Become the generator of a model that was fitted to these answers."""
        self._model, self._draws = model, 0
        self._state = FittedState(
            labels=[column.name for column in model.columns],
            rows=answers.people,
            encoder=_NO_ENCODING,
            inferred=InferredRules(),
            treatment=answers.declaration.treatment,
            architecture=model.model_dump(mode="json"),
            guarantee=Guarantee(epsilon=answers.epsilon, delta=answers.delta, covers=_COVERS, excludes=_EXCLUDES),
        )
        return self

    def _drawn_rows(self, size: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        return self._model.draw(size, rng), np.ones(size, bool)

    @cached_property
    def _model(self) -> NoisyModel:
        return NoisyModel.model_validate(self.state.architecture)

    def _has_no_encoding(self, *_: Any, **__: Any) -> Any:
        raise TypeError("The generator private has no encoded rows and no arrays.")

    learn = draw = arrays = restore = _has_no_encoding
