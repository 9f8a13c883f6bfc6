"""What the five GANs of Yan et al. (2022) share: noise in, a row out, and the choice of a checkpoint."""

import copy
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import torch
from pydantic import BaseModel, PositiveFloat, PositiveInt
from torch import Tensor, nn

from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.base import Generator, GeneratorSettings
from causal_phantom.generators.gans.critics import Critic
from causal_phantom.generators.gans.ehr_layers import RowFeatures
from causal_phantom.generators.gans.training import FakeBatch, GanTrainer
from causal_phantom.generators.gans.views import Rows
from causal_phantom.generators.likelihood.sampling import chosen_rows
from causal_phantom.runtime.torch_helpers import Device, choose_device, fast_products, load_weights, seeded, weights_of

BATCH = 256
_CHECKPOINTS = 10
_SMALLEST_BATCH = 1024
_LARGEST_LOGIT = 15.0
_REFERENCE_ROWS = 10_000


class EhrGanSettings(GeneratorSettings):
    steps: PositiveInt | None = None
    learning_rate: PositiveFloat = 0.001
    width: PositiveInt = 128
    depth: PositiveInt = 3
    device: Device = "auto"


class EhrGanArchitecture(BaseModel):
    width: int
    blocks: int
    """Residual blocks in the generator."""
    largest_logit: float
    smallest_batch: int
    """Batch normalisation uses each batch's own statistics, so rows are never drawn in smaller batches."""


class EhrGan[S: EhrGanSettings](Generator[S]):
    critic_steps: ClassVar[int] = 1
    extra_blocks: ClassVar[int] = 0
    """Residual blocks beyond the setting `depth`."""

    @abstractmethod
    def layers(self) -> list[nn.Module]:
        """From `width` values of noise to `width` units. One linear layer then gives the row."""

    @abstractmethod
    def optimiser_and_critic(self) -> tuple[torch.optim.Optimizer, Critic]:
        """The generator's optimiser, and the critic with its own."""

    def prepare(self) -> None:
        """Before adversarial training."""
        self.output.bias.data = self.columns.outputs_for_marginals(self._reference())

    def real(self, count: int) -> Rows:
        return self.columns.one_hot.of_encoded(self.data[torch.randint(len(self.data), (count,)).numpy()])

    def choose(self, checkpoints: Iterator[nn.Sequential]) -> nn.Sequential:
        """As in the paper: of the later checkpoints, the best on dimension-wise distribution."""
        later, real = [copy.deepcopy(network) for network in checkpoints][-_CHECKPOINTS // 2 :], self._reference()
        with torch.no_grad():
            gaps = [_marginal_gap(real, self._fake(network, len(real.flags)).rows) for network in later]
        self.state.losses["marginal gap"] = gaps
        return later[int(np.argmin(gaps))]

    @property
    def steps(self) -> int:
        # Chosen by trial: 2,000 steps at 5,000 rows, following their square root from 400 to 4,000.
        return self.settings.steps or int(2000 * np.clip(self.state.rows / 5000, 0.04, 4) ** 0.5)

    def _reference(self) -> Rows:
        return self.columns.one_hot.of_encoded(self.data[torch.randperm(len(self.data))[:_REFERENCE_ROWS].numpy()])

    def _build(self) -> None:
        self.architecture = EhrGanArchitecture.model_validate(self.state.architecture)
        self.device = choose_device(self.settings.device)
        self.columns = RowFeatures(self.state.encoder.layout, self.architecture.largest_logit).to(self.device)
        self.output = nn.Linear(self.architecture.width, self.columns.width)
        self.network = nn.Sequential(*self.layers(), self.output).to(self.device)

    def _generate(self, network: nn.Module, count: int) -> tuple[Tensor, Tensor]:
        with fast_products(self.device):
            outputs = network(torch.randn(count, self.architecture.width, device=self.device))
        return self.columns.draw(outputs.float())

    def _fake(self, network: nn.Module, count: int) -> FakeBatch:
        return FakeBatch(self.columns.one_hot.of_logits(*self._generate(network, count)))

    def learn(self, data: Encoded, rng: np.random.Generator) -> None:
        self.data = data
        self.state.architecture = EhrGanArchitecture(
            width=self.settings.width,
            blocks=self.settings.depth + self.extra_blocks,
            largest_logit=_LARGEST_LOGIT,
            smallest_batch=_SMALLEST_BATCH,
        ).model_dump()
        with seeded(rng):
            self._build()
            self.prepare()
            optimiser, critic = self.optimiser_and_critic()
            trainer = GanTrainer(
                self.network, optimiser, critic, self.columns, self.real, self._fake, self.batch, self.critic_steps
            )
            self.network = self.choose(trainer.train(self.steps, _CHECKPOINTS, self.state.losses))

    @property
    def batch(self) -> int:
        return min(BATCH, self.state.rows)

    def draw(self, count: int, rng: np.random.Generator) -> Encoded:
        with seeded(rng), torch.no_grad():
            logits, scores = self._generate(self.network, max(count, self.architecture.smallest_batch))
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
