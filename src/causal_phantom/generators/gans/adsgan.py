"""ADS-GAN as Shi et al. (2022) adapt it: G(x, z), a gradient penalty and a contrastive identifiability loss.

G first turns z into a draft (a row of the likelihood chain),
and a perceptron then corrects the draft, given the real row x. Only that correction is trained adversarially.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
import torch
from pydantic import BaseModel, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.base import Generator
from causal_phantom.generators.budgeted import BudgetedGenerator, BudgetSettings
from causal_phantom.generators.gans.correction import Correction, CorrectionArchitecture
from causal_phantom.generators.gans.critics import PenalisedCritic
from causal_phantom.generators.gans.identifiability import Neighbourhoods, WeightedDistance, identifiability_loss
from causal_phantom.generators.gans.training import FakeBatch, GanTrainer
from causal_phantom.generators.gans.views import OneHot, Rows
from causal_phantom.generators.likelihood.architecture import ChainArchitecture
from causal_phantom.generators.likelihood.autoregressive import Autoregressive, AutoregressiveSettings
from causal_phantom.generators.likelihood.calibration import Calibration, calibration_knots, calibration_rows
from causal_phantom.generators.likelihood.chain import Chain
from causal_phantom.generators.likelihood.sampling import draw_from
from causal_phantom.generators.likelihood.schedule import Schedule
from causal_phantom.generators.likelihood.training import fit_chain, split_validation
from causal_phantom.runtime.torch_helpers import (
    Device,
    choose_device,
    load_weights,
    perceptron,
    seeded,
    weights_of,
)

# The paper gives the objective. These numbers were chosen by trial on the benchmark tables.
_CHECKPOINTS = 10
_BATCH = 256
_DRAFTS = 40_000
_REFERENCE_ROWS = 20_000
_JUDGED_ROWS = 4000
_CRITIC_WIDTH = 192
_GENERATOR_RATE_FACTOR = 0.15
_LAMBDA = {"realistic": 0.005, "distant": 0.2}
_LAMBDA_GROWTH = 1.5
_STEPS = {"realistic": 700, "distant": 2000}  # at 10,000 rows

_DISTANT_EPSILON = 0.00008  # the paper's figure


class AdsGanSettings(BudgetSettings):
    preset: Literal["realistic", "distant"] = "realistic"
    steps: PositiveInt | None = None
    learning_rate: PositiveFloat = 0.001
    width: PositiveInt = 128
    identifiability: NonNegativeFloat | None = None
    """The paper's lambda. By default the preset's."""
    contrast: NonNegativeFloat = 1.0
    """The paper's beta."""
    gradient_penalty: NonNegativeFloat = 10.0
    """The paper's mu."""
    device: Device = "auto"


class AdsGanArchitecture(BaseModel):
    chain: ChainArchitecture
    correction: CorrectionArchitecture
    calibration_knots: list[float]


class AdsGan(BudgetedGenerator[AdsGanSettings]):
    name = "adsgan"
    settings_model = AdsGanSettings

    def learn(self, data: Encoded, rng: np.random.Generator) -> None:
        state, layout = self.state, self.state.encoder.layout
        self._real, validation = split_validation(data, rng)
        reference = OneHot(layout).of_encoded(data[rng.permutation(len(data))[:_REFERENCE_ROWS]])
        distance = WeightedDistance(state.encoder, reference, spared=state.treatment)
        with seeded(rng):
            if self.settings.preset == "distant":
                neighbourhoods = Neighbourhoods(distance, reference)
                self._fit_draft(validation, movable=neighbourhoods.levels_to_move(state.inferred.constrained_levels()))
                kept = self._train_until_distant(self._trainer(reference, distance), neighbourhoods)
                self._correction.load_state_dict(kept.state_dict())
            else:
                self._fit_draft(validation, movable=np.zeros(0, int))
                kept = self._train_most_realistic(self._trainer(reference, distance), validation)
                self._correction.load_state_dict(kept.state_dict())
                self._calibration.fit(*self._generate(calibration_rows(len(data))), len(data), self.settings.blur or 0)

    def _fit_draft(self, validation: Encoded, movable: np.ndarray) -> None:
        """Build the networks, and fit the likelihood model whose rows the correction starts from."""
        layout = self.state.encoder.layout
        schedule = Schedule.of(self.state.rows, self.settings.sparsity or 0)
        self.state.architecture = AdsGanArchitecture(
            chain=ChainArchitecture.choose(layout, schedule.hidden, AutoregressiveSettings().components),
            correction=CorrectionArchitecture.choose(self.settings.width),
            calibration_knots=calibration_knots(),
        ).model_dump()
        self._build(movable)
        self.state.losses = fit_chain(self._chain, self._real, validation, schedule, self.state.treatment)
        self._chain.blur_shares(self._real, self.settings.blur or 0)

    def _shadow(self, settings: AdsGanSettings, seed: int) -> Generator[Any]:
        """The draft alone, which holds nearly all that is fitted. The correction is too slow to be repeated."""
        return Autoregressive(seed, **settings.model_dump(include={*BudgetSettings.model_fields, "device"}))

    def _build(self, movable: np.ndarray) -> None:
        state, layout = self.state, self.state.encoder.layout
        architecture = AdsGanArchitecture.model_validate(state.architecture)
        self._chain = Chain(state.encoder, state.inferred, architecture.chain)
        self._correction = Correction(layout, architecture.correction, movable)
        self._calibration = Calibration(layout, architecture.calibration_knots)
        parts = {"chain": self._chain, "correction": self._correction, "calibration": self._calibration}
        self._parts = nn.ModuleDict(parts).to(choose_device(self.settings.device))

    def _sources(self, count: int) -> Rows:
        """Real rows drawn with replacement, so the output's order says nothing about the input's."""
        return self._correction.one_hot.of_encoded(self._real[torch.randint(len(self._real), (count,)).numpy()])

    def _generate(self, count: int) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            return self._correction(self._sources(count), *draw_from(self._chain, count))

    def _trainer(self, reference: Rows, distance: WeightedDistance) -> GanTrainer[Correction]:
        settings, view = self.settings, self._correction.view
        view.fit(reference)
        self._lambda = _LAMBDA[settings.preset] if settings.identifiability is None else settings.identifiability
        fake = self._corrected_drafts(distance)
        network = perceptron(view.width, _CRITIC_WIDTH, _CRITIC_WIDTH, 1, activation=nn.LeakyReLU)
        network.to(view.centre.device)
        critic = PenalisedCritic(network, _adamw(network, settings.learning_rate), settings.gradient_penalty)
        optimiser = _adamw(self._correction, _GENERATOR_RATE_FACTOR * settings.learning_rate)
        return GanTrainer(self._correction, optimiser, critic, view, self._sources, fake, _BATCH)

    def _corrected_drafts(self, distance: WeightedDistance) -> Callable[[Correction, int], FakeBatch]:
        """Batches for training. The drafts come from one pool, since the chain no longer changes."""
        pool = min(_DRAFTS, 10 * len(self._real) + _BATCH)
        logits, scores = (draft.contiguous() for draft in draw_from(self._chain, pool))
        distance = copy.deepcopy(distance).to(scores.device)

        def fake(correction: Correction, count: int) -> FakeBatch:
            source, picks = self._sources(count), torch.randint(pool, (count,))
            made = correction.one_hot.of_logits(*correction(source, logits[picks], scores[picks]))

            def added_losses() -> dict[str, Tensor]:
                rows = distance(source)
                loss = identifiability_loss(rows, rows.roll(1, 0), distance(made), self.settings.contrast)
                return {"identifiability": self._lambda * loss}

            return FakeBatch(made, added_losses)

        return fake

    def _checkpoints(self, trainer: GanTrainer[Correction]) -> Iterator[Correction]:
        growth = min(len(self._real) / 10_000, 4) ** 0.5
        steps = self.settings.steps or int(_STEPS[self.settings.preset] * growth) + _CHECKPOINTS
        return trainer.train(steps, _CHECKPOINTS, self.state.losses)

    def _train_most_realistic(self, trainer: GanTrainer[Correction], validation: Encoded) -> Correction:
        """The checkpoint that the critics of all checkpoints tell least well from the validation rows."""
        corrections, critics = [], []
        for correction in self._checkpoints(trainer):
            corrections.append(copy.deepcopy(correction))
            critics.append(copy.deepcopy(trainer.critic.network))
        gaps = self.state.losses["validation gap"] = []
        with torch.no_grad():
            real = trainer.view(self._correction.one_hot.of_encoded(validation))
            for correction in corrections:
                with seeded(np.random.default_rng(0)):  # the same drafts for all, so only the weights differ
                    made = trainer.view(trainer.fake(correction, _JUDGED_ROWS).rows)
                gaps.append(max(float(critic(real).mean() - critic(made).mean()) for critic in critics))
        return corrections[int(np.argmin(gaps))]

    def _train_until_distant(self, trainer: GanTrainer[Correction], neighbourhoods: Neighbourhoods) -> Correction:
        """Stops once two checkpoints in a row are as far from everyone as the paper's. Until then, lambda rises."""
        epsilons = self.state.losses["epsilon"] = []
        for correction in self._checkpoints(trainer):
            with torch.no_grad():
                epsilons.append(neighbourhoods.identifiability(trainer.fake(correction, len(neighbourhoods)).rows))
            if max(epsilons[-2:]) <= _DISTANT_EPSILON and len(epsilons) > 1:
                break
            self._lambda *= _LAMBDA_GROWTH
        return correction

    def draw(self, count: int, rng: np.random.Generator) -> Encoded:
        with seeded(rng):
            return self._calibration.rows(*self._generate(count))

    def arrays(self) -> dict[str, np.ndarray]:
        return weights_of(self._parts) | {"real.codes": self._real.codes, "real.scores": self._real.scores}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._real = Encoded(arrays["real.codes"], arrays["real.scores"])
        self._build(arrays["correction.movable"])
        load_weights(self._parts, arrays)


def _adamw(network: nn.Module, learning_rate: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.parameters(), learning_rate, (0.5, 0.99), weight_decay=1, fused=True)
