"""What sets each of the benchmark's GANs apart, and DPGAN's privacy."""

import copy
import math

import numpy as np
import pytest
import torch
from opacus.accountants import RDPAccountant
from support import toy_patients
from torch import nn

from causal_phantom import load_generator, make_generator
from causal_phantom.generators.gans import critics
from causal_phantom.generators.gans.dpgan import FreshNoise, PrivateCritic, PrivateSteps

pytestmark = pytest.mark.filterwarnings("ignore:Full backward hook")
PEOPLE = toy_patients(1500).drop(columns="person")


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr(critics, "fast_products", lambda device: torch.autocast("cpu", enabled=False))
    torch.manual_seed(0)


def small_critic():
    return nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 1, bias=False))


def standing_still(network):
    return torch.optim.SGD(network.parameters(), 0)


def gradients(network):
    return torch.cat([weights.grad.ravel() for weights in network.parameters()])


def private_gradients(network, real, fake, noise, clip):
    network = copy.deepcopy(network)
    optimiser = standing_still(network)
    PrivateCritic(network, optimiser, PrivateSteps(network, optimiser, noise, clip)).learn(real, fake)
    return gradients(network)


@pytest.mark.parametrize("name", ["medgan", "medbgan", "wgan", "emr_wgan", "dpgan"])
def test_each_learns_how_columns_go_together(name):
    made = make_generator(name, 0, steps=600).fit(PEOPLE).sample(3000)
    assert made["before"].corr(made["after"]) > 0.4
    assert made["hba1c"].notna().corr(made["diabetic"]) > 0.4
    assert made["diabetic"].mean() == pytest.approx(PEOPLE["diabetic"].mean(), abs=0.1)


def test_independent_keeps_the_marginals_and_nothing_else():
    table = PEOPLE.assign(double=2 * PEOPLE["weight"], also=PEOPLE["sex"].str.upper(), panel=PEOPLE["hba1c"] + 1)
    made = make_generator("independent", 0).fit(table).sample(5000)
    assert made["drug"].value_counts(normalize=True).to_dict() == pytest.approx(
        table["drug"].value_counts(normalize=True).to_dict(), abs=0.03
    )
    links = [("weight", "double"), ("sex", "also"), ("hba1c", "panel"), ("hba1c", "diabetic")]
    ranks = made.rank(na_option="bottom")
    assert max(abs(ranks[first].corr(ranks[second])) for first, second in links) < 0.06


def test_the_generators_losses():
    logits, network = torch.tensor([[-2.0], [0.0], [1.0]]), nn.Identity()
    chances = [1 / (1 + math.exp(-logit)) for logit in (-2, 0, 1)]
    expected = {
        critics.Discriminator: np.mean([-math.log(d) for d in chances]),
        critics.BoundaryDiscriminator: np.mean([math.log(d / (1 - d)) ** 2 / 2 for d in chances]),
        critics.ClippedCritic: 1 / 3,
    }
    assert {kind: kind(network, None).generator_loss(logits).item() for kind in expected} == pytest.approx(expected)


def test_without_noise_or_clipping_the_private_critic_is_the_ordinary_one():
    network, real, fake = small_critic(), torch.randn(8, 3), torch.randn(8, 3)
    private = private_gradients(network, real, fake, noise=0, clip=1e9)
    critics.ClippedCritic(network, standing_still(network)).learn(real, fake)
    torch.testing.assert_close(private / 8, gradients(network))
    assert max(weights.abs().max().item() for weights in network.parameters()) == pytest.approx(0.01)


def test_each_row_is_clipped_alone_and_the_sum_is_noised():
    network, real, fake = small_critic(), 5 * torch.randn(8, 3), torch.randn(6, 3)
    expected = 0
    for sign, row in [*((-1, row) for row in real), *((1, row) for row in fake)]:
        network.zero_grad()
        (sign * network(row)).backward()
        expected += gradients(network) * min(1, 0.5 / gradients(network).norm())
    torch.testing.assert_close(private_gradients(network, real, fake, 0, 0.5), expected, atol=1e-4, rtol=0)
    noise = torch.stack([private_gradients(network, real, fake, 3, 0.5) - expected for _ in range(40)])
    assert noise.std().item() == pytest.approx(3 * 0.5, rel=0.1)


def test_epsilon_counts_every_noisy_step_and_is_saved(tmp_path, monkeypatch):
    noises, add_noise = [], FreshNoise.add_noise
    monkeypatch.setattr(
        FreshNoise, "add_noise", lambda its: (noises.append(its.scale / its.max_grad_norm), add_noise(its))
    )
    make_generator("dpgan", 0, steps=40, epsilon=2).fit(PEOPLE).save(tmp_path / "model")
    guarantee, accountant = load_generator(tmp_path / "model").state.guarantee, RDPAccountant()
    assert len(noises) == 11 + 2 * 40
    accountant.history = [(min(noises), 256 / 1500, len(noises))]
    assert 1.95 < guarantee.epsilon == pytest.approx(accountant.get_epsilon(1e-5)) and guarantee.epsilon <= 2
    assert "does not cover de-identification, the encoding" in str(guarantee)
