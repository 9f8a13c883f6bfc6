"""The leaderboard, as a page and for the console."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causal_phantom.core.study import Study
from causal_phantom.estimators.registry import ESTIMATORS
from causal_phantom.estimators.transfer import transfer
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.reports.rendering import render
from causal_phantom.scoring.ranks import with_measures
from causal_phantom.scoring.scores import RELEASE, on_scoring_scale

_HEADINGS = {
    **{"rmse": "RMSE", "bias": "Bias", "coverage": "Coverage", "width": "Width"},
    **{"pehe": "PEHE", "constant_pehe": "PEHE if constant"},
    **{"spearman": "Spearman", "kendall": "Kendall", "pearson": "Pearson", "r2": "R²", "seconds": "Seconds"},
}
_IN_EFFECT_UNITS = ("rmse", "bias", "width", "pehe", "constant_pehe")
_AGREEMENT = ("spearman", "kendall", "pearson", "r2")
_MEASURE_NAMES = {
    "difference": "difference",
    "log_hazard_ratio": "log hazard ratio",
    "risk_ratio": "risk ratio",
    "rmst_difference": "difference in restricted mean",
}
_FEWEST_INTERVALS = 10
"""Coverage from fewer says next to nothing."""


class Table(NamedTuple):
    """One scenario, kind of data and measure, with every number as text."""

    scenario: str
    data: str
    title: str
    headings: dict[str, str]
    """Of the scores that any of its estimators has."""
    rows: list[dict[str, Any]]
    has_ranks: bool


def leaderboard_page(judged: pd.DataFrame, board: pd.DataFrame, study: Study, suite: Suite) -> str:
    main = judged[(judged["scenario"] == RELEASE) & (judged["share"] == 1) & (judged["data"] == "synthetic")]
    tables = _tables(board, study)
    failures = judged.dropna(subset="failure").groupby(["estimator", "failure"]).size()
    return render(
        "leaderboard.html",
        study=study,
        private=bool((board["data"] == "hybrid").any()),
        main_tables=[table for table in tables if table.scenario == RELEASE],
        scenario_tables=[table for table in tables if table.scenario != RELEASE],
        charts=_charts(judged, board, study, suite),
        transfer=[
            row | {"measure": _measure_name(row["measure"], study), "kendall": _number(row["kendall"], 2)}
            for row in transfer(judged).to_dict("records")
        ],
        estimators={name: ESTIMATORS.get(name) for name in judged["estimator"].unique()},
        clipped=main.groupby("estimator")["clipped"].max().loc[lambda counts: counts > 0].to_dict(),
        failures=failures.to_dict(),
    )


def leaderboard_text(board: pd.DataFrame, study: Study) -> str:
    """The synthetic data's tables, the ranked ones last."""
    parts = []
    for table in _tables(board[board["data"] == "synthetic"], study):
        shown = pd.DataFrame(table.rows)
        names = ["rank"] * table.has_ranks + ["estimator"] + ["status"] * bool(shown["failed"].any())
        names += [name for name in ("rmse", "bias", "coverage") if name in table.headings]
        shown = shown[names].rename(columns={name: text.lower() for name, text in table.headings.items()})
        parts.append(f"{table.title}\n{shown.to_string(index=False)}")
    return "\n\n".join([*parts, study.source_note]).strip()


def _tables(board: pd.DataFrame, study: Study) -> list[Table]:
    groups = board[board["share"] == 1].groupby(["scenario", "data", "measure"], sort=False)
    return [_table(group, study) for _, group in groups]


def _table(group: pd.DataFrame, study: Study) -> Table:
    first = group.iloc[0]
    group = group.assign(coverage=group["coverage"].where(group["intervals"] >= _FEWEST_INTERVALS))
    # Two effects can only be in the right order or the wrong one.
    useless = _AGREEMENT if len(study.arms) <= 3 else ()
    headings = {name: text for name, text in _HEADINGS.items() if name not in useless and group[name].notna().any()}
    if "rmse" in headings and (group["fits"] == 1).all():  # one estimate has an error, and no more
        headings = {name: text for name, text in headings.items() if name != "rmse"} | {"bias": "Error"}
    typical, shared = group["rmse"].dropna().median(), group["rank"].duplicated(keep=False)
    decimals = int(np.clip(2 - np.floor(np.log10(typical)), 0, 6)) if typical > 0 else 3  # three digits of it
    rows = []
    for row, is_shared in zip(group.to_dict("records"), shared, strict=True):
        for name in headings:
            digits = decimals if name in _IN_EFFECT_UNITS else 2
            row[name], row[f"{name}_se"] = _number(row[name], digits), _number(row[f"{name}_se"], digits)
        rows.append(row | {"rank": "" if pd.isna(row["rank"]) else f"{'=' * is_shared}{row['rank']}"})

    name = "The release" if first["scenario"] == RELEASE else first["scenario"]
    size = f"{first['replicates']} replicates" if first["replicates"] > 1 else "one data set"
    title = f"{name}, {first['data']} data: {size} of {first['rows']:,.0f} patients"
    if study.roles.event or first["measure"] != "difference":
        title += f", {_measure_name(first['measure'], study)}"
    return Table(first["scenario"], first["data"], title, headings, rows, bool(group["rank"].notna().any()))


def _number(value: float, digits: int) -> str:
    return f"{value:z,.{digits}f}" if np.isfinite(value) else ""


def _measure_name(measure: str, study: Study) -> str:
    return "risk difference" if measure == "difference" and study.roles.event else _MEASURE_NAMES[measure]


def _charts(judged: pd.DataFrame, board: pd.DataFrame, study: Study, suite: Suite) -> dict[str, list[str]]:
    """Each kind of chart, once for every measure."""
    from causal_phantom.reports import leaderboard_charts as draw

    charts: dict[str, list[str]] = {name: [] for name in ("scenarios", "truth", "size", "overlap")}
    main = on_scoring_scale(with_measures(judged[(judged["scenario"] == RELEASE) & (judged["share"] == 1)]))
    for measure, part in main.dropna(subset="estimate").groupby("measure", sort=False):
        label, released = _measure_name(str(measure), study), part[part["data"] == "synthetic"]
        if len(study.arms) > 2:
            charts["truth"].append(draw.against_truth(part, label))
        if len(released):
            charts["truth"].append((draw.forest_by_arm if len(study.arms) > 2 else draw.forest)(released, label))

    for measure, part in board.dropna(subset="rmse").groupby("measure", sort=False):
        label, synthetic = f"RMSE of the {_measure_name(str(measure), study)}", part[part["data"] == "synthetic"]
        if len(replicated := part[part["scenario"] != RELEASE]):
            charts["scenarios"].append(draw.side_by_side(replicated, label))
        swept = synthetic["estimator"].isin(synthetic["estimator"][synthetic["share"] < 1])
        if len(sizes := synthetic[swept & (synthetic["scenario"] == RELEASE)]):
            charts["size"].append(draw.error_against(sizes, "rows", "Patients", label, log_x=True))
        dialled = synthetic[synthetic["scenario"].isin(_differing_only_in_overlap(suite))]
        if dialled["scenario"].nunique() > 1:
            charts["overlap"].append(draw.error_against(dialled, "overlap", "Overlap (1 is a randomised trial)", label))
    return charts


def _differing_only_in_overlap(suite: Suite) -> list[str]:
    """The scenarios whose errors can be drawn against their overlap, since nothing else sets them apart."""
    paper = {"assignment": "observed", "confounding": 1.0, "overlap": 0.0}
    return [
        name
        for name, scenario in suite.root.items()
        if scenario.assignment == "model" and scenario.model_copy(update=paper) == Scenario()
    ]
