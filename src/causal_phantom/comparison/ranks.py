"""From measurements to ranks, scores and recommendations."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from causal_phantom.comparison.results import GeneratorComparison

_DIGITS = 9  # values that differ only by rounding must tie


class Standing(NamedTuple):
    """For one use case."""

    weights: pd.Series
    """Of the metrics that apply, summing to 1."""
    scores: pd.Series
    """By method, the best and lowest first. Empty where no weighted metric applies."""
    recommended: str | None


def values_of(comparison: GeneratorComparison) -> pd.DataFrame:
    """One row for each measured candidate, under its method's name. A failed metric is NaN."""
    names = [name for name, metric in comparison.metrics.items() if metric.applies]
    methods = [run.entrant for run in comparison.measured]
    return pd.DataFrame([run.values for run in comparison.measured], index=methods, columns=names, dtype=float)


def mean_ranks(comparison: GeneratorComparison) -> pd.DataFrame:
    """[method, metric]. Candidates are ranked from 1, ties share their mean rank, and a failure comes last."""
    values = values_of(comparison).round(_DIGITS)
    signs = [-1 if comparison.metrics[name].higher_is_better else 1 for name in values]
    return (values * signs).rank(na_option="bottom").groupby(level=0, sort=False).mean()


def mean_seconds(comparison: GeneratorComparison) -> pd.Series:
    """Of one run, by method. NaN for files."""
    seconds = pd.DataFrame([run.model_dump(include={"entrant", "seconds"}) for run in comparison.candidates])
    return seconds.astype({"seconds": float}).groupby("entrant", sort=False)["seconds"].mean()


def passes_gate(comparison: GeneratorComparison) -> dict[str, bool]:
    """By method: whether every one of its kept runs passed."""
    passes: dict[str, bool] = {}
    for run in comparison.measured:
        passes[run.entrant] = passes.get(run.entrant, True) and run.verdict == "pass"
    return passes


def standings(comparison: GeneratorComparison, use_cases: Mapping[str, Mapping[str, float]]) -> dict[str, Standing]:
    ranks, passes = mean_ranks(comparison), passes_gate(comparison)
    return {name: _standing(ranks, passes, weights) for name, weights in use_cases.items()}


def _standing(ranks: pd.DataFrame, passes: dict[str, bool], given: Mapping[str, float]) -> Standing:
    weights = pd.Series({metric: weight for metric, weight in given.items() if weight and metric in ranks}, dtype=float)
    if weights.empty:
        return Standing(weights, pd.Series(dtype=float), None)
    weights /= weights.sum()
    scores = (ranks[weights.index] @ weights).round(_DIGITS).sort_values(kind="stable")
    recommended = next((method for method in scores.index if passes[method]), None)
    return Standing(weights, scores, recommended)


def ranking_table(comparison: GeneratorComparison, found: Mapping[str, Standing]) -> pd.DataFrame:
    """One row for each method: its score for each use case, then its mean rank and mean value on each metric."""
    parts = [
        pd.DataFrame({"passes_gate": passes_gate(comparison)}),
        mean_seconds(comparison),
        pd.DataFrame({f"score_{name}": standing.scores for name, standing in found.items()}),
        mean_ranks(comparison).add_prefix("rank_"),
        values_of(comparison).groupby(level=0).mean(),
    ]
    return pd.concat(parts, axis=1).reindex(list(comparison.entrants)).rename_axis("generator").reset_index()
