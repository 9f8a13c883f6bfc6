"""Fits each flag on its holders and a sample of other people, so that the time follows the number of ones."""

import numpy as np
from scipy import sparse

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.layout import Encoded, VariableLayout
from causal_phantom.generators.flags.frequencies import intercept_shifts, shrunk_holders
from causal_phantom.generators.flags.groups import find_groups
from causal_phantom.generators.flags.model import CERTAIN, FlagModel
from causal_phantom.generators.flags.predictors import Progress
from causal_phantom.generators.flags.regression import Regression, Sample
from causal_phantom.generators.flags.strength import Strength
from causal_phantom.generators.rules import held_levels

_CONTROLS_PER_HOLDER, _FEWEST_CONTROLS = 12, 500
_GROUP_EVIDENCE = 2.1
_ROUNDS = (1, 2, 3, 4, 6, 8, 12, 16)
"""The most predictors that join in each round. Few come first, since the strongest explains its like away."""
_RULE_WITH_LEVEL = 7.0
"""Minus the logarithm of the chance that no holder has some level: the rarest flag reaches it with one sex."""


def fit_flags(
    flags: sparse.csr_array,
    data: Encoded,
    layout: VariableLayout,
    treatment: str | None,
    sparsity: float | None,
    rng: np.random.Generator,
) -> FlagModel:
    """`flags` and `data`, the encoded other columns, are of the same people."""
    people, holders = len(data), np.bincount(flags.indices, minlength=flags.shape[1])
    order = np.argsort(-holders, kind="stable")
    holders, strength = holders[order], Strength.of(sparsity, people, int((holders >= MIN_PEOPLE).sum()))
    shrunk = shrunk_holders(holders, strength)
    fitter = _Fitter(flags[:, order], data, layout, treatment, strength, rng)
    intercepts = np.full(len(order), -np.inf)
    predictors, weights = [np.zeros(0, int)] * len(order), [np.zeros(0)] * len(order)
    for flag in np.flatnonzero(shrunk).tolist():
        if people - holders[flag] < MIN_PEOPLE:
            intercepts[flag] = np.inf
        else:
            intercepts[flag], predictors[flag], weights[flag] = fitter.fit(flag)
        fitter.progress.record(flag, fitter.holders(flag))
    return FlagModel(
        order=order,
        groups=fitter.groups,
        intercepts=intercepts + intercept_shifts(holders, shrunk),
        starts=np.cumsum([0, *map(len, predictors)]),
        predictors=np.concatenate(predictors),
        weights=np.concatenate(weights).astype(np.float32),
    )


class _Fitter:
    """Indicators are the levels of the other columns, and then the flags."""

    def __init__(
        self,
        flags: sparse.csr_array,
        data: Encoded,
        layout: VariableLayout,
        treatment: str | None,
        strength: Strength,
        rng: np.random.Generator,
    ) -> None:
        self._by_flag, self._levels, self._strength, self._rng = flags.tocsc(), layout.levels, strength, rng
        self._indicators = sparse.hstack([held_levels(layout, data.codes), flags], format="csr")
        self._arms = np.flatnonzero([layout.sources[owner] == [treatment] for owner in layout.owners])
        self.groups = find_groups(self._by_flag, _GROUP_EVIDENCE * strength.dial)
        self.progress = Progress(data, np.diff(flags.indptr), self.groups)
        self._first = self.progress.numbers.shape[1]

    def holders(self, flag: int) -> np.ndarray:
        return self._by_flag.indices[self._by_flag.indptr[flag] : self._by_flag.indptr[flag + 1]]

    def fit(self, flag: int) -> tuple[float, np.ndarray, np.ndarray]:
        """The intercept, the predictors and their weights."""
        sample = self._sample(flag)
        never, only = self._rules(sample, flag)
        ruled = np.concatenate([never, only])
        signs = np.repeat([-CERTAIN, CERTAIN], [len(never), len(only)])
        if len(ruled):
            possible = sample.indicators[:, ruled] @ signs == CERTAIN * len(only)
            sample = Sample(*(part[possible] for part in sample))
        if sample.held.all():  # the rules, or the number of flags, leave no choice
            return CERTAIN * (0.5 - len(only)), self._first + ruled, signs
        # The treatment is tested before earlier flags can explain its share away, one small piece each.
        regression, thresholds = Regression(sample), np.full(self._first + sample.indicators.shape[1], np.inf)
        holders = int(sample.held.sum())
        thresholds[self._first + self._arms] = self._strength.for_treatment(holders)
        regression.add(thresholds, len(self._arms))
        known = slice(self._first + self._levels + flag)
        thresholds[known] = np.minimum(thresholds[known], self._strength.for_other(holders))
        for most in _ROUNDS:
            if not regression.add(thresholds, most):
                break
        predictors = np.concatenate([regression.chosen, self._first + ruled])
        return regression.intercept - CERTAIN * len(only), predictors, np.concatenate([regression.weights, signs])

    def _sample(self, flag: int) -> Sample:
        """A case-control sample. The offset undoes the sampling, and makes the odds follow the flags left to draw."""
        holders, open_to_it = self.holders(flag), self.progress.remaining > 0
        open_to_it[holders] = False
        others = np.flatnonzero(open_to_it)
        wanted = max(_CONTROLS_PER_HOLDER * len(holders), _FEWEST_CONTROLS)
        controls = others if len(others) <= wanted else self._rng.choice(others, wanted, replace=False, shuffle=False)
        rows = np.concatenate([holders, controls])
        numbers = self.progress.numbers[rows]
        offset = numbers[:, 0] + np.log(max(len(others) / wanted, 1))
        return Sample(np.arange(len(rows)) < len(holders), offset, numbers, self._indicators[rows])

    def _rules(self, sample: Sample, flag: int) -> tuple[np.ndarray, np.ndarray]:
        """The indicators that no holder has, and those that every holder has, where chance does not explain it.

        There is no rule with the treatment, since it would end overlap.
        """
        holders, indicators = int(sample.held.sum()), sample.indicators
        known = self._levels + flag
        split = indicators.indptr[holders]
        together, among_others = (
            np.bincount(part, minlength=known)[:known]
            for part in (indicators.indices[:split], indicators.indices[split:])
        )
        share = (among_others / max(len(sample.held) - holders, 1)).clip(1e-9, 1 - 1e-9)
        needed = np.where(np.arange(known) < self._levels, _RULE_WITH_LEVEL, MIN_PEOPLE)
        never = (together == 0) & (-holders * np.log1p(-share) >= needed)
        only = (together == holders) & (-holders * np.log(share) >= needed) & (holders < len(sample.held))
        never[self._arms] = only[self._arms] = False
        return np.flatnonzero(never), np.flatnonzero(only)
