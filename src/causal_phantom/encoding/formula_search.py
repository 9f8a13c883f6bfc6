"""Finds the columns that a formula computes from others: totals, differences, ratios and products."""

import numpy as np

from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.seeds import some_rows
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.bands import MOST_BANDS
from causal_phantom.encoding.dependence import descendants, tolerated_mistakes, unusual_people
from causal_phantom.encoding.formulas import Formula, Terms, needed_parts, robust_residuals, roundest_first, with_gaps
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.numeric import NumericCodec

# Rules of thumb. They only choose what is tried: a formula is taken if it holds row by row.
_SEARCH_ROWS = 4000
_FEWEST_ROWS = 5 * MIN_PEOPLE
_MOST_PARTS = 64
_MOST_UNEXPLAINED = 0.35
_LEAST_KNOWN = 0.5
_OUTLYING = 0.005


def find_formulas(
    columns: dict[str, np.ndarray], types: dict[str, ColumnType], rng: np.random.Generator
) -> dict[str, Formula]:
    numbers = {
        name: with_gaps(values, types[name].missing_codes) for name, values in columns.items() if values.dtype != object
    }
    if len(numbers) < 2:
        return {}
    rows = some_rows(len(next(iter(numbers.values()))), _SEARCH_ROWS, rng)
    sample = {name: values[rows] for name, values in numbers.items()}
    distinct = {name: len(np.unique(values[~np.isnan(values)])) for name, values in sample.items()}
    varied = [name for name in sample if distinct[name] > 2]
    if not varied:
        return {}
    spaces = [
        _Space({name: values for name, values in sample.items() if distinct[name] > 1}, set(varied), product=False),
        _Space({name: sample[name] for name in varied}, set(varied), product=True),
    ]
    # Any column of an equation can be solved for. The computed one tends to have most distinct values.
    waiting = sorted((name for name in varied if not types[name].nominal), key=lambda name: -distinct[name])
    found: dict[str, Formula] = {}
    for choosy in (True, True, False):  # a subtotal shows its own parts only once the total is out of the way
        targets, waiting = waiting, []
        for name in targets:
            barred = descendants(name, {child: formula.parents for child, formula in found.items()})
            for space in spaces:
                parents, slopes, typical = space.estimate(name, barred)
                if not parents or _is_band(name, parents, distinct):
                    continue
                formula = _exact(numbers, name, parents, slopes, space.product, rows[typical], types)
                if formula and choosy and not _is_natural(name, formula, sample, distinct):
                    waiting.append(name)
                elif formula:
                    found[name] = formula
                if formula:
                    break
    return found


def _is_band(name: str, parents: list[str], distinct: dict[str, int]) -> bool:
    """A coarse copy of one number has cut points, which are more exact than a slope."""
    return len(parents) == 1 and distinct[name] <= min(MOST_BANDS, distinct[parents[0]] / 2)


def _is_natural(name: str, formula: Formula, sample: dict[str, np.ndarray], distinct: dict[str, int]) -> bool:
    """Whether any parts give a possible value, as for a total or a signed change, but not for a remainder."""
    parts = np.column_stack([sample[parent] for parent in formula.parents])
    if formula.terms.product:
        return not (parts[:, np.array(formula.terms.weights) < 0] == 0).any()
    if 2 * distinct[name] < max(distinct[parent] for parent in formula.parents):
        return False
    signed = (np.c_[sample[name], parts] < 0).sum(0) >= MIN_PEOPLE
    return bool(signed[0] or (min(formula.terms.weights) > 0 and not signed.any()))


def _exact(
    columns: dict[str, np.ndarray],
    name: str,
    parents: list[str],
    slopes: np.ndarray,
    product: bool,
    typical: np.ndarray,
    types: dict[str, ColumnType],
) -> Formula | None:
    """The formula near `slopes` that gives the column's values in nearly all rows, if there is one."""
    known = ~np.isnan(columns[name])
    values, parts = columns[name], np.column_stack([columns[parent] for parent in parents])
    step = Grid.of(values[known]).step
    noise = 1e-5 * values[typical].std() if step else 1e-6 * (np.abs(values) + values[typical].std())
    tolerance = np.broadcast_to(step / 2 + noise, values.shape)

    def misses(terms: Terms, rows: np.ndarray, slack: float = 0.0) -> np.ndarray:
        return np.abs(terms.values(parts[rows]) - values[rows]) > tolerance[rows] + slack * step

    near = roundest_first(slopes, product, values[typical], parts[typical])
    terms = min(near, key=lambda terms: misses(terms, typical).sum(), default=None)
    if terms is None:
        return None
    rows = np.flatnonzero(known & ~np.isnan(terms.values(parts)))
    wrong = misses(terms, rows, slack=0.05)  # an estimated factor rounds a few rows the other way
    # A part that under 11 people have is constant in synthetic rows, and its weight could be one person's value.
    rare = np.array([unusual_people(part[~np.isnan(part)]) < MIN_PEOPLE for part in parts.T])
    usual = np.nanmedian(parts[:, rare], 0)
    unusual, excused = unusual_people(values[rows]), (parts[rows][:, rare] != usual).any(1).sum()
    if rare.all() or unusual < max(MIN_PEOPLE, 3 * excused) or wrong.sum() > tolerated_mistakes(len(rows), unusual):
        return None
    gappy, skipping = np.flatnonzero(known & np.isnan(parts).any(1)), terms._replace(skips_gaps=True)
    if not product and len(gappy) >= MIN_PEOPLE and misses(skipping, gappy).mean() < 0.05:
        terms = skipping
    weights = np.array(terms.weights)
    constant = Terms(weights[rare].tolist(), terms.constant, product).values(usual[None])[0]
    parents = [parent for parent, dropped in zip(parents, rare, strict=True) if not dropped]
    return Formula(
        parents=parents,
        terms=terms._replace(weights=weights[~rare].tolist(), constant=float(constant)),
        codec=NumericCodec.fit(values, types[name]),
        missing_codes={parent: types[parent].missing_codes for parent in parents if types[parent].missing_codes},
    )


class _Space:
    """Regression among raw values, for sums, or among their logarithms, for products."""

    def __init__(self, sample: dict[str, np.ndarray], varied: set[str], product: bool) -> None:
        self.names, self.product = list(sample), product
        table = np.column_stack(list(sample.values()))
        self.table = np.asfortranarray(np.log(np.where(table > 0, table, np.nan)) if product else table)
        self.known = ~np.isnan(self.table)
        self.tame = self.table.copy("F")  # one wild typing error would hide every correlation
        for column in np.flatnonzero(np.isin(self.names, list(varied)) & self.known.any(0)):
            ends = np.nanquantile(self.table[:, column], [_OUTLYING, 1 - _OUTLYING])
            self.tame[:, column] = self.table[:, column].clip(*ends)
        means = np.nansum(self.tame, 0) / np.maximum(self.known.sum(0), 1)
        self.filled = np.c_[np.nan_to_num(self.tame - means), np.ones(len(table))]
        self.gram = self.filled.T @ self.filled

    def estimate(self, name: str, barred: set[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The likely parts of a column, their slopes, and the rows that are not mistyped. No parts if it has none."""
        target, nothing = self.names.index(name), (list[str](), np.zeros(0), np.zeros(0, int))
        used = self.known[:, target]
        if used.sum() < _FEWEST_ROWS:
            return nothing
        allowed = ~np.isin(self.names, list(barred))
        allowed &= self.known.sum(0) - self.known[~used].sum(0) >= _LEAST_KNOWN * used.sum()
        parts: list[int] = []
        # Small parts show only once the tamed rows are left out, and then those that fit worst.
        for trims in (False, True, True):
            parts = self._select(target, used, allowed, parts)
            rows = np.flatnonzero(self.known[:, [target, *parts]].all(1))
            if not parts or len(rows) < max(_FEWEST_ROWS, 3 * len(parts)):
                return nothing
            slopes, _ = robust_residuals(self.tame[rows, target], self.tame[:, parts][rows])
            errors = self.table[rows, target] - self.table[:, parts][rows] @ slopes
            errors = np.abs(errors - np.median(errors))
            typical = rows[errors <= 3 * np.quantile(errors, 0.9) + 1e-3 * self.tame[rows, target].std()]
            members = [target, *parts]
            used = (self.tame[:, members] == self.table[:, members]).all(1)
            if trims:
                used &= np.isin(np.arange(len(used)), typical)
        needed, slopes = needed_parts(self.table[typical, target], self.table[:, parts][typical])
        return [self.names[parts[part]] for part in needed], slopes, typical

    def _select(self, target: int, used: np.ndarray, allowed: np.ndarray, start: list[int]) -> list[int]:
        """Forward selection on the `used` rows, going on from `start`. No parts if they leave much unexplained."""
        absent, count = self.filled[~used], int(used.sum())
        whole = np.diag(self.gram) - (absent**2).sum(0)
        left, shared = whole.copy(), self.gram[target] - absent[:, target] @ absent
        basis, parts = np.zeros((0, len(whole))), list[int]()
        queue, spread = [len(self.names), *start], 0.0  # the intercept goes first
        while len(parts) <= _MOST_PARTS:
            if not queue:
                candidates = np.flatnonzero(allowed & (left > 1e-9 * np.diag(self.gram))[:-1])
                gains = shared[candidates] ** 2 / left[candidates]
                least = max(0.005, min(12 / max(count, 1), 0.02)) * left[target]
                if left[target] <= 1e-10 * spread or gains.max(initial=0) <= least:
                    break
                queue.append(int(candidates[gains.argmax()]))
            part = queue.pop(0)
            parts.append(part)
            if left[part] > 1e-9 * self.gram[part, part]:
                direction = (self.gram[part] - absent[:, part] @ absent - basis[:, part] @ basis) / np.sqrt(left[part])
                basis = np.vstack([basis, direction])
                left, shared = left - direction**2, shared - direction * direction[target]
            spread = spread or left[target]
        return parts[1:] if left[target] < _MOST_UNEXPLAINED * spread else []
