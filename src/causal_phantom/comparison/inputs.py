"""What every generator is given. All rows come from the training rows, so the gate's holdout stays unseen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from causal_phantom.audit.settings import AuditSettings
from causal_phantom.audit.tables import Tables
from causal_phantom.cohort.event_codes import EVENT
from causal_phantom.cohort.split import SplitSettings, split_cohort
from causal_phantom.comparison.settings import CompareSettings
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import find_column
from causal_phantom.core.seeds import some_rows, stream
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import Study
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.scale import OutcomeScale

_SPLIT = SplitSettings(holdout_share=0.3, fewest_arm_rows=MIN_PEOPLE)


@dataclass(frozen=True)
class ComparisonInputs:
    train: pd.DataFrame
    test: pd.DataFrame
    outcomes: pd.DataFrame
    """The outcome columns of `train`, as they were observed."""
    label: str
    """The yes-or-no column that the prediction metrics predict."""
    label_note: str
    study: Study
    settings: CompareSettings
    audit: AuditSettings
    network: NetworkSettings
    seed: int

    @classmethod
    def divide(
        cls,
        rows: pd.DataFrame,
        study: Study,
        settings: CompareSettings,
        audit: AuditSettings,
        network: NetworkSettings,
        seed: int,
    ) -> Self:
        """Splits `rows` 70:30, and makes the label: a named column, the event, or the outcome, cut at its median."""
        rng, roles = stream(seed, "divide"), study.roles
        outcome = roles.event or roles.outcome
        label = note = outcome if settings.label is None else find_column(settings.label, rows.columns)
        rows = rows.dropna(subset=label)
        train, test, study = split_cohort(
            rows.iloc[some_rows(len(rows), settings.effort.rows, rng)], study, _SPLIT, rng
        )
        outcomes = train[roles.outcome_columns()]
        if label != outcome:
            if train[label].nunique() != 2:
                raise InputError(f"compare.label must name a column with two values, and '{label}' is not one.")
        elif roles.event:
            note = f"{outcome} during follow-up"
            train, test = (table.assign(**{label: (table[label] == EVENT).astype(int)}) for table in (train, test))
        elif not OutcomeScale.fit(train[outcome]).binary:
            middle, note = train[outcome].median(), f"{outcome} above its median"
            train, test = (table.assign(**{label: (table[label] > middle).astype(int)}) for table in (train, test))
        train, test = (table.drop(columns=[name for name in outcomes if name != label]) for table in (train, test))
        return cls(train, test, outcomes, label, note, study, settings, audit, network, seed)

    def tables(self, synthetic: pd.DataFrame) -> Tables:
        """The real rows are in the same order for every candidate."""
        rng, dense = stream(self.seed, "shuffle"), self.train.columns  # the paper's metrics read every column
        return Tables.prepare(self.train, self.test, synthetic, self.audit.most_queries, rng, self.study.plan, dense)

    @cached_property
    def real(self) -> Tables:
        """For what is computed once. Its synthetic table is the test rows."""
        return self.tables(self.test)

    @cached_property
    def flags(self) -> list[int]:
        """The positions in `Tables.mixed` of the columns of 0 and 1, such as diagnoses."""
        space = self.real.space
        return [
            position
            for position, (name, scale) in enumerate(space.scales.items())
            if np.array_equal(np.unique(scale.quantiles), [0, 1])
            and not space.types[name].states
            and name not in (self.label, self.study.roles.treatment)
        ]
