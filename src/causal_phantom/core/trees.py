"""Nested settings: merged, and taken apart into their leaves."""

from collections.abc import Mapping
from typing import Any

Tree = dict[str, Any]
Key = tuple[str, ...]
"""The path to a setting, such as ("deidentify", "opt_out")."""

REMOVED = "(removed)"
"""As the value of a project's own key, it takes the packaged entry of that name away."""


def merged(below: Mapping[str, Any], above: Mapping[str, Any], keep_markers: bool = False) -> Tree:
    """Overriding one nested key leaves its siblings as they are. `keep_markers` leaves REMOVED in place."""
    result = dict(below)
    for name, value in above.items():
        if value == REMOVED and not keep_markers:
            result.pop(name, None)
        elif isinstance(value, Mapping):
            result[name] = merged(result[name] if isinstance(result.get(name), Mapping) else {}, value, keep_markers)
        else:
            result[name] = value
    return result


def difference(below: Mapping[str, Any], wanted: Mapping[str, Any]) -> Tree:
    """The least that must be merged over `below` to give `wanted`."""
    changes: Tree = {name: REMOVED for name in below if name not in wanted}
    for name, value in wanted.items():
        if isinstance(value, Mapping) and isinstance(below.get(name), Mapping):
            if inner := difference(below[name], value):
                changes[name] = inner
        elif name not in below or value != below[name]:
            changes[name] = value
    return changes


def leaves(tree: Mapping[str, Any], prefix: Key = ()) -> dict[Key, Any]:
    found: dict[Key, Any] = {}
    for name, value in tree.items():
        key = (*prefix, str(name))
        found |= leaves(value, key) if isinstance(value, Mapping) else {key: value}
    return found


def differing(first: Mapping[str, Any], second: Mapping[str, Any]) -> set[Key]:
    """A key that is absent counts as null."""
    one, other = leaves(first), leaves(second)
    return {key for key in {*one, *other} if one.get(key) != other.get(key)}


def overlaps(key: Key, others: set[Key]) -> bool:
    """Whether `key` is one of `others`, or lies inside or around one."""
    return any(key[: len(other)] == other[: len(key)] for other in others)
