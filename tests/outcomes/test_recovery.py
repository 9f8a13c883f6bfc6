import pytest
from support import effects


def test_effects_planted_in_real_prescribing_are_found(real_data):
    found = effects.planted_in_nhanes(seed=0)
    assert abs(found["bias"]) <= 0.5
    assert found["rmse"] <= 0.9


@pytest.mark.thorough
def test_the_simulators_effects_are_found_from_its_events():
    found = effects.planted_in_simulator(seed=0)
    assert abs(found["bias"]) <= 0.5
    assert found["rmse"] <= 1.6 * found["sampling_error"]


def test_quitting_smoking_adds_the_weight_that_the_book_finds(real_data):
    found = effects.quitting_smoking(seed=0)
    assert 2.4 <= found["learned"] <= 4.5
    assert abs(found["learned"] - found["book"]) <= 0.5
