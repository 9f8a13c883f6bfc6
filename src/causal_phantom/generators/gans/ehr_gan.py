"""What the five GANs of Yan et al. (2022) share: noise in, a row out, and the choice of a checkpoint."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.base import Generator, GeneratorSettings
from causal_phantom.generators.gans.adversarial import Game
from causal_phantom.generators.gans.adversaries import Adversary
from causal_phantom.generators.gans.ehr_layers import Columns
from causal_phantom.generators.gans.views import Rows
from causal_phantom.generators.likelihood.chain import chosen_rows
from causal_phantom.runtime.torch_helpers import Device, choose_device, fast_products, load_weights, seeded, weights_of

BATCH = 256
_CHECKS = 10
_LEAST_DRAWN = 1024
_REFERENCE_ROWS = 10_000


class EhrGanSettings(GeneratorSettings):
    steps: PositiveInt | None = None
    learning_rate: PositiveFloat = 0.001
    width: PositiveInt = 128
    depth: PositiveInt = 3
    device: Device = "auto"


S = TypeVar("S", bound=EhrGanSettings)


class EhrGan(Generator[S]):
    critic_steps: ClassVar[int] = 1

    @abstractmethod
    def layers(self) -> list[nn.Module]:
        """From `width` values of noise to `width` units. One linear layer then gives the row."""

    @abstractmethod
    def players(self) -> tuple[torch.optim.Optimizer, Adversary]:
        """The generator's optimiser, and its adversary."""

    def prepare(self) -> None:
        """Before the game."""
        self.output.bias.data = self.columns.at_shares(self._reference())

    def real(self, count: int) -> Rows:
        return self.columns.flags.of_encoded(self.data[torch.randint(len(self.data), (count,)).numpy()])

    def choose(self, checkpoints: Iterator[nn.Sequential]) -> nn.Sequential:
        """As in the paper: of the later checkpoints, the best on dimension-wise distribution."""
        later, real = [copy.deepcopy(network) for network in checkpoints][-_CHECKS // 2 :], self._reference()
        with torch.no_grad():
            gaps = [_marginal_gap(real, self._fake(network, len(real.flags))[0]) for network in later]
        self.state.losses["marginal gap"] = gaps
        return later[int(np.argmin(gaps))]

    @property
    def steps(self) -> int:
        return self.settings.steps or int(2000 * np.clip(self.state.rows / 5000, 0.04, 4) ** 0.5)

    def _reference(self) -> Rows:
        return self.columns.flags.of_encoded(self.data[torch.randperm(len(self.data))[:_REFERENCE_ROWS].numpy()])

    def _build(self) -> None:
        self.device = choose_device(self.settings.device)
        self.columns = Columns(self.state.encoder.layout).to(self.device)
        self.output = nn.Linear(self.settings.width, self.columns.width)
        self.network = nn.Sequential(*self.layers(), self.output).to(self.device)

    def _generate(self, network: nn.Module, count: int) -> tuple[Tensor, Tensor]:
        with fast_products(self.device):
            outputs = network(torch.randn(count, self.settings.width, device=self.device))
        return self.columns.draw(outputs.float())

    def _fake(self, network: nn.Module, count: int) -> tuple[Rows, Callable[[], dict[str, Any]]]:
        return self.columns.flags.of_logits(*self._generate(network, count)), dict

    def learn(self, data: Encoded, rng: np.random.Generator) -> None:
        self.data = data
        with seeded(rng):
            self._build()
            self.prepare()
            game = Game(
                self.network, *self.players(), self.columns, self.real, self._fake, self.batch, self.critic_steps
            )
            self.network = self.choose(game.play(self.steps, _CHECKS, self.state.losses))

    @property
    def batch(self) -> int:
        return min(BATCH, self.state.rows)

    def draw(self, count: int, rng: np.random.Generator) -> Encoded:
        with seeded(rng), torch.no_grad():
            logits, scores = self._generate(self.network, max(count, _LEAST_DRAWN))
        return chosen_rows(self.state.encoder.layout, logits[:count], scores[:count])

    def arrays(self) -> dict[str, np.ndarray]:
        return weights_of(self.network)

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._build()
        load_weights(self.network, arrays)


def _marginal_gap(real: Rows, made: Rows) -> float:
    shares = (real.flags.mean(0) - made.flags.mean(0)).abs().sum() / 2
    real_ranks, made_ranks = (torch.special.ndtr(rows.scores.sort(0).values) for rows in (real, made))
    return float(shares + (real_ranks - made_ranks).abs().mean(0).sum())
