"""What format 1 wrote must open in every later version. Never make the files in format_1/ anew."""

from pathlib import Path

import pandas as pd
import pytest

from causal_phantom import load_generator, load_release

STORED = Path(__file__).with_name("format_1")


def test_a_release_opens_and_scores():
    release = load_release(STORED / "release")
    written = pd.read_csv(STORED / "release/effects.csv")
    pd.testing.assert_frame_equal(release.effects, written)
    assert release.patients.shape == (100, 9)
    assert [(its.scenario, len(its.truth)) for its in release.replicates()] == [("confounded", 100)]
    assert release.score(written.assign(estimate=written["ate"] + 1))["bias"].item() == pytest.approx(1)


@pytest.mark.parametrize("name", ["adsgan", "autoregressive", "wgan"])
def test_a_model_still_makes_its_patients(name):
    made = load_generator(STORED / f"{name}.safetensors").sample(2000, seed=0)
    assert list(made) == ["sex", "before", "after"]
    assert made["before"].mean() == pytest.approx(150, abs=3)
    assert made["before"].corr(made["after"]) > 0.35
