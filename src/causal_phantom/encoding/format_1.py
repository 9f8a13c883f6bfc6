"""Completes an encoder that was stored without the order of its variables: in a format 1 model file, or as the
encoder.json of a run of that time. Weights depend on this order, so never change it."""

from typing import Any


def variable_order(stored: dict[str, Any]) -> list[str]:
    sizes = {name: len(codec["levels"]) for name, codec in stored["categorical"].items()}
    sizes |= {name: len(codec["marginals"]) + len(codec["spikes"]) for name, codec in stored["numeric"].items()}
    return sorted((name for name, size in sizes.items() if size > 1), key=lambda name: sizes[name] > 32)
