"""Whether a column holds numbers, categories or dates."""

import numpy as np
import pandas as pd

from causal_phantom.columns import names
from causal_phantom.columns.missing_codes import find_missing_codes
from causal_phantom.columns.values import Values
from causal_phantom.core.censored import read_censored
from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.small_cells import MIN_PEOPLE

_LABELS = names.SITE | names.DEMOGRAPHIC | names.STAFF
_ENDINGS = names.CODE - {"dx", "diag"} | {"id", "type", "category", "disposition", "specialty"}
_MOST_LABELS = 12


def plan_types(table: pd.DataFrame) -> ColumnPlan:
    """For a table that is used outside a pipeline, and so has no plan."""
    return ColumnPlan(columns={name: find_type(table[name], Values.of(table[name]))[0] for name in table})


def find_type(column: pd.Series, values: Values) -> tuple[PlannedColumn, Values]:
    """Also returns the values as they are to be read: text as its numbers, and without missing-value codes."""
    if values.stored_as in ("date", "other"):
        return PlannedColumn(type="date" if values.stored_as == "date" else "number"), values
    evidence = ""
    if values.stored_as == "text":
        numbers = _text_as_numbers(column, values)
        if numbers is None:
            return PlannedColumn(type="category"), values
        values, evidence = numbers, "numbers stored as text"
    if reason := _why_codes(values):
        return PlannedColumn(type="category", evidence=reason), values
    codes = find_missing_codes(values)
    return PlannedColumn(type="number", evidence=evidence, missing_codes=codes), values.without(codes)


def _text_as_numbers(column: pd.Series, values: Values) -> Values | None:
    if not values.levels or read_censored(pd.Series(values.texts.index[:20])) is None:
        return None  # most text fails here, at no cost
    numbers = read_censored(column)
    if numbers is None or values.share_matching(r"^0\d") > 0:
        return None
    if values.share_matching(r"^\d{4,}$") == 1 and values.texts.index.str.len().nunique() == 1:
        return None  # digits of one length, kept as text on purpose
    plain = ~values.texts.index.str.contains("[<>≤≥]|\\+$")
    enough = plain.sum() > (2 if not plain.all() or names.mentions(values.name, names.AGE) else _MOST_LABELS)
    return Values.of_numbers(values.name, numbers) if enough else None


def _why_codes(values: Values) -> str | None:
    if values.levels <= 2 or values.uniqueness > 0.5:
        return None
    if _named_as_codes(values):
        return "its name suggests codes, and its values repeat"
    if values.whole and not names.mentions(values.name, names.QUANTITY) and _scattered(values):
        return "its values repeat, but lie scattered as codes do"
    return None


def _named_as_codes(values: Values) -> bool:
    words = names.words(values.name)
    if not words or names.mentions(values.name, names.QUANTITY | names.AGE | {"time", "year", "years", "since"}):
        return False
    if names.says_only(values.name, names.CODE | {"diagnosis"}, {"primary", "secondary", "principal", "main"}):
        return True  # ICD-9 codes have decimals
    if not values.whole or words[0] in ("num", "number", "no"):
        return False
    # hospital and site_number name labels, but nights_in_hospital does not.
    label = words[-1] in _ENDINGS or names.says_only(values.name, _LABELS, names.QUALIFIERS | names.EVENT | {"status"})
    return label and (values.rare_share < 0.5 or words[-1] in ("code", "cd", "id"))


def _scattered(values: Values) -> bool:
    """Many people share exactly these numbers, while the numbers between them are nobody's."""
    others = values.without([values.distinct[values.counts.argmax()]])  # a zero cost is shared too
    shared = others.counts >= min(MIN_PEOPLE, max(3, values.people // 400))
    if shared.sum() < 2 or others.share(shared) < 0.6:
        return False
    common = np.abs(others.distinct[shared])
    if np.mean(common % 5 == 0) > 0.6 and common.max() < 2**53:  # doses and prices are round
        return False
    step = np.gcd.reduce(np.diff(values.distinct.clip(-(2.0**61), 2.0**61)).astype(np.int64))
    far_apart = np.median(np.diff(others.distinct[shared])) >= 10 * step and common.min() >= 100
    return bool(far_apart or (common.min() >= 10_000 and values.levels < 0.05 * values.people))


def order_is_meaningless(numbers: np.ndarray, target: np.ndarray) -> bool:
    """Whether the mean of `target` jumps about from each whole number to the next, as it does over numbered clinics."""
    from scipy.special import chdtri

    known = ~np.isnan(numbers)
    _, level, counts = np.unique(numbers[known], return_inverse=True, return_counts=True)
    common = counts >= MIN_PEOPLE
    if common.sum() < 3 or counts[common].sum() < 0.9 * counts.sum():
        return False
    means, sizes = (np.bincount(level, target[known]) / counts)[common], counts[common]
    jumps = means[1:-1] - (means[:-2] + means[2:]) / 2
    noise = target[known].var() * (1 / sizes[1:-1] + (1 / sizes[:-2] + 1 / sizes[2:]) / 4) + 1e-300
    # Neighbouring jumps share a mean, which halves their degrees of freedom.
    significant = (jumps**2 / noise).sum() > 2 * chdtri(len(jumps) / 2, 1e-5)
    # With no order at all, the jumps have one and a half times the variance of the means.
    return bool(significant and np.average(jumps**2 - noise, weights=1 / noise) > 0.5 * np.var(means))
