"""Generators by name. Each is imported when it is asked for, since torch is slow to import."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from causal_phantom.errors import InputError
from causal_phantom.generators.base import MODEL_FORMAT, Generator, SavedGenerator

GENERATORS = {
    "adsgan": "causal_phantom.generators.adsgan:AdsGan",
    "autoregressive": "causal_phantom.generators.autoregressive:Autoregressive",
    "smote": "causal_phantom.generators.smote:Smote",
}


def generator_class(name: str) -> type[Generator[Any]]:
    if name not in GENERATORS:
        raise InputError(f"Unknown generator '{name}'. Choose from: {', '.join(GENERATORS)}.")
    return resolve_name(GENERATORS[name])


def make_generator(name: str = "adsgan", seed: int | None = None, **settings: Any) -> Generator[Any]:
    """An unfitted generator. Without a seed it draws a secret one."""
    return generator_class(name)(seed, **settings)


def load_generator(path: str | Path) -> Generator[Any]:
    """Read what `Generator.save` wrote. Nothing in the file is executed."""
    try:
        with safe_open(path, "numpy") as file:
            header = SavedGenerator.model_validate_json((file.metadata() or {}).get("generator", ""))
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, ValidationError):
        raise InputError(f"'{path}' is missing or is not a saved generator.") from None
    if header.format != MODEL_FORMAT:
        raise InputError(f"'{path}' has model format {header.format}; this version reads format {MODEL_FORMAT}.")
    return generator_class(header.name).from_saved(header, arrays)
