"""Measurements in words, for a reader who is no statistician."""

from causal_phantom.core.small_cells import FEW, is_few, is_hidden
from causal_phantom.stats.intervals import TrainVersusHoldout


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
