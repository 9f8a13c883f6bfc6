import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.core.study import Study
from causal_phantom.estimators.benchmark import EvaluationSettings, ranked
from causal_phantom.estimators.effort import choose_effort, chosen_estimators, chosen_scenarios
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.reports.leaderboard import leaderboard_page
from causal_phantom.scoring.ranks import clearly_differ, ranks

ROLES = Roles(treatment="drug", control="c", outcome="y")
SURVIVAL = ROLES.model_copy(update={"event": "died", "horizon": 5})
SUITE = Suite(
    {"confounded": Scenario(), "binary": Scenario(outcome="binary"), "censored": Scenario(censoring_by_risk=1)}
)


def estimates(name, values, truth=0.0, scenario="hard", estimand="ate"):
    values = np.asarray(values, float)
    labels = {"estimator": name, "scenario": scenario, "data": "synthetic", "share": 1.0, "arm": "a"}
    constant = {"estimand": estimand, "truth": truth, "pehe": np.nan, "rows": 500, "overlap": 1.0, "clipped": 0}
    drawn = {"replicate": range(len(values)), "estimate": values, "lower": values - 1, "upper": values + 1}
    return pd.DataFrame(labels | constant | drawn | {"failure": np.where(np.isnan(values), "broke", None)})


def test_the_paired_test_is_students():
    rng = np.random.default_rng(0)
    pairs = [(pd.Series(rng.chisquare(1, 12)), pd.Series(4 * rng.chisquare(1, 12))) for _ in range(60)]
    expected = [ttest_rel(*pair).pvalue < 0.05 for pair in pairs]
    assert [clearly_differ(*pair, 0.05) for pair in pairs] == expected
    assert 10 < sum(expected) < 50


def test_equal_estimators_tie_and_a_biased_one_does_not():
    rng = np.random.default_rng(1)
    found = [ranks(pd.DataFrame((rng.normal(size=(30, 5)) + np.array([0, 0, 0, 0, 3])) ** 2)) for _ in range(50)]
    assert sum(by_name == {0: 1, 1: 1, 2: 1, 3: 1, 4: 5} for by_name in found) >= 45


def test_a_steady_difference_that_is_too_small_to_matter_is_a_tie():
    errors = np.random.default_rng(2).normal(5, 0.1, 30)
    squares = pd.DataFrame({"a": errors, "b": errors * 1.01, "c": errors * 1.1}) ** 2
    assert ranks(squares) == {"a": 1, "b": 1, "c": 3}


def test_ranks_stay_within_a_scenario_and_a_measure():
    noise = np.random.default_rng(3).normal(0, 0.01, 20)
    parts = [
        estimates("risk", noise),
        estimates("worse_risk", noise + 0.1),
        estimates("cox", 2 * np.exp(noise + 0.5), 2, estimand="hazard_ratio"),
        estimates("fragile_cox", np.full(19, 2.0), 2, estimand="hazard_ratio"),
        estimates("fragile_cox", [np.nan]).assign(replicate=19),
        estimates("risk", noise + 0.3, scenario="other"),
        estimates("worse_risk", noise, scenario="other"),
        estimates("risk", [0.0], scenario="release"),
    ]
    board = ranked(pd.concat(parts, ignore_index=True))
    assert board[["scenario", "measure", "estimator", "rank"]].fillna({"rank": 0}).to_numpy().tolist() == [
        ["hard", "difference", "risk", 1],
        ["hard", "difference", "worse_risk", 2],
        ["hard", "log_hazard_ratio", "cox", 1],
        ["hard", "log_hazard_ratio", "fragile_cox", 0],
        ["other", "difference", "worse_risk", 1],
        ["other", "difference", "risk", 2],
        ["release", "difference", "risk", 0],
    ]
    assert board["bias"][2] == pytest.approx(0.5, abs=0.01)
    assert board["coverage"].isna().tolist() == [False] * 6 + [True]


def test_the_page_suits_two_arms():
    swing = np.tile([1.0, -1.0], 10) - 1e-7
    parts = [estimates("<b>one", swing), estimates("two", -swing), estimates("two", [-0.5], scenario="release")]
    judged = pd.concat(parts, ignore_index=True)
    page = leaderboard_page(judged, ranked(judged), Study(roles=ROLES, origin="", arms=["c", "a"]), SUITE)
    headings = [re.findall(r"<th[^>]*>(.*?)</th>", table) for table in page.split("<table>")[1:3]]
    assert headings == [["Rank", "Estimator", "RMSE", "Bias", "Coverage", "Width"], ["Estimator", "Error", "Width"]]
    assert page.count(">=1<") == 2
    assert not any(text in page for text in ("-0.00", "n/a<", "<b>one", "private"))


def test_only_what_suits_the_outcome_is_run():
    everything = EvaluationSettings(scenarios="all")
    assert list(chosen_scenarios(everything, SUITE, survival=False)) == ["confounded", "binary"]
    assert list(chosen_scenarios(everything, SUITE, survival=True)) == ["confounded", "censored"]
    with pytest.raises(InputError, match="not for a time to an event"):
        chosen_scenarios(EvaluationSettings(scenarios=["binary"]), SUITE, survival=True)
    assert {"cox_weighted", "aipw"} & set(chosen_estimators(everything, SURVIVAL)) == {"cox_weighted"}
    with pytest.raises(InputError, match="Choose from: kaplan_meier"):
        chosen_estimators(EvaluationSettings(estimators=["crude"]), SURVIVAL)


def test_only_the_default_is_cut_to_fit():
    def effort(columns=10, arms=2, **given):
        settings = EvaluationSettings(**given)
        return choose_effort(settings, {}, chosen_estimators(settings, ROLES), (9000, columns), arms)

    assert (effort().rows, effort().replicates, effort(1000, 30).replicates) == (2000, 30, 10)
    assert {"aipw", "mine", "causal_forest"} & set(effort(custom={"mine": "a:b"}).estimators) == {"aipw", "mine"}
    assert effort(estimators=["causal_forest"], rows=300, replicates=3)[1:4] == (["causal_forest"], 300, 3)
    named = effort(scenarios="all")
    assert (named.rows, named.replicates, named.hybrid, "causal_forest" in named.estimators) == (9000, 10, True, True)
