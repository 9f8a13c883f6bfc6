"""Covariates that all but fix the arm or the outcome, which usually means that they were recorded afterwards."""

import numpy as np

from causal_phantom.columns.sample import Sample
from causal_phantom.core.small_cells import MIN_PEOPLE

# The share of a target's variance that is left. For two classes it is about twice the best guess's error rate,
# relative to guessing. Measurements must be fixed more tightly, since a good predictor explains much of one.
_CLASS_LEFT, _MEASUREMENT_LEFT, _FORMULA_LEFT = 0.1, 0.02, 0.005
_MOST_ARMS, _MOST_BANDS, _MOST_TERMS = 10, 10, 3


def _left(ordered: np.ndarray) -> float:
    """Von Neumann's ratio: how much a target still varies between people who are neighbours on another column.

    It needs no model, and a column with many values gains nothing by chance.
    """
    return float(np.mean(np.diff(ordered) ** 2) / (2 * ordered.var()))


def _fixed(ordered: np.ndarray) -> bool:
    """Whether a yes or no is nearly fixed by the column that it is ordered on."""
    return (
        min(ordered.sum(), len(ordered) - ordered.sum()) >= MIN_PEOPLE and _left(ordered.astype(float)) <= _CLASS_LEFT
    )


def find_giveaways(sample: Sample, baseline: str | None) -> dict[str, str]:
    """For each such covariate, what it gives away."""
    levels, level_of, counts = np.unique(sample.outcome, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[level_of]
    by_outcome = np.argsort(sample.outcome, kind="stable")
    largest_arms = np.argsort(-np.bincount(sample.arms, minlength=1)[1:])[:_MOST_ARMS] + 1
    found = {}
    for name, values in sample.covariates.items():
        order = np.argsort(values, kind="stable")  # ties stay in random order, and gaps go last
        arms = sample.arms[order]
        if _fixed(arms > 0) or any(_fixed(arms[(arms == 0) | (arms == arm)] > 0) for arm in largest_arms):
            found[name] = "who was treated"
        elif sample.event is not None and _fixed(sample.event[order] > 0):
            found[name] = "who had the event"
        elif name == baseline or len(levels) < 2:
            continue
        elif len(levels) == 2:
            found |= {name: "the outcome"} if _fixed(level_of[order] > 0) else {}
        elif _left(ranks[order]) <= _MEASUREMENT_LEFT or _is_a_band(values[by_outcome]):
            found[name] = "the outcome"
    return found


def _is_a_band(by_outcome: np.ndarray) -> bool:
    """Whether a covariate with few values, such as "died within 30 days", is itself made from the outcome."""
    codes = np.nan_to_num(by_outcome.astype(float), nan=np.inf)
    if np.mean(codes[1:] != codes[:-1]) > _CLASS_LEFT:
        return False
    counts = np.unique(codes, return_counts=True)[1]
    by_chance = 1 - ((counts / len(codes)) ** 2).sum()
    varies = len(counts) <= _MOST_BANDS and len(codes) - counts.max() >= 2 * MIN_PEOPLE
    return bool(varies and np.mean(codes[1:] != codes[:-1]) <= _CLASS_LEFT * by_chance)


def find_formula(covariates: dict[str, np.ndarray], outcome: np.ndarray) -> list[str]:
    """The few covariates of which the outcome is a linear function, as a change is of two weights; or none.

    The one that follows the outcome most closely comes first.
    """
    names = [name for name, values in covariates.items() if np.isnan(values).mean() < 0.2]
    if len(names) < 2 or len(outcome) < 10 * MIN_PEOPLE or len(np.unique(outcome)) <= 2:
        return []
    table = np.column_stack([outcome[:2000], *(covariates[name][:2000] for name in names)])
    filled = np.nan_to_num(table - np.nanmean(table, 0), copy=False)
    squares, chosen = np.einsum("ij,ij->j", filled, filled), list[int]()
    least, directions = 1e-9 * squares[1:] + 1e-12, np.zeros((len(table), 0))
    for _ in range(min(2 * _MOST_TERMS, len(names))):  # forward selection; an early choice may prove needless
        products = _apart_from(filled[:, 0], directions) @ filled
        best = 1 + int(np.argmax(products[1:] ** 2 / np.maximum(squares[1:], least)))
        if squares[best] <= least[best - 1] or best in chosen:
            break
        chosen.append(best)
        directions = np.c_[directions, _apart_from(filled[:, best], directions) / squares[best] ** 0.5]
        squares -= (directions[:, -1] @ filled) ** 2
    if not chosen or _linear_left(table, chosen) > _FORMULA_LEFT:
        return []
    for term in list(chosen):
        if len(chosen) > 1 and _linear_left(table, [other for other in chosen if other != term]) <= _FORMULA_LEFT:
            chosen.remove(term)
    chosen.sort(key=lambda term: _linear_left(table, [term]))
    return [names[term - 1] for term in chosen] if len(chosen) <= _MOST_TERMS else []


def _apart_from(values: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """What is left of `values` after a regression on orthonormal columns."""
    return values - directions @ (values @ directions)


def _linear_left(table: np.ndarray, terms: list[int]) -> float:
    complete = table[:, [0, *terms]]
    complete = complete[~np.isnan(complete).any(1)]
    if len(complete) < 5 * MIN_PEOPLE or not complete[:, 0].var():
        return 1.0
    centred = complete - complete.mean(0)
    residuals = centred[:, 0] - centred[:, 1:] @ np.linalg.lstsq(centred[:, 1:], centred[:, 0])[0]
    return float(residuals.var() / centred[:, 0].var())
