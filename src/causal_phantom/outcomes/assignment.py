"""Each patient's chance of each arm under a scenario. The dials change who is treated, not how many."""

import numpy as np
from scipy.special import softmax

from causal_phantom.core.errors import InputError
from causal_phantom.outcomes.recipe import standardised
from causal_phantom.outcomes.scenario import Scenario

_BALANCING_STEPS = 50
_STRONGEST_PULL = 8.0  # log-odds for each SD of the expected outcome


def propensities(logits: np.ndarray, terms: np.ndarray, expected: np.ndarray, scenario: Scenario) -> np.ndarray:
    """`terms` are those of the added surface, and `expected` is mu. All but `terms` are [patient, arm]."""
    shares, is_treatment = softmax(logits, 1).mean(0), np.arange(logits.shape[1]) > 0
    logits = scenario.confounding * (logits - logits.mean(0)) + scenario.alignment * np.outer(terms, is_treatment)
    prognosis = np.outer(standardised(expected[:, 0]), is_treatment)

    def with_pull(pull: float) -> np.ndarray:
        return (1 - scenario.overlap) * _balanced(logits + pull * prognosis, shares) + scenario.overlap * shares

    wanted = scenario.bias if scenario.bias_sd is None else scenario.bias_sd * expected[:, 0].std()
    if wanted is None or (scenario.bias_sd is not None and not prognosis.any()):
        return with_pull(0)
    from scipy.optimize import brentq

    least, most = (crude_bias(with_pull(pull), expected) for pull in (-_STRONGEST_PULL, _STRONGEST_PULL))
    if not least <= wanted <= most:
        raise InputError(
            f"No assignment gives a bias of {wanted:.3g}: these covariates allow from {least:.3g} to {most:.3g}."
        )
    return with_pull(
        brentq(lambda pull: crude_bias(with_pull(pull), expected) - wanted, -_STRONGEST_PULL, _STRONGEST_PULL)
    )


def crude_bias(chances: np.ndarray, expected: np.ndarray) -> float:
    """The expected error of a plain difference in means, averaged over the treatments."""
    selection = (chances * expected).sum(0) / chances.sum(0) - expected.mean(0)
    return float(selection[1:].mean() - selection[0])


def _balanced(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    odds, weights = softmax(logits, 1), np.ones(len(shares))
    for _ in range(_BALANCING_STEPS):
        weights = shares * len(odds) / (1 / (odds @ weights) @ odds)
    return odds * weights / (odds @ weights)[:, None]
