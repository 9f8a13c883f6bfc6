"""Generators that go wrong, importable by worker processes."""

import os

from causal_phantom.generators.baselines.independent import Independent


class Raises(Independent):
    def learn(self, data, rng):
        raise ValueError("Quillfeather")


class Dies(Independent):
    def learn(self, data, rng):
        os._exit(1)
