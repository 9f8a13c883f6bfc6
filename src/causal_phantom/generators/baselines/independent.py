"""Every column drawn from its own distribution: the baseline of Yan et al. (2022)."""

import numpy as np

from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.base import Generator, GeneratorSettings


class Independent(Generator[GeneratorSettings]):
    name = "independent"
    links_columns = False

    def learn(self, data: Encoded, rng: np.random.Generator) -> None:
        layout = self.state.encoder.layout
        self._counts = np.bincount((data.codes + layout.offsets[:-1])[data.codes >= 0], minlength=layout.levels)

    def draw(self, count: int, rng: np.random.Generator) -> Encoded:
        layout = self.state.encoder.layout
        codes = np.zeros((count, layout.categoricals), int)
        for variable, counts in enumerate(np.split(self._counts, layout.offsets[1:])[:-1]):
            codes[:, variable] = rng.choice(len(counts), count, p=counts / counts.sum())
        return layout.blanked(codes, rng.standard_normal((count, layout.numerics)))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"counts": self._counts}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._counts = arrays["counts"]
