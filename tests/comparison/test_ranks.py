import pytest
from support import parameters

from causal_phantom.comparison.ranks import mean_ranks, standings
from causal_phantom.comparison.results import Candidate, GeneratorComparison, MetricNote


def comparison(verdicts=()):
    values = {"a": [(1, 0.9), (3, 0.8)], "b": [(2, 0.8), (3, 0.7)], "c": [(3, 0.8), (5, None)]}
    candidates = [
        Candidate(
            entrant=name,
            number=number,
            values={"gap": gap} | ({} if auroc is None else {"auroc": auroc}),
            verdict=dict(verdicts).get((name, number), "pass"),
        )
        for name, runs in values.items()
        for number, (gap, auroc) in enumerate(runs, start=1)
    ]
    not_kept = Candidate(entrant="c", number=3, values={"gap": 0})
    metrics = {
        name: MetricNote(title=name, kind="utility", higher_is_better=name == "auroc", applies=name != "absent")
        for name in ("gap", "auroc", "absent")
    }
    return GeneratorComparison(
        label="",
        rows=(0, 0),
        runs=3,
        kept=2,
        seed=0,
        entrants=dict.fromkeys(values),
        metrics=metrics,
        candidates=[*candidates, not_kept],
    )


def test_a_ranking_with_ties_worked_by_hand():
    # gap: 1, 2, then three tied at places 3 to 5, then 6. auroc: 1, three tied at 2 to 4, then 5; the failure is 6.
    assert mean_ranks(comparison()).to_dict("list") == {"gap": [2.5, 3, 5], "auroc": [2, 4, 4.5]}
    standing = standings(comparison(), {"use": {"gap": 0.6, "auroc": 0.2, "absent": 0.2}})["use"]
    assert standing.weights.to_dict() == pytest.approx({"gap": 0.75, "auroc": 0.25})
    assert standing.scores.to_dict() == {"a": 2.375, "b": 3.25, "c": 4.875}
    assert standing.recommended == "a"


def test_one_run_that_does_not_pass_the_gate_bars_a_generator():
    def recommended(verdicts, metric="gap"):
        return standings(comparison(verdicts), {"use": {metric: 1}})["use"].recommended

    assert recommended({("a", 2): "fail"}) == "b"
    assert recommended({("a", 2): "fail", ("b", 1): "inconclusive"}) == "c"
    assert recommended({(name, 1): "fail" for name in "abc"}) is None
    assert recommended({}, "absent") is None


def test_the_shipped_weights_sum_to_one_and_leave_trts_out():
    for weights in parameters().use_cases.root.values():
        assert sum(weights.values()) == pytest.approx(1)
        assert "trts" not in weights
