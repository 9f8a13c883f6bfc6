"""A follow-up time through `phantom synthesize`, and then `phantom compare`."""

import pandas as pd
from support import as_options, phantom, run_synthesize
from support.follow_up import ROLES, followed_patients

from causal_phantom.comparison.results import GeneratorComparison


def test_generators_are_compared_on_a_table_with_a_follow_up_time(tmp_path, caplog):
    people = followed_patients(2000)
    people.assign(died=people["died"] + 1).to_csv(tmp_path / "people.csv", index=False)
    roles = [*ROLES, "--event", "died", "--event-level", "2"]
    caplog.set_level("INFO")
    run_synthesize(tmp_path / "people.csv", tmp_path, "outcome.steps=60", roles=roles)
    assert "Horizon: risks are compared at time = 1000." in caplog.text
    assert set(pd.read_parquet(tmp_path / "release/patients.parquet")["died"]) == {0, 1}
    generated = pd.read_parquet(next(tmp_path.rglob("*Z-*/generated_patients.parquet")))
    assert not {"time", "died"} & set(generated)

    settings = ["compare={generators: [independent, smote], runs: 1, jobs: 1}", "outcome.steps=60"]
    assert phantom("compare", tmp_path, *as_options(*settings)).exit_code == 0
    rows = pd.read_parquet(tmp_path / "private/comparison_rows.parquet")
    assert "time" not in rows
    assert abs(rows["died"].mean() - people["died"].mean()) < 0.05
    found = GeneratorComparison.model_validate_json(next(tmp_path.rglob("*Z-*/comparison.json")).read_bytes())
    assert "pooled_logistic" in found.metrics["estimator_ranking"].note
    assert all(candidate.values["estimator_ranking"] is not None for candidate in found.candidates)
