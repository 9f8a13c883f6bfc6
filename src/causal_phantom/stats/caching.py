"""Results that several measurements of the same tables need."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, cast
from weakref import WeakKeyDictionary


def cached_per_tables[F: Callable[..., Any]](function: F) -> F:
    """Like `functools.cache`, but a result is freed with the first argument, so that large tables do not pile up.

    Callers share the result, and must not change it.
    """
    results: WeakKeyDictionary[object, dict[Hashable, Any]] = WeakKeyDictionary()

    @wraps(function)
    def cached(tables: object, *arguments: Hashable) -> Any:
        known = results.setdefault(tables, {})
        if arguments not in known:
            known[arguments] = function(tables, *arguments)
        return known[arguments]

    return cast(F, cached)
