"""What is known of each patient when a flag's turn comes. Fitting and drawing walk through the flags alike."""

import numpy as np

from causal_phantom.encoding.layout import Encoded


class Progress:
    """The predictors that are numbers: the other columns' scores, and a summary of the flags so far."""

    def __init__(self, data: Encoded, counts: np.ndarray, groups: np.ndarray) -> None:
        self.remaining = counts.astype(np.int32)
        """How many of each patient's flags are still to come."""
        self._groups, self._in_group = groups, np.zeros((len(counts), groups.shape[1]), np.float32)
        self.numbers = np.column_stack([_log(self.remaining), self._in_group, data.scores, data.scores**2 / 2])
        """[patient, predictor]: the logarithms of `remaining` and of the flags in each group, and then the scores."""

    def record(self, flag: int, holders: np.ndarray) -> None:
        self.remaining[holders] -= 1
        self.numbers[holders, 0] = _log(self.remaining[holders])
        for group in np.flatnonzero(self._groups[flag]):
            self._in_group[holders, group] += 1
            self.numbers[holders, 1 + group] = np.log1p(self._in_group[holders, group])


def _log(remaining: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(remaining, 1), dtype=np.float32)
