"""The one holder of real rows. Whatever it gives out has noise from OpenDP, and has been charged for.

Neighbouring tables differ by one row, added or removed.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from causal_phantom.privacy_budget.accounting import Charge, gaussian, opendp
from causal_phantom.privacy_budget.cells import Cells, LevelCells, NumberCells
from causal_phantom.privacy_budget.products import UNIT, clipped_products, in_own_units
from causal_phantom.privacy_budget.relations import Question
from causal_phantom.privacy_budget.settings import MOST_DECIMALS
from causal_phantom.privacy_budget.values import as_labels, as_numbers
from causal_phantom.privacy_budget.variables import Variable, cells_of

_ROWS_AT_ONCE = 20_000


class Noisy(NamedTuple):
    values: np.ndarray
    noise: float
    """Its standard deviation in each value."""


class Curator:
    def __init__(self, rows: pd.DataFrame, rho: float, delta: float, charges: list[Charge]) -> None:
        self._rows, self._rho, self._delta, self._charges = rows, rho, delta, charges

    def keep(self, cells: LevelCells) -> None:
        """Only those who have one of the levels. Each row decides for itself, so this is free."""
        self._rows = self._rows[cells.of(self._rows) < len(cells.levels)]

    def people(self, cost: Charge) -> Noisy:
        return self._with_noise(np.array([len(self._rows)]), 1, cost)

    def counts(self, parts: list[Cells], cost: Charge) -> Noisy:
        size = np.prod([part.size for part in parts])
        return self._with_noise(np.bincount(cells_of(parts, self._rows), minlength=size), 1, cost)

    def decimals(self, name: str, cost: Charge) -> Noisy:
        """How many values need no decimal, how many one, and so on. The last count is of those that need more."""
        numbers = as_numbers(self._rows[name])
        numbers = numbers[~np.isnan(numbers)].clip(-1e100, 1e100)
        places = np.arange(MOST_DECIMALS + 1)
        # Single precision is only right to about seven digits.
        exact = [np.abs(numbers - numbers.round(place)) <= 1e-7 * np.abs(numbers) for place in places]
        needed = np.select(exact, list(places), MOST_DECIMALS + 1)
        return self._with_noise(np.bincount(needed, minlength=MOST_DECIMALS + 2), 1, cost)

    def last_digits(self, cells: NumberCells, cost: Charge) -> Noisy:
        """How many values end in a digit other than 0, and how many in 0. Heaps at the bounds are not counted."""
        steps = np.rint(as_numbers(self._rows[cells.name]).clip(-1e100, 1e100) * 10.0**cells.decimals)
        low, high = (edge * 10.0**cells.decimals for edge in (cells.edges[0], cells.edges[-1]))
        inner = steps[(steps > low + 1) & (steps < high - 1)]
        return self._with_noise(np.bincount(inner % 10 == 0, minlength=2), 1, cost)

    def common_labels(self, name: str, cost: Charge) -> dict[str, int]:
        """Those whose noisy count passes a threshold, which one person's own label passes with a chance below delta."""
        dp, scale = opendp(), (2 * cost.rho) ** -0.5
        space = dp.map_domain(dp.atom_domain(T=str), dp.atom_domain(T="i64"))
        distance = dp.l02inf_distance(dp.absolute_distance(T="i64"))
        threshold = int(2 - scale * ndtri(cost.delta))
        while (mechanism := dp.m.make_gaussian_threshold(space, distance, scale, threshold)).map((1, 1, 1))[
            1
        ] > cost.delta:
            threshold += 1
        rho, delta = mechanism.map((1, 1, 1))
        self._charge(cost._replace(rho=rho, delta=delta))
        # OpenDP takes text as C strings, which one odd character could cut short or break.
        counts = as_labels(self._rows[name]).value_counts()
        passed = mechanism({str(label).encode(errors="replace").hex(): int(count) for label, count in counts.items()})
        return {bytes.fromhex(label).decode(): passed[label] for label in sorted(passed)}

    def products(self, question: Question, variables: Mapping[str, Variable], cost: Charge) -> Noisy:
        names = dict.fromkeys(name for name, _ in [*question.left, *(question.right or [])])
        cells = {name: cells_of(variables[name].parts, self._rows) for name in names}
        sums = np.int64(0)
        for start in range(0, len(self._rows) + 1, _ROWS_AT_ONCE):
            some = {name: own[start : start + _ROWS_AT_ONCE] for name, own in cells.items()}
            sums = sums + clipped_products(*question.sides(variables, some), question.radius)
        assert isinstance(sums, np.ndarray)
        if question.right is not None:
            noisy = self._with_noise(sums.ravel(), UNIT**2, cost)
            values, noise = noisy.values.reshape(sums.shape), noisy.noise
        else:
            # A symmetric matrix: each pair is asked for once, doubled. That has at most √2 times the matrix's norm.
            above = np.triu_indices(len(sums))
            noisy = self._with_noise((2 * sums - np.diag(sums.diagonal()))[above], 2**0.5 * UNIT**2, cost)
            half = np.zeros(sums.shape)
            half[above] = noisy.values / 2
            values, noise = half + half.T, noisy.noise / 2
        return Noisy(in_own_units(values, question.radius), float(in_own_units(np.array(noise), question.radius)))

    def _with_noise(self, exact: np.ndarray, sensitivity: float, cost: Charge) -> Noisy:
        scale = sensitivity / (2 * cost.rho) ** 0.5
        mechanism = gaussian(scale)
        self._charge(cost._replace(rho=mechanism.map(float(sensitivity)), delta=0.0))
        return Noisy(np.array(mechanism(exact.astype(np.int64)), float), scale)

    def _charge(self, cost: Charge) -> None:
        charges = [*self._charges, cost]
        if (
            sum(paid.rho for paid in charges) > self._rho * (1 + 1e-9)
            or sum(paid.delta for paid in charges) > self._delta
        ):
            raise RuntimeError(f"The query for {cost.purpose} would overspend the privacy budget.")
        self._charges.append(cost)
