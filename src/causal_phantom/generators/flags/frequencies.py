"""How many people are to hold each flag. Every frequency is a fitted number, so the rare flags nearly share one."""

import numpy as np

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.generators.flags.strength import Strength

_OWN_SHARE = 0.25


def shrunk_holders(holders: np.ndarray, strength: Strength) -> np.ndarray:
    """`holders` fall from the commonest flag to the rarest. A flag that is never to be drawn gets 0."""
    shared = (np.arange(len(holders)) >= strength.own_frequencies) | (holders < strength.rare_below)
    drawn = holders >= np.where(shared, strength.fewest_holders, MIN_PEOPLE)
    shrunk, pooled = np.where(drawn, holders, 0).astype(float), shared & drawn
    if pooled.any():
        shrunk[pooled] = _OWN_SHARE * holders[pooled] + (1 - _OWN_SHARE) * holders[pooled].mean()
    return shrunk


def intercept_shifts(holders: np.ndarray, shrunk: np.ndarray) -> np.ndarray:
    """What turns a flag's log-odds among the flags still to come from the real ones into the shrunk ones."""
    wanted = np.where(shrunk > 0, shrunk, holders)  # a flag that is not drawn leaves its places empty

    def log_share(counts: np.ndarray) -> np.ndarray:
        return np.log(counts / counts[::-1].cumsum()[::-1])

    return log_share(wanted + 1e-9) - log_share(holders + 1e-9)
