"""The part of ADS-GAN that is trained adversarially: a perceptron that corrects a draft row, given a real one."""

from typing import Self

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from causal_phantom.encoding.layout import VariableLayout
from causal_phantom.generators.gans.views import CriticView, OneHot, Rows
from causal_phantom.runtime.torch_helpers import fast_products, perceptron

# All three were chosen by trial on the benchmark tables.
_SOURCE_GAIN = 0.1  # x starts as a faint input, so that it counts only where the loss asks for it
_LOGIT_GAIN = 20.0  # a rare level's logit must move much further than a score to have an effect
_FLAG_GAIN = 0.3


class CorrectionArchitecture(BaseModel):
    hidden: list[int]
    source_gain: float
    """Multiplies the real row on its way in."""
    flag_gain: float
    """Multiplies the draft's one-hot levels on their way in."""
    logit_gain: float
    """Multiplies the changes of logits on their way out."""

    @classmethod
    def choose(cls, width: int) -> Self:
        return cls(hidden=[width, width], source_gain=_SOURCE_GAIN, flag_gain=_FLAG_GAIN, logit_gain=_LOGIT_GAIN)


class Correction(nn.Module):
    """Moves every score, and the logits of the few levels in `movable`. It starts as the identity."""

    movable: Tensor

    def __init__(self, layout: VariableLayout, architecture: CorrectionArchitecture, movable: np.ndarray) -> None:
        super().__init__()
        self.architecture = architecture
        self.one_hot, self.view = OneHot(layout), CriticView(layout, architecture.flag_gain)
        self.register_buffer("movable", torch.tensor(movable, dtype=torch.long))
        inputs = self.view.width + layout.levels + layout.numerics
        self.network = perceptron(inputs, *architecture.hidden, max(len(movable) + layout.numerics, 1))
        for weights in self.network[-1].parameters():
            nn.init.zeros_(weights)

    def forward(self, source: Rows, logits: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
        draft, gain = self.view(self.one_hot.of_logits(logits, scores)), self.architecture.source_gain
        inputs = torch.cat([draft, gain * source.flags, gain * source.scores], 1)
        with fast_products(inputs.device):
            change = self.network(inputs).float()
        moved = len(self.movable)
        if moved:
            logits = logits.index_add(1, self.movable, self.architecture.logit_gain * change[:, :moved])
        return logits, scores + change[:, moved : moved + scores.shape[1]]
