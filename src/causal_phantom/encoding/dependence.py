"""What the searches for formulas and for bands share."""

import numpy as np
import pandas as pd


def descendants(name: str, parents: dict[str, list[str]]) -> set[str]:
    """The column and all that are computed from it. It cannot come from any of them."""
    found, size = {name}, 0
    while len(found) > size:
        size = len(found)
        found |= {child for child, names in parents.items() if not found.isdisjoint(names)}
    return found


def unusual_people(values: np.ndarray) -> int:
    """Those who do not hold the commonest value."""
    return len(values) - int(np.bincount(pd.factorize(values, use_na_sentinel=False)[0]).max(initial=0))


def tolerated_mistakes(rows: int, unusual: int) -> float:
    """How many rows may be mistyped. Fewer in a sparse column, which any rule gets right for most people."""
    return min(max(5, 0.01 * rows), 0.15 * unusual)
