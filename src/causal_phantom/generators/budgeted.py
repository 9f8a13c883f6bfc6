"""A generator that sets its own regularisation, so as to stay within the leak budget."""

from functools import partial
from typing import Any, Self

import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.roles import Roles
from causal_phantom.core.seeds import stream
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.generators.base import Generator, GeneratorSettings
from causal_phantom.generators.shadows import Leak, Release, informed_leak, train_shadows
from causal_phantom.generators.tuning import Regularisation, tune
from causal_phantom.runtime.progress import quietly


class BudgetSettings(GeneratorSettings):
    budget: float = Field(0.6, gt=0.53, le=1)
    """The AUC that an informed attacker may reach."""
    released_rows: PositiveInt | None = None
    """How many rows the attacker will see. By default as many as are learned from."""
    sparsity: NonNegativeFloat | None = None
    """How strong a relation must be to be kept. By default it is tuned to the budget, and `blur` with it."""
    blur: NonNegativeFloat | None = None
    """The variance of the noise that is added to the marginals, as a multiple of their sampling variance."""


class BudgetedGenerator[S: BudgetSettings](Generator[S]):
    """Once it is fitted, `settings` holds the tuned values, and they are saved with it."""

    uses_flag_model = True
    _untuned: dict[str, Any] | None = None

    def fit(
        self,
        frame: pd.DataFrame,
        roles: Roles | None = None,
        encoder: TableEncoder | None = None,
        plan: ColumnPlan | None = None,
    ) -> Self:
        self.settings = self.settings.model_copy(update=self._untuned)
        if self.settings.sparsity is None and len(frame):
            self._untuned = {"sparsity": None, "blur": self.settings.blur}
            rows, rng = self.settings.released_rows or len(frame), stream(self.seed, "tuning")

            def measure(regularisation: Regularisation, splits: int) -> Leak:
                release = partial(self._shadow_release, self._with(regularisation), roles, plan)
                pairs = train_shadows(release, frame.rename(columns=str), rows, splits, rng)
                return informed_leak(pairs, len(frame), roles.treatment if roles else None, plan)

            self.settings = self._with(tune(frame.rename(columns=str), rows, self.settings.budget, measure))
        return super().fit(frame, roles, encoder, plan)

    def _with(self, regularisation: Regularisation) -> S:
        blur = regularisation.blur if self.settings.blur is None else self.settings.blur
        return self.settings.model_copy(update={"sparsity": regularisation.sparsity, "blur": blur})

    def shadow_release(self, roles: Roles | None, plan: ColumnPlan | None) -> Release | None:
        """A model of version 0.1 can have no sparsity, and was not made as its shadows would be."""
        return None if self.settings.sparsity is None else partial(self._shadow_release, self.settings, roles, plan)

    def _shadow_release(
        self, settings: S, roles: Roles | None, plan: ColumnPlan | None, members: pd.DataFrame, rows: int, seed: int
    ) -> pd.DataFrame:
        with quietly():
            return self._shadow(settings, seed).fit(members, roles, plan=plan).sample(rows)

    def _shadow(self, settings: S, seed: int) -> Generator[Any]:
        return type(self)(seed, **settings.model_dump())
