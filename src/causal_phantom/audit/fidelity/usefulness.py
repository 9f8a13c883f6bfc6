"""The verdict on usefulness: how much confounding, prognostic signal and correlation survived. It blocks nothing."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.audit.fidelity.prediction import explained_variance, propensity_auc
from causal_phantom.audit.fidelity.relations import Relations, arm_contrasts, share_kept, z_scores
from causal_phantom.audit.fidelity.shapes import describable
from causal_phantom.audit.tables import Tables
from causal_phantom.core.study import Study
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.follow_up import logrank_scores
from causal_phantom.stats.intervals import Estimate

Grade = Literal["useful", "weakened", "hollow"]

_WEAKENED_BELOW, _HOLLOW_BELOW = 0.8, 0.5
_MOST_ROWS = 10_000
_MOST_COLUMNS = 1000
_MOST_JOINT_FEATURES = 200  # for correlations and models, whose cost grows with the square
_OUTCOME_SETTINGS = ("surface", "modifiers", "noise", "outcome", "censoring", "censoring_by_risk")


class Signal(BaseModel):
    kept: Estimate | None = None
    """1 if all of it survived, with a 99% interval. Null if the real rows show none beyond chance."""
    real: float | None = None
    synthetic: float | None = None
    """Cross-validated: the propensity AUC for the confounding, and R squared for the prognostic signal."""
    on_purpose: bool = False
    """The scenario changes this signal, so it is not judged."""

    def is_below(self, limit: float) -> bool:
        """A loss that chance can explain does not count."""
        return self.kept is not None and not self.on_purpose and self.kept.value < limit and self.kept.high < 1

    def as_text(self) -> str:
        if self.on_purpose:
            return "set by the scenario"
        if self.kept is None:
            return "none found to keep"
        in_doubt = self.kept.value < _WEAKENED_BELOW and not self.is_below(_WEAKENED_BELOW)
        return f"{max(0, self.kept.value):.0%} kept{', but the loss may be chance' if in_doubt else ''}"


class Usefulness(BaseModel):
    verdict: Grade
    confounding: Signal | None
    prognosis: Signal | None
    """Both are null for a table without roles."""
    correlation: Signal
    weakened_below: float = _WEAKENED_BELOW
    hollow_below: float = _HOLLOW_BELOW

    @property
    def signals(self) -> dict[str, Signal]:
        named = {"confounding": self.confounding, "prognostic signal": self.prognosis, "correlation": self.correlation}
        return {name: signal for name, signal in named.items() if signal}

    @property
    def finding(self) -> str:
        return "; ".join(f"{name}: {signal.as_text()}" for name, signal in self.signals.items()).capitalize() + "."

    @property
    def warning(self) -> str:
        """What was lost and what to do about it. Empty for a useful table."""
        if self.verdict == "useful":
            return ""
        limit = self.hollow_below if self.verdict == "hollow" else self.weakened_below
        *others, last = (f"the {name}" for name, signal in self.signals.items() if signal.is_below(limit))
        lost = f"{', '.join(others)} and {last}" if others else last
        return (
            f"Under {limit:.0%} of {lost} survived, so a method that does well on these data may do worse on real "
            "ones.\nTo keep more, use more patients or fewer columns, and a generator that learns "
            "how columns are related."
        )

    def as_text(self) -> str:
        return f"Usefulness: {self.verdict}. {self.finding}\n{self.warning}".strip()


def usefulness(tables: Tables, study: Study | None = None, scenario: Scenario | None = None) -> Usefulness:
    """Without a study there are no roles, and only the correlation is judged."""
    samples = [table[:_MOST_ROWS] for table in (tables.train, tables.holdout, tables.synthetic)]
    columns = study.roles.covariates(tables.train.columns) if study else list(tables.train.columns)
    features, origins = _features(samples, columns, tables)
    confounding = prognosis = None
    if study:
        scenario, arms = scenario or Scenario(), [study.arm_codes(table) for table in samples]
        confounding = _confounding(features, arms, len(study.arms))
        confounding.on_purpose = scenario.assignment == "model"
        # The audit leaves out an outcome that the scenario turned into a yes or no.
        comparable = study.roles.outcome in tables.train
        prognosis = _prognosis(features, _outcome_scores(samples, arms, study)) if comparable else Signal()
        prognosis.on_purpose = any(getattr(scenario, key) != getattr(Scenario(), key) for key in _OUTCOME_SETTINGS)
    correlation = _correlation(features, origins)
    verdict = _grade([signal for signal in (confounding, prognosis, correlation) if signal])
    return Usefulness(verdict=verdict, confounding=confounding, prognosis=prognosis, correlation=correlation)


def _grade(signals: Sequence[Signal]) -> Grade:
    if any(signal.is_below(_HOLLOW_BELOW) for signal in signals):
        return "hollow"
    return "weakened" if any(signal.is_below(_WEAKENED_BELOW) for signal in signals) else "useful"


def _features(samples: list[pd.DataFrame], columns: list[str], tables: Tables) -> tuple[list[np.ndarray], np.ndarray]:
    """Each table's ranks and flags as z-scores, those that vary most first, and the column behind each feature.

    They are not chosen by their relations: those would be strong by luck, and fresh people would seem to lose them.
    """
    train = samples[0]
    if len(columns) > _MOST_COLUMNS:
        columns = sorted(columns, key=lambda name: train[name].value_counts(dropna=False).max())[:_MOST_COLUMNS]
    space = FeatureSpace.fit(train[columns], tables.plan)
    matrices = [space.ranks(table) for table in samples]
    usable = np.flatnonzero(describable(matrices[0]))
    # Numbers come first, and then flags, from the commonest down.
    is_flag = np.isin(matrices[0][:, usable], (0, 1)).all(0)
    chosen = usable[np.lexsort((-matrices[0][:, usable].var(0), is_flag))]
    origins = np.array([name for name, _ in space.features], object)[chosen]
    return [z_scores(matrix[:, chosen]) for matrix in matrices], origins


def _confounding(features: list[np.ndarray], arms: list[np.ndarray], arm_count: int) -> Signal:
    shares = np.array([(arms[0] == code).mean() for code in range(arm_count)])
    relations = [Relations(matrix, arm_contrasts(codes, shares)) for matrix, codes in zip(features, arms, strict=True)]
    signal = Signal(kept=share_kept(*relations))
    if features[0].size:
        part = _equal_part(features)
        signal.real, signal.synthetic = (propensity_auc(features[i][part], arms[i][part[0]] != 0) for i in (0, 2))
    return signal


def _prognosis(features: list[np.ndarray], outcomes: list[np.ndarray]) -> Signal:
    relations = [Relations(matrix, outcome[:, None]) for matrix, outcome in zip(features, outcomes, strict=True)]
    part = _equal_part(features)
    real, synthetic = (explained_variance(features[i][part], z_scores(outcomes[i][part[0]])) for i in (0, 2))
    return Signal(kept=share_kept(*relations), real=real, synthetic=synthetic)


def _equal_part(features: list[np.ndarray]) -> tuple[slice, slice]:
    """The rows and features for the two models. With more rows, either table would be predicted better."""
    return slice(min(len(features[0]), len(features[2]))), slice(_MOST_JOINT_FEATURES)


def _outcome_scores(samples: list[pd.DataFrame], arms: list[np.ndarray], study: Study) -> list[np.ndarray]:
    """Ranks, which suit every family, or log-rank scores. Centred in each arm, so that no effect counts as signal."""
    roles = study.roles
    scale = OutcomeScale.fit(pd.concat([table[roles.outcome] for table in samples]))
    scores = []
    for table, codes in zip(samples, arms, strict=True):
        values = scale.numbers(table[roles.outcome])
        if roles.event:
            score = pd.Series(logrank_scores(values, table[roles.event].to_numpy(int) == 1))
        else:
            score = pd.Series(values).rank(pct=True)
        scores.append(z_scores((score - score.groupby(codes).transform("mean")).to_numpy(np.float32)))
    return scores


def _correlation(features: list[np.ndarray], origins: np.ndarray) -> Signal:
    origins = origins[:_MOST_JOINT_FEATURES]
    train, holdout, synthetic = (Relations(*[matrix[:, :_MOST_JOINT_FEATURES]] * 2) for matrix in features)
    # The levels of one category exclude each other in any table.
    return Signal(kept=share_kept(train, holdout, synthetic, counted=origins[:, None] != origins))
