"""Synthetic patients with known treatment effects."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causal_phantom.audit.measuring import Metric
    from causal_phantom.core.errors import InputError
    from causal_phantom.core.roles import Roles
    from causal_phantom.encoding.layout import Encoded
    from causal_phantom.generators.base import Generator, GeneratorSettings
    from causal_phantom.generators.registry import load_generator, make_generator
    from causal_phantom.release.loader import load_release

__all__ = [
    "Encoded",
    "Generator",
    "GeneratorSettings",
    "InputError",
    "Metric",
    "Roles",
    "load_generator",
    "load_release",
    "make_generator",
]

# Resolved on first use, so that `phantom --help` imports nothing heavy.
_HOMES = {
    "Encoded": "encoding.layout",
    "Generator": "generators.base",
    "GeneratorSettings": "generators.base",
    "InputError": "core.errors",
    "Metric": "audit.measuring",
    "Roles": "core.roles",
    "load_generator": "generators.registry",
    "load_release": "release.loader",
    "make_generator": "generators.registry",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_HOMES[name]}:{name}")
