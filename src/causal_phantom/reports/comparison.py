"""The page that compares generators."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import yaml

from causal_phantom.comparison.ranks import Standing, mean_ranks, mean_seconds, passes_gate, values_of
from causal_phantom.comparison.results import GeneratorComparison
from causal_phantom.core.study import Study
from causal_phantom.reports import comparison_charts
from causal_phantom.reports.rendering import render


def _charts(comparison: GeneratorComparison) -> dict[str, str]:
    ranks, notes = mean_ranks(comparison), comparison.metrics
    kinds = np.array([notes[name].kind for name in ranks])
    # TRTS is reported, but the paper never counts it.
    utility, privacy = (
        ranks.loc[:, (kinds == kind) & (ranks.columns != "trts")].mean(axis=1) for kind in ("utility", "privacy")
    )
    titled = ranks.loc[utility.sort_values().index].rename(columns=lambda name: notes[name].title)
    seconds = mean_seconds(comparison).dropna().sort_values()
    measuring = float(np.mean([candidate.measuring_seconds for candidate in comparison.measured]))
    ends = (np.flatnonzero(kinds[1:] != kinds[:-1]) + 1).tolist()
    return {
        "ranks": comparison_charts.rank_heatmap(titled, len(comparison.measured), ends),
        "tradeoff": comparison_charts.utility_against_privacy(utility, privacy, passes_gate(comparison)),
        "times": comparison_charts.times(seconds, measuring),
    }


def comparison_page(
    comparison: GeneratorComparison,
    standings: Mapping[str, Standing],
    given: Mapping[str, Mapping[str, float]],
    study: Study,
) -> str:
    candidates = comparison.candidates
    failures = Counter((run.entrant, "A run failed", run.failure) for run in candidates if run.failure)
    for run in candidates:
        failures.update((run.entrant, f"{name} failed, and ranks last", why) for name, why in run.failures.items())
    return render(
        "comparison.html",
        study=study,
        comparison=comparison,
        standings=standings,
        given=given,
        passes=passes_gate(comparison),
        values=values_of(comparison).groupby(level=0, sort=False).mean(),
        charts=_charts(comparison),
        failures=failures,
        guarantees={run.entrant: run.guarantee for run in candidates if run.guarantee},
        adoption={
            name: yaml.safe_dump({"seed": comparison.seed, "generator": settings}, sort_keys=False).strip()
            for name, settings in comparison.entrants.items()
            if settings
        },
    )
