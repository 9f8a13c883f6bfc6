"""A likelihood model of each column given the earlier ones."""

import numpy as np
from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt
from torch import nn

from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.budgeted import BudgetedGenerator, BudgetSettings
from causal_phantom.generators.likelihood.architecture import ChainArchitecture
from causal_phantom.generators.likelihood.calibration import Calibration, calibration_knots, calibration_rows
from causal_phantom.generators.likelihood.chain import Chain
from causal_phantom.generators.likelihood.sampling import draw_from
from causal_phantom.generators.likelihood.schedule import Schedule
from causal_phantom.generators.likelihood.training import fit_chain, split_validation
from causal_phantom.runtime.torch_helpers import Device, choose_device, load_weights, seeded, weights_of


class AutoregressiveSettings(BudgetSettings):
    """A setting left out follows the size of the table."""

    steps: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    hidden: NonNegativeInt | None = None
    components: PositiveInt = 3
    device: Device = "auto"


class AutoregressiveArchitecture(BaseModel):
    chain: ChainArchitecture
    calibration_knots: list[float]


class Autoregressive(BudgetedGenerator[AutoregressiveSettings]):
    name = "autoregressive"
    settings_model = AutoregressiveSettings

    def _schedule(self) -> Schedule:
        given = self.settings.model_dump(include=set(Schedule._fields), exclude_none=True)
        return Schedule.of(self.state.rows, self.settings.sparsity or 0)._replace(**given)

    def _build(self) -> None:
        state = self.state
        architecture = AutoregressiveArchitecture.model_validate(state.architecture)
        self._chain = Chain(state.encoder, state.inferred, architecture.chain)
        self._calibration = Calibration(state.encoder.layout, architecture.calibration_knots)
        self._parts = nn.ModuleDict({"chain": self._chain, "calibration": self._calibration})
        self._parts.to(choose_device(self.settings.device))

    def learn(self, data: Encoded, rng: np.random.Generator) -> None:
        schedule, blur = self._schedule(), self.settings.blur or 0
        self.state.architecture = AutoregressiveArchitecture(
            chain=ChainArchitecture.choose(self.state.encoder.layout, schedule.hidden, self.settings.components),
            calibration_knots=calibration_knots(),
        ).model_dump()
        with seeded(rng):
            self._build()
            self.state.losses = fit_chain(self._chain, *split_validation(data, rng), schedule, self.state.treatment)
            self._chain.blur_shares(data, blur)
            self._calibration.fit(*draw_from(self._chain, calibration_rows(len(data))), len(data), blur)

    def draw(self, count: int, rng: np.random.Generator) -> Encoded:
        with seeded(rng):
            return self._calibration.rows(*draw_from(self._chain, count))

    def arrays(self) -> dict[str, np.ndarray]:
        return weights_of(self._parts)

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._build()
        load_weights(self._parts, arrays)
