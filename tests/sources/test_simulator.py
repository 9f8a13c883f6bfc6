import pandas as pd
import pytest
from support import parameters
from support.data import event_cohort

from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.simulator.prescribing import DRUGS
from causal_phantom.sources.snapshot import write_tables


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")
    write_tables(simulate_claims(20_000, 0), folder, simulated=True)
    return event_cohort(folder, parameters())


def test_the_seed_fixes_the_claims():
    first, again, other = (list(simulate_claims(300, seed))[1]["labs"] for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


def test_every_criterion_removes_somebody(built):
    idle = [step.step for step in built[1].attrition[1:] if not step.removed]
    assert idle == ["A baseline sbp in days -90 to 0"]  # the entry reading is itself a baseline
    assert built[0]["drug"].nunique() == 11


def test_crude_comparisons_understate_the_drugs(built):
    change = (built[0]["sbp_after"] - built[0]["sbp_before"]).groupby(built[0]["drug"]).mean()
    errors = change.drop("none") - change["none"] - pd.Series({name: drug.effect for name, drug in DRUGS.items()})
    assert errors.mean() > 1.5


def test_missing_labs_are_informative(built):
    measured = built[0]["hba1c"].notna().groupby(built[0]["diabetes"]).mean()
    assert measured[1] > measured[0] + 0.4
