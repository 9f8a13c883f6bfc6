"""SMOTE (Chawla et al. 2002): points between real neighbours. A yardstick for leakage, not for release."""

import numpy as np
from pydantic import PositiveInt

from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.base import Generator, GeneratorSettings
from causal_phantom.stats.neighbours import nearest


class SmoteSettings(GeneratorSettings):
    neighbours: PositiveInt = 5


class Smote(Generator[SmoteSettings]):
    name = "smote"
    settings_model = SmoteSettings

    def learn(self, data: Encoded, rng: np.random.Generator) -> None:
        self._real = data
        layout = self.state.encoder.layout
        flags = np.zeros((len(data), layout.levels), np.float32)
        rows, variables = np.nonzero(data.codes >= 0)
        flags[rows, layout.offsets[variables] + data.codes[rows, variables]] = 1
        self._points = np.c_[flags, data.scores]

    def draw(self, count: int, rng: np.random.Generator) -> Encoded:
        picks = rng.integers(len(self._real), size=count)
        near = nearest(self._points[picks], self._points, self.settings.neighbours, skip=picks)[1]
        first, second = self._real[picks], self._real[near[np.arange(count), rng.integers(near.shape[1], size=count)]]
        weight = rng.random((count, 1))
        # A category cannot lie between two others, so the nearer end gives them all.
        codes = np.where(weight < 0.5, first.codes, second.codes)
        return self.state.encoder.layout.blanked(codes, first.scores + weight * (second.scores - first.scores))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"codes": self._real.codes, "scores": self._real.scores}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self.learn(Encoded(arrays["codes"], arrays["scores"]), np.random.default_rng(0))
