"""Generators by name. Each is imported when it is asked for, since torch is slow to import."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict
from safetensors import SafetensorError, safe_open

from causal_phantom.core.errors import InputError
from causal_phantom.core.settings import Settings
from causal_phantom.generators import format_1
from causal_phantom.generators.base import MODEL_FORMAT, Generator, SavedGenerator
from causal_phantom.runtime.plugins import load_class

GENERATORS = {
    "adsgan": "causal_phantom.generators.gans.adsgan:AdsGan",
    "autoregressive": "causal_phantom.generators.likelihood.autoregressive:Autoregressive",
    "medgan": "causal_phantom.generators.gans.medgan:MedGan",
    "medbgan": "causal_phantom.generators.gans.medbgan:MedBGan",
    "wgan": "causal_phantom.generators.gans.wgan:WGan",
    "emr_wgan": "causal_phantom.generators.gans.emr_wgan:EmrWGan",
    "dpgan": "causal_phantom.generators.gans.dpgan:DpGan",
    "private": "causal_phantom.generators.private.generator:Private",
    "independent": "causal_phantom.generators.baselines.independent:Independent",
    "smote": "causal_phantom.generators.baselines.smote:Smote",
}


class GeneratorChoice(Settings):
    """The other keys are the named generator's own, which it checks itself."""

    model_config = ConfigDict(extra="allow")
    name: str = "adsgan"

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def make(self, seed: int, more_rules: Sequence[str] = ()) -> Generator[Any]:
        if "seed" in self.settings:
            raise InputError("Unknown setting 'generator.seed'. The run's own is called seed.")
        generator = make_generator(self.name, seed, **self.settings)
        generator.settings = generator.settings.model_copy(update={"rules": [*generator.settings.rules, *more_rules]})
        return generator


def generator_class(name: str) -> type[Generator[Any]]:
    """By its name here, or as module:Class."""
    if name not in GENERATORS and ":" not in name:
        raise InputError(f"Unknown generator '{name}'. Choose from: {', '.join(GENERATORS)}; or give module:Class.")
    return load_class(GENERATORS.get(name, name), Generator)  # type: ignore[type-abstract]


def make_generator(name: str = "adsgan", seed: int | None = None, **settings: Any) -> Generator[Any]:
    """An unfitted generator. Without a seed it draws a secret one."""
    return generator_class(name)(seed, **settings)


def load_generator(path: str | Path, trusted: bool = False) -> Generator[Any]:
    """Read what `Generator.save` wrote. Only a `trusted` file may name a class of the user's, which is imported."""
    header, arrays = _read(path)
    # Before any other field is looked at, since a later format may have changed them all.
    if header["format"] > MODEL_FORMAT:
        raise InputError(
            f"'{path}' has model format {header['format']}, and this version reads formats up to {MODEL_FORMAT}. "
            "Upgrade causal-phantom to open it."
        )
    name = header.get("name")
    if not isinstance(name, str):
        raise _not_a_generator(path)
    if name not in GENERATORS and not trusted:
        raise InputError(f"'{path}' needs the class '{name}' to be imported. To allow that, pass trusted=True.")
    kind = generator_class(name)
    try:
        if header["format"] == 1:
            header = format_1.migrate(header, arrays, [getattr(base, "name", "") for base in kind.__mro__])
        saved = SavedGenerator.model_validate(header)
    except KeyError, TypeError, ValueError:
        raise _not_a_generator(path) from None
    return kind.from_saved(saved, arrays)


def _read(path: str | Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header, checked only for having a format number, and the arrays."""
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get("generator", ""))
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except OSError, SafetensorError, json.JSONDecodeError:
        raise _not_a_generator(path) from None
    if not isinstance(header, dict) or not isinstance(header.get("format"), int) or header["format"] < 1:
        raise _not_a_generator(path)
    return header, arrays


def _not_a_generator(path: str | Path) -> InputError:
    return InputError(f"'{path}' is missing or is not a saved generator.")
