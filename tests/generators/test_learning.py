import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from scipy.spatial.distance import cdist
from support import toy_patients

from causal_phantom import make_generator
from causal_phantom.core.errors import TrainingDivergedError
from causal_phantom.generators.gans.critics import gradient_penalty
from causal_phantom.generators.gans.identifiability import identifiability_loss
from causal_phantom.generators.likelihood.architecture import ChainArchitecture

NEURAL = ["adsgan", "autoregressive"]


def test_the_identifiability_loss_is_the_papers():
    source, other, made = torch.tensor([[[0.0, 0], [0, 0]], [[3.0, 3], [9, 9]], [[3.0, 4], [0, 1]]])
    # Row 1 lies 5 from its source and 1 from the other row; row 2 lies 1 from its source and far from the other.
    assert identifiability_loss(source, other, made, contrast=0.5).item() == pytest.approx((-5 + 0.5 * 4 - 1) / 2)


def test_the_gradient_penalty_of_a_linear_critic():
    critic = torch.nn.Linear(2, 1)
    critic.weight.data = torch.tensor([[3.0, 4.0]])
    assert gradient_penalty(critic, torch.randn(8, 2), torch.randn(8, 2)).item() == pytest.approx((5 - 1) ** 2)


@pytest.mark.parametrize("name", NEURAL)
def test_shares_confounding_and_informative_gaps_carry_over(name):
    table = toy_patients(4000).drop(columns="person")
    generator = make_generator(name, 0).fit(table)
    made = generator.sample(20_000)
    for summary, tolerance in [
        (lambda rows: rows["drug"].value_counts(normalize=True), 0.02),
        (lambda rows: rows.groupby("drug")["age"].mean(), 2),
        (lambda rows: rows["hba1c"].isna().groupby(rows["diabetic"]).mean(), 0.03),
    ]:
        assert (summary(made) - summary(table)).abs().max() < tolerance
    assert stats.ks_2samp(made["weight"], table["weight"]).statistic < 0.03
    assert all(np.isfinite(curve).all() and len(curve) > 1 for curve in generator.losses.values())


def test_the_correction_learns_a_curve_that_its_draft_lacks(monkeypatch):
    choose = ChainArchitecture.choose
    monkeypatch.setattr(ChainArchitecture, "choose", lambda layout, hidden, components: choose(layout, hidden, 1))
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    table = pd.DataFrame({"x": x, "y": np.sin(3 * x) + rng.normal(0, 0.3, 4000)})
    errors = {}
    for steps in (1, 1500):
        made = make_generator("adsgan", 0, steps=steps, learning_rate=0.004, sparsity=1000).fit(table).sample(4000)
        errors[steps] = (made["y"] - np.sin(3 * made["x"])).std()
    assert errors[1500] < 0.8 * errors[1]


def test_the_distant_preset_moves_away_from_everyone():
    rng = np.random.default_rng(0)
    flags = {f"flag{i}": (rng.random(2000) < 0.012).astype(int) for i in range(8)}
    table = pd.DataFrame({"x": rng.random(2000), "y": rng.random(2000), **flags})
    among = cdist(table, table) + np.diag(np.full(2000, np.inf))
    epsilon = {}
    for preset in ("realistic", "distant"):
        made = make_generator("adsgan", 0, preset=preset, steps=600).fit(table).sample(2000)
        epsilon[preset] = np.mean(cdist(table, made).min(1) < among.min(1))
    assert epsilon["realistic"] > 0.4
    assert epsilon["distant"] < 0.005


def test_a_small_cohort_of_noise_is_not_memorised():
    rng = np.random.default_rng(0)
    train, fresh = rng.normal(size=(2, 200, 15))
    made = make_generator("autoregressive", 0).fit(pd.DataFrame(train)).sample(2000)
    assert cdist(train, made).min(1).mean() > 0.95 * cdist(fresh, made).min(1).mean()


@pytest.mark.parametrize("name", NEURAL)
def test_divergence_is_an_error(name):
    with pytest.raises(TrainingDivergedError, match="learning_rate"):
        make_generator(name, 0, steps=40, learning_rate=1e4).fit(toy_patients(300))
