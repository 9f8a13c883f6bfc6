"""ADS-GAN's weighted distance between encoded rows, its identifiability loss, and epsilon."""

import numpy as np
import torch
from scipy.special import entr
from torch import Tensor, nn

from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.generators.gans.views import Rows
from causal_phantom.stats.features import inverse_entropy
from causal_phantom.stats.neighbours import nearest

_MOST_MOVED = 6
_MARGIN = 1.5  # encoding hides the rarest values, whose holders have the widest neighbourhoods


class WeightedDistance(nn.Module):
    """The paper's U: Euclidean distance between rows on [0, 1], each feature weighted by 1 / entropy."""

    level_weights: Tensor
    gap_weights: Tensor
    score_weights: Tensor

    def __init__(self, encoder: TableEncoder, rows: Rows, spared: str | None) -> None:
        """The column `spared` gets no weight: pushing the treatment about would empty its arms."""
        super().__init__()
        self.layout = layout = encoder.layout
        shares = rows.flags.mean(0).cpu().numpy()
        counted = [names[0] in encoder.categorical and names[0] != spared for names in layout.sources]
        # A pattern of gaps stands for one missingness flag in each of its columns.
        patterns = [torch.tensor(group.patterns).float() for group in encoder.gaps]
        gaps = torch.block_diag(*patterns) if patterns else torch.zeros(0, 0)
        entropies = np.array([codec.marginals[0].entropy() for codec in encoder.numeric.values()])
        weights = {
            "level_weights": _flag_weights(shares) * np.array(counted)[layout.owners],
            "gap_weights": gaps.numpy() * _flag_weights(shares[: len(gaps)] @ gaps.numpy()),
            "score_weights": inverse_entropy(entropies),
        }
        for name, array in weights.items():
            self.register_buffer(name, torch.tensor(array, device=rows.flags.device))

    def forward(self, rows: Rows) -> Tensor:
        gaps = rows.flags[:, : len(self.gap_weights)] @ self.gap_weights
        return torch.cat(
            [rows.flags * self.level_weights, gaps, torch.special.ndtr(rows.scores) * self.score_weights], 1
        )


def _flag_weights(shares: np.ndarray) -> np.ndarray:
    return inverse_entropy(entr(shares) + entr(np.maximum(1 - shares, 0)))


def identifiability_loss(source: Tensor, other: Tensor, made: Tensor, contrast: float) -> Tensor:
    """Equation 4 of Shi et al.: move away from the source row, but not so far that another row is nearer."""
    to_source, to_other = ((rows - made).square().sum(1).add(1e-8).sqrt() for rows in (source, other))
    return (contrast * (to_source - to_other).relu() - to_source).mean()


class Neighbourhoods:
    """Each real row with the distance to its nearest real neighbour, inside which it counts as identified."""

    def __init__(self, distance: WeightedDistance, real: Rows) -> None:
        self._distance, self._held = distance, real.flags.numpy() > 0
        self._points = distance(real).numpy()
        self._radii = nearest(self._points, self._points, skip=np.arange(len(self)))[0][:, 0]

    def __len__(self) -> int:
        return len(self._points)

    def identifiability(self, made: Rows) -> float:
        points = self._distance(Rows(made.flags.cpu(), made.scores.cpu())).numpy()
        return float(np.mean(nearest(self._points, points)[0][:, 0] < self._radii))

    def levels_to_move(self, barred: set[int]) -> np.ndarray:
        """The fewest levels that would put a row holding them all outside every neighbourhood.

        Left free to move every level, the loss piles all the rare ones on every row.
        """
        owners = self._distance.layout.owners
        squares = self._distance.level_weights.numpy() ** 2
        free = (squares > 0) & ~np.isin(np.arange(len(squares)), list(barred))
        room, chosen = (_MARGIN * self._radii) ** 2, list[int]()
        while (room > 0).any() and free.any() and len(chosen) < _MOST_MOVED:
            exposed = np.flatnonzero(room > 0)
            left = room[exposed, None] - squares * ~self._held[exposed]
            level = int(np.where(free, np.sqrt(left.clip(min=0)).sum(0), np.inf).argmin())
            room[exposed] = left[:, level]
            free &= owners != owners[level]
            chosen.append(level)
        return np.array(chosen, int)
