"""ADS-GAN as Shi et al. (2022) adapt it: G(x, z), a gradient penalty and a contrastive identifiability loss.

G first turns z into a draft (categories from a likelihood chain, scores from a linear Gaussian model),
and a perceptron then corrects the draft, given the real row x. The game trains that correction.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from causal_phantom.encoding.layout import Encoded, Layout
from causal_phantom.generators.base import Generator, GeneratorSettings
from causal_phantom.generators.gans.adversarial import Game
from causal_phantom.generators.gans.adversaries import PenalisedCritic
from causal_phantom.generators.gans.identifiability import Neighbourhoods, WeightedDistance, identifiability_loss
from causal_phantom.generators.gans.views import CriticView, Flags, Rows
from causal_phantom.generators.likelihood.calibration import CALIBRATION_ROWS, Calibration
from causal_phantom.generators.likelihood.chain import Chain
from causal_phantom.generators.likelihood.training import Schedule, fit_chain, split_validation
from causal_phantom.runtime.torch_helpers import (
    Device,
    choose_device,
    fast_products,
    load_weights,
    perceptron,
    seeded,
    weights_of,
)

_CHECKS = 10
_BATCH = 256
_DRAFTS = 40_000
_REFERENCE_ROWS = 20_000
_CRITIC_WIDTH = 192
_GENERATOR_PACE = 0.15
_LAMBDA = {"realistic": 0.005, "distant": 0.2}
_DISTANT_EPSILON = 0.00008
_SOURCE_GAIN = 0.1  # x starts as a faint input, so that it counts only where the loss asks for it
_LOGIT_GAIN = 20.0


class AdsGanSettings(GeneratorSettings):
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


class Correction(nn.Module):
    """Moves every score, and the logits of the few levels in `movable`. It starts as the identity."""

    movable: Tensor

    def __init__(self, layout: Layout, width: int, movable: np.ndarray) -> None:
        super().__init__()
        self.flags, self.view = Flags(layout), CriticView(layout)
        self.register_buffer("movable", torch.tensor(movable, dtype=torch.long))
        inputs = self.view.width + layout.levels + layout.numerics
        self.network = perceptron(inputs, width, width, max(len(movable) + layout.numerics, 1))
        for weights in self.network[-1].parameters():
            nn.init.zeros_(weights)

    def forward(self, source: Rows, logits: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
        draft = self.view(self.flags.of_logits(logits, scores))
        inputs = torch.cat([draft, _SOURCE_GAIN * source.flags, _SOURCE_GAIN * source.scores], 1)
        with fast_products(inputs.device):
            change = self.network(inputs).float()
        moved = len(self.movable)
        if moved:
            logits = logits.index_add(1, self.movable, _LOGIT_GAIN * change[:, :moved])
        return logits, scores + change[:, moved : moved + scores.shape[1]]


class AdsGan(Generator[AdsGanSettings]):
    name = "adsgan"
    settings_model = AdsGanSettings

    def _build(self, movable: np.ndarray) -> None:
        layout = self.state.encoder.layout
        self._schedule = Schedule.of(layout, len(self._real))
        self._chain = Chain(self.state.encoder, self.state.inferred, self._schedule.hidden, components=1)
        self._correction = Correction(layout, self.settings.width, movable)
        self._calibration = Calibration(layout)
        parts = {"chain": self._chain, "correction": self._correction, "calibration": self._calibration}
        self._parts = nn.ModuleDict(parts).to(choose_device(self.settings.device))

    def _sources(self, count: int) -> Rows:
        """Real rows drawn with replacement, so the output's order says nothing about the input's."""
        return self._correction.flags.of_encoded(self._real[torch.randint(len(self._real), (count,)).numpy()])

    def _generate(self, count: int) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            return self._correction(self._sources(count), *self._chain.draw(count))

    def learn(self, data: Encoded, rng: np.random.Generator) -> None:
        state, settings = self.state, self.settings
        self._real, validation = split_validation(data, rng)
        reference = Flags(state.encoder.layout).of_encoded(data[rng.permutation(len(data))[:_REFERENCE_ROWS]])
        distance = WeightedDistance(state.encoder, reference, spared=state.treatment)
        around = Neighbourhoods(distance, reference) if settings.preset == "distant" else None
        with seeded(rng):
            self._build(around.levels_to_move(state.inferred.constrained_levels()) if around else np.zeros(0, int))
            state.losses = fit_chain(self._chain, self._real, validation, self._schedule)
            self._correction.view.fit(reference)
            self._lambda = _LAMBDA[settings.preset] if settings.identifiability is None else settings.identifiability
            game = self._game(distance)
            steps = settings.steps or int(2000 * min(len(self._real) / 10_000, 4) ** 0.5) + _CHECKS
            checkpoints = game.play(steps, _CHECKS, state.losses)
            if around:
                self._correction.load_state_dict(self._first_distant(checkpoints, around, game).state_dict())
            else:
                self._correction.load_state_dict(self._most_realistic(checkpoints, validation, game).state_dict())
                self._calibration.fit(*self._generate(CALIBRATION_ROWS))

    def _game(self, distance: WeightedDistance) -> Game[Correction]:
        logits, scores = (draft.contiguous() for draft in self._chain.draw(min(_DRAFTS, 10 * len(self._real) + _BATCH)))
        view = self._correction.view
        distance = copy.deepcopy(distance).to(scores.device)

        def fake(correction: Correction, count: int) -> tuple[Rows, Callable[[], dict[str, Tensor]]]:
            source, picks = self._sources(count), torch.randint(len(scores), (count,))
            made = correction.flags.of_logits(*correction(source, logits[picks], scores[picks]))

            def own_loss() -> dict[str, Tensor]:
                rows = distance(source)
                loss = identifiability_loss(rows, rows.roll(1, 0), distance(made), self.settings.contrast)
                return {"identifiability": self._lambda * loss}

            return made, own_loss

        critic = perceptron(view.width, _CRITIC_WIDTH, _CRITIC_WIDTH, 1, activation=nn.LeakyReLU).to(scores.device)
        own, critics = (
            torch.optim.AdamW(
                net.parameters(), pace * self.settings.learning_rate, (0.5, 0.99), weight_decay=1, fused=True
            )
            for net, pace in ((self._correction, _GENERATOR_PACE), (critic, 1))
        )
        adversary = PenalisedCritic(critic, critics, self.settings.gradient_penalty)
        return Game(self._correction, own, adversary, view, self._sources, fake, _BATCH)

    def _most_realistic(
        self, checkpoints: Iterator[Correction], validation: Encoded, game: Game[Correction]
    ) -> Correction:
        """The checkpoint that the critics of all checkpoints tell least well from the validation rows."""
        kept = [(copy.deepcopy(correction), copy.deepcopy(game.adversary.network)) for correction in checkpoints]
        with torch.no_grad():
            real = game.view(self._correction.flags.of_encoded(validation))
            gaps = []
            for correction, _ in kept:
                with seeded(np.random.default_rng(0)):  # the same drafts for all, so only the weights differ
                    made = game.view(game.fake(correction, 4000)[0])
                gaps.append(max(float(critic(real).mean() - critic(made).mean()) for _, critic in kept))
        self.state.losses["validation gap"] = gaps
        return kept[int(np.argmin(gaps))][0]

    def _first_distant(
        self, checkpoints: Iterator[Correction], around: Neighbourhoods, game: Game[Correction]
    ) -> Correction:
        """The first checkpoint as far from everyone as the paper's. Until then, lambda keeps rising."""
        epsilons = self.state.losses["epsilon"] = []
        for correction in checkpoints:
            with torch.no_grad():
                epsilons.append(around.identifiability(game.fake(correction, len(around))[0]))
            if max(epsilons[-2:]) <= _DISTANT_EPSILON and len(epsilons) > 1:
                break
            self._lambda *= 1.5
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
