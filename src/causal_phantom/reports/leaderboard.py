"""The leaderboard page."""

import pandas as pd

from causal_phantom.core.study import Study
from causal_phantom.estimators.registry import ESTIMATORS
from causal_phantom.estimators.transfer import transfer
from causal_phantom.reports import leaderboard_charts
from causal_phantom.reports.rendering import render
from causal_phantom.scoring.scores import RELEASE


def leaderboard_page(judged: pd.DataFrame, board: pd.DataFrame, study: Study, comparable: list[str]) -> str:
    """`comparable` names the scenarios that differ in nothing but assignment."""
    main = judged[(judged["scenario"] == RELEASE) & (judged["share"] == 1)]
    whole = board[board["share"] == 1]
    synthetic = board[board["data"] == "synthetic"]
    charts = {
        "truth": leaderboard_charts.against_truth(main),
        "forest": leaderboard_charts.forest(main[main["data"] == "synthetic"]),
        "sides": leaderboard_charts.side_by_side(whole),
    }
    swept = synthetic[
        (synthetic["scenario"] == RELEASE) & synthetic["estimator"].isin(synthetic["estimator"][synthetic["share"] < 1])
    ]
    if len(swept):
        charts["size"] = leaderboard_charts.error_against(swept, "rows", "Patients", log_x=True)
    dialled = synthetic[synthetic["scenario"].isin(comparable)]
    if dialled["scenario"].nunique() > 1:
        charts["overlap"] = leaderboard_charts.error_against(dialled, "overlap", "Overlap (1 is a randomised trial)")
    failures = judged.dropna(subset="failure").groupby(["estimator", "failure"]).size()
    return render(
        "leaderboard.html",
        study=study,
        tables={key: group.to_dict("records") for key, group in whole.groupby(["scenario", "data"], sort=False)},
        charts=charts,
        transfer=transfer(judged).to_dict("records"),
        estimators={name: ESTIMATORS.get(name) for name in judged["estimator"].unique()},
        clipped=main[main["data"] == "synthetic"].groupby("estimator")["clipped"].max().to_dict(),
        failures=failures.to_dict(),
    )
