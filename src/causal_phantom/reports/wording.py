"""Measurements in words, for a reader who is no statistician."""

from causal_phantom.core.small_cells import FEW, MIN_PEOPLE, is_few
from causal_phantom.stats.intervals import Estimate, TrainVersusHoldout


def _all_but_few(share: Estimate) -> bool:
    """A share of 99.8% gives a small count back, as one of 0.2% does."""
    return bool(share.count and 0 < round(share.count / share.value) - share.count < MIN_PEOPLE)


def is_hidden(share: Estimate) -> bool:
    return is_few(share) or _all_but_few(share)


def share_text(share: Estimate) -> str:
    return FEW if is_few(share) else f"all but {FEW}" if _all_but_few(share) else f"{share.value:.1%}"


def excess_text(found: TrainVersusHoldout) -> str:
    """How much more often an attack works on patients than on strangers.

    Beside one share, the difference would give back the other. So where one is hidden, only a bound is shown.
    """
    if is_few(found.train):
        return f"Too few to show ({FEW} in all)"
    if is_hidden(found.train) or is_hidden(found.holdout):
        most = 1 if is_hidden(found.train) else found.train.value
        return f"At most {100 * most:.1f} more in 100" if most else "None"
    points = round(100 * found.excess, 1)
    return f"{points} more in 100" if points > 0 else "None"
