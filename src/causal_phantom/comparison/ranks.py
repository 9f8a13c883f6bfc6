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
    """By entrant, the best and lowest first. Empty where no weighted metric applies."""
    recommended: str | None


def values_of(comparison: GeneratorComparison) -> pd.DataFrame:
    """One row for each measured candidate, under its entrant's name. A failed metric is NaN."""
    names, measured = [name for name, its in comparison.metrics.items() if its.applies], comparison.measured
    return pd.DataFrame([its.values for its in measured], [its.entrant for its in measured], names, float)


def mean_ranks(comparison: GeneratorComparison) -> pd.DataFrame:
    """[entrant, metric]. Candidates are ranked from 1, ties share their mean rank, and a failure comes last."""
    values = values_of(comparison).round(_DIGITS)
    signs = [-1 if comparison.metrics[name].higher_is_better else 1 for name in values]
    return (values * signs).rank(na_option="bottom").groupby(level=0, sort=False).mean()


def mean_seconds(comparison: GeneratorComparison) -> pd.Series:
    """Of one run, by entrant. NaN for files."""
    seconds = pd.DataFrame([its.model_dump(include={"entrant", "seconds"}) for its in comparison.candidates])
    return seconds.astype({"seconds": float}).groupby("entrant", sort=False)["seconds"].mean()


def passes_gate(comparison: GeneratorComparison) -> dict[str, bool]:
    """Only with every kept run."""
    measured = comparison.measured
    return {
        its.entrant: all(run.verdict == "pass" for run in measured if run.entrant == its.entrant) for its in measured
    }


def standings(comparison: GeneratorComparison, use_cases: Mapping[str, Mapping[str, float]]) -> dict[str, Standing]:
    ranks, passes, found = mean_ranks(comparison), passes_gate(comparison), {}
    for name, given in use_cases.items():
        weights = pd.Series(
            {metric: weight for metric, weight in given.items() if weight and metric in ranks}, dtype=float
        )
        weights /= weights.sum()
        scores = (
            (ranks[weights.index] @ weights).round(_DIGITS).sort_values(kind="stable")[: None if len(weights) else 0]
        )
        found[name] = Standing(weights, scores, next((entrant for entrant in scores.index if passes[entrant]), None))
    return found


def ranking_table(comparison: GeneratorComparison, found: Mapping[str, Standing]) -> pd.DataFrame:
    """One row for each entrant: its score for each use case, then its mean rank and mean value on each metric."""
    parts = [
        pd.DataFrame({"passes_gate": passes_gate(comparison)}),
        mean_seconds(comparison),
        pd.DataFrame({f"score_{name}": standing.scores for name, standing in found.items()}),
        mean_ranks(comparison).add_prefix("rank_"),
        values_of(comparison).groupby(level=0).mean(),
    ]
    return pd.concat(parts, axis=1).reindex(list(comparison.entrants)).rename_axis("generator").reset_index()
