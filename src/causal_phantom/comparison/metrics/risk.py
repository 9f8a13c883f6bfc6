"""Privacy as the paper scores it: an attacker's raw success, which also rises with realism. The gate subtracts that."""

import numpy as np

from causal_phantom.audit.privacy import disclosure
from causal_phantom.audit.privacy.identifiability import adversarial_accuracy
from causal_phantom.audit.tables import Tables
from causal_phantom.comparison.inputs import ComparisonInputs
from causal_phantom.comparison.metrics.base import BuiltInMetric, NotApplicableError
from causal_phantom.stats.neighbours import nearest

_ATTACKED_ROWS = 5000


def _f1(true: np.ndarray, claimed: np.ndarray) -> np.ndarray:
    """Of each column. scikit-learn's takes 25 to 35 times as long, and reads a lone column as two classes."""
    return 2 * (claimed & true).sum(0) / np.maximum(claimed.sum(0) + true.sum(0), 1)


class _Risk(BuiltInMetric):
    kind = "privacy"

    def __init__(self, inputs: ComparisonInputs) -> None:
        self._known = disclosure.quasi_identifiers(inputs.real, inputs.audit.quasi_identifiers)


class AttributeInference(_Risk):
    title = "Attribute inference"

    def __init__(self, inputs: ComparisonInputs) -> None:
        super().__init__(inputs)
        if len(self._known) == len(inputs.real.space.columns):
            raise NotApplicableError("every column is a quasi-identifier, so none is left to infer")

    def measure(self, tables: Tables) -> float:
        actual, guessed, right, weights = next(disclosure.guess_attributes(tables, self._known))
        # Guessing that nobody has a rare diagnosis would be nearly always right, so flags are scored by F1.
        is_flag = (np.isin(actual, [0, 1]) | np.isnan(actual)).all(0)
        return float(np.where(is_flag, _f1(actual == 1, guessed == 1), right.mean(0)) @ weights)


class MembershipInference(_Risk):
    """F1 of claiming everyone who has a synthetic row nearer than real people typically are to each other."""

    title = "Membership inference"

    def __init__(self, inputs: ComparisonInputs) -> None:
        train, test = (inputs.real.space.trimmed(table) for table in (inputs.real.train, inputs.real.holdout))
        self._reach = np.median(nearest(test[:_ATTACKED_ROWS], train)[0]) + 1e-6  # a tie must not turn on rounding
        self._step = len(train) // _ATTACKED_ROWS + 1
        self._member = np.arange(len(train) + len(test))[:: self._step] < len(train)
        self.note = f"Claiming everyone scores {_f1(self._member, np.ones_like(self._member)):.2f}."

    def measure(self, tables: Tables) -> float:
        train, test, made = map(tables.space.trimmed, (tables.train, tables.holdout, tables.synthetic))
        attacked = np.r_[train, test][:: self._step]
        claimed = nearest(attacked, made)[0][:, 0] <= self._reach
        return float(_f1(self._member, claimed))


class IdentityDisclosure(_Risk):
    title = "Identity disclosure"
    note = (
        "The cohort stands in for the population, so real people would score high too. Compare, but do not read alone."
    )

    def measure(self, tables: Tables) -> float:
        return disclosure.identity_disclosure(tables, self._known, None).risk.train.value


class AdversarialAccuracy(_Risk):
    title = "NNAA risk"

    def measure(self, tables: Tables) -> float:
        return adversarial_accuracy(tables).excess
