"""Code from the user's own package, named in the configuration as module:attribute."""

import inspect
from pkgutil import resolve_name
from typing import Any

from causal_phantom.core.errors import InputError


def load_named(target: str) -> Any:
    try:
        return resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot load '{target}': {error}.") from None


def load_class[T](target: str, base: type[T]) -> type[T]:
    found = load_named(target)
    if not (inspect.isclass(found) and issubclass(found, base)):
        raise InputError(f"'{target}' must be a subclass of causal_phantom.{base.__name__}.")
    if lacking := getattr(found, "__abstractmethods__", None):
        raise InputError(f"'{target}' must define {', '.join(sorted(lacking))}.")
    return found
